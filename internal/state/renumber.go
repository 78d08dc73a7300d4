package state

import (
	"fmt"
	"slices"

	"lodestar/internal/state/record"
)

// taskDirs lists the directories that hold records under a task's id.
func taskDirs() []string {
	return []string{threadsDir, handoffsDir, verdictsDir, grantsDir, flowsDir, usageDir}
}

// HasRecords reports whether a task has a post, a handoff, a verdict or any other record beside its own.
func (p *Plan) HasRecords(task string) bool {
	return slices.ContainsFunc(taskDirs(), func(dir string) bool { return p.has(sharded(dir, task)) })
}

// DeleteRecords deletes all that is kept under a task's id but its own record, so that no later task inherits it.
func (p *Plan) DeleteRecords(task string) {
	for _, dir := range taskDirs() {
		p.tx.Delete(sharded(dir, task))
	}
	p.tx.Delete(activeDir + "/" + task)
}

// Renumber gives tasks other ids, with all their records and the links to them. A new id must be free, or be given up
// by another of the tasks.
func (p *Plan) Renumber(renamed map[string]string) error {
	if len(renamed) == 0 {
		return nil
	}
	p.contested = true
	// Tasks may swap ids, so each first takes one that nothing else has.
	away, back := map[string]string{}, map[string]string{}
	for id, next := range renamed {
		interim := fmt.Sprintf("renumbering.%d", len(away))
		away[id], back[interim] = interim, next
	}
	if err := p.renameAll(away); err != nil {
		return err
	}
	for _, next := range renamed {
		p.DeleteRecords(next)
	}
	if err := p.renameAll(back); err != nil {
		return err
	}
	for _, next := range renamed {
		if err := p.readdressThread(next); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) renameAll(renamed map[string]string) error {
	var affected []string
	for id := range renamed {
		n := p.Node(id)
		if n == nil {
			return &NotFoundError{"task", id}
		}
		affected = append(affected, id)
		affected = append(affected, n.Dependents...)
		affected = append(affected, n.Children...)
	}
	slices.Sort(affected)
	for _, id := range slices.Compact(affected) {
		if err := p.rename(id, renamed); err != nil {
			return err
		}
	}
	p.Graph.Rebuild()
	return nil
}

// readdressThread makes the posts of a thread name the task that now has them.
func (p *Plan) readdressThread(task string) error {
	thread := p.Thread(task)
	ids, err := thread.Since(nil)
	if err != nil {
		return err
	}
	for _, id := range ids {
		header, _ := thread.paths(id)
		node, err := p.node(header)
		if err != nil {
			return err
		}
		if to := record.Field(node, "to"); to != nil {
			to.Value = thread.String()
		}
		content, err := record.Emit(node)
		if err != nil {
			return err
		}
		p.tx.Put(header, content)
	}
	return nil
}
