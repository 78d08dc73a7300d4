package state

import "lodestar/plan"

// SavedRef names the remote's ref for a task's unfinished work. No clone has it as a branch, and no record names it.
func SavedRef(planID, task string) string { return "refs/heads/lodestar/saved/" + planID + "/" + task }

// dropSaved takes a task's unfinished work off the remote, if any is there, with the change that is being made.
func (p *Plan) dropSaved(task string) { p.Send(Parcel{Ref: SavedRef(p.ID, task)}) }

// dropSavedIfFinished is dropSaved for a task that nobody will go on with. One that is done has its commit pushed.
func (p *Plan) dropSavedIfFinished(t *plan.Task) {
	if status := t.Progress.Status; status == plan.Done || status.Closed() {
		p.dropSaved(t.ID)
	}
}

// dropAllSaved is dropSaved for a plan that has ended.
func (p *Plan) dropAllSaved() {
	for _, n := range p.Graph.Nodes.All() {
		p.dropSaved(n.ID)
	}
}
