package ops

import (
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// WorkerKey is the key in an agent's meta that marks it as a supervisor's worker. Its value is a WorkerKind.
const WorkerKey = "run.worker"

// WorkerKind says what kind of program works under a supervisor's agent.
type WorkerKind string

// The kinds of worker.
const (
	HostWorker    WorkerKind = "host"
	CommandWorker WorkerKind = "command"
)

// actsUnderRun reports whether the acting agent is one of a supervisor's.
func (c *call) actsUnderRun() bool { return c.actor != nil && c.actor.Meta[WorkerKey] != "" }

// workerKind returns the kind of the agent with this id, or "" if it is not known as a supervisor's.
func (c *call) workerKind(id string) (WorkerKind, error) {
	if id == "" {
		return "", nil
	}
	agent, err := c.state.Agent(id)
	if is[*state.NotFoundError](err) { // the agent's ref has not been fetched with the plan's
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return WorkerKind(agent.Meta[WorkerKey]), nil
}

// heldOutcome returns the outcome for which a run holds a task that is claimed or done, or "" if it may go on.
func (c *call) heldOutcome(p *state.Plan, t *plan.Task) (plan.Outcome, error) {
	var worker string
	if t.Progress.Done != nil {
		worker = t.Progress.Done.By
	} else if t.Progress.Lease != nil {
		worker = t.Progress.Lease.Agent
	}
	kind, err := c.workerKind(worker)
	if err != nil {
		return "", err
	}
	evidence := plan.Evidence{Supervised: true, AgentProgram: kind == HostWorker}
	if !t.Outcome(evidence).NeedsPerson() { // it may go on even without a change, so the code need not be looked at
		return "", nil
	}
	evidence.Changed, err = c.taskChanged(p, t)
	if err == nil && !evidence.Changed {
		evidence.Changed, err = childrenChanged(p, t.ID)
	}
	outcome := t.Outcome(evidence)
	if !outcome.NeedsPerson() || err != nil {
		return "", err
	}
	return outcome, nil
}

// taskChanged reports whether the work on a task, committed or not, changes any file.
func (c *call) taskChanged(p *state.Plan, t *plan.Task) (bool, error) {
	progress := t.Progress
	switch {
	case progress.Branch != "":
		return c.branchChanged(progress.Branch, p.Branch())
	case progress.Start == nil:
		return !progress.Unchanged, nil
	case progress.Done != nil:
		return !progress.Unchanged && progress.Commit != progress.Start.Tip, nil
	}
	tip, err := c.tip(progress.Start.Branch)
	return tip != progress.Start.Tip, err
}

// childrenChanged reports whether the work of a task was done by its descendants.
func childrenChanged(p *state.Plan, id string) (bool, error) {
	for _, child := range p.Node(id).Children {
		t, err := p.Task(child)
		if err != nil {
			return false, err
		}
		if t.Progress.Status == plan.Verified && !t.Progress.Unchanged {
			return true, nil
		}
		changed, err := childrenChanged(p, child)
		if changed || err != nil {
			return changed, err
		}
	}
	return false, nil
}

// branchChanged reports whether a task's branch and worktree hold anything besides what came from the plan's branch.
// Work that is out of sight counts as a change, since finishing the task refuses it with the better explanation.
func (c *call) branchChanged(branch, planBranch string) (bool, error) {
	tip, err := c.tip(branch)
	if tip == "" || err != nil {
		return true, err
	}
	dir, err := c.checkoutOf(branch)
	if err != nil {
		return false, err
	}
	if dir == "" {
		err = c.requireNoDetour(branch)
	}
	if hasCode(err, WrongBranch, GitInProgress) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	tree, err := c.workTree(dir, tip)
	if err != nil {
		return false, err
	}
	// A merge that is under way has brought in more of the plan's branch than the task's history holds.
	parents := []string{tip}
	if dir != "" {
		merging, err := gitcmd.In(dir).Line(c.ctx, "rev-parse", "--quiet", "--verify", "MERGE_HEAD")
		if err == nil {
			parents = append(parents, merging)
		} else if gitcmd.ExitCode(err) != 1 {
			return false, err
		}
	}
	base, err := c.git().Line(c.ctx, append([]string{"merge-base", branchRefs + planBranch}, parents...)...)
	if gitcmd.ExitCode(err) == 1 { // the two have no history in common
		return true, nil
	}
	if err != nil {
		return false, err
	}
	baseTree, err := c.treeOf(base)
	return tree != baseTree, err
}

// workTree returns the tree that a branch would have once its worktree, if it has one, is committed.
func (c *call) workTree(dir, tip string) (string, error) {
	if dir == "" {
		return c.treeOf(tip)
	}
	return worktree.Snapshot(c.ctx, dir)
}

// holdReason explains an outcome that needs a person.
func holdReason(outcome plan.Outcome, t *plan.Task, lastWords string) string {
	if outcome == plan.OutcomeDeferred {
		deferred := t.Checklist.Deferred()
		reason := "the worker changed nothing, and deferred " + Count(len(deferred), "item")
		if len(deferred) == len(t.Checklist) {
			reason = "the worker deferred every item"
		}
		var reasons []string
		for _, item := range deferred {
			reasons = append(reasons, oneLine(item.Text)+" ("+oneLine(item.Reason)+")")
		}
		return reason + ": " + Few(reasons)
	}
	reason := "the worker changed nothing, though the step names a commit, artifacts or locks"
	lead := "; its last words: "
	if outcome == plan.OutcomeQuestion {
		reason, lead = "the worker changed nothing and ticked nothing", "; its question: "
	}
	const longest = 1000
	words := plainLine(lastWords)
	if words == "" {
		return reason
	}
	if len(words) > longest {
		words = "…" + strings.ToValidUTF8(words[len(words)-longest:], "")
	}
	return reason + lead + words
}

// leaveToSupervisor keeps a supervisor's worker from verifying work that needs a person, and reports whether it did so.
// A task that was on its way to done still gets there, and the supervisor holds it once the worker has had its say.
func (c *call) leaveToSupervisor(w work) (left bool, err error) {
	if !c.actsUnderRun() || w.ref.plan == plan.BacklogID {
		return false, nil
	}
	var reason string
	err = c.viewTask(w.ref, func(p *state.Plan, t *plan.Task) error {
		if t.Progress.Landing() || w.finish == nil && t.Progress.Status != plan.Done {
			return nil
		}
		outcome, err := c.heldOutcome(p, t)
		if outcome != "" {
			reason = holdReason(outcome, t, "")
		}
		return err
	})
	if reason == "" || err != nil {
		return false, err
	}
	const advice = "%s is not verified, and a person will decide on it, because %s. Say why in the last message."
	if w.finish == nil {
		return true, refuse(Held, advice, w.ref.task, reason)
	}
	if !c.env.Supervised {
		c.warn(advice, w.ref.task, reason)
	}
	_, err = c.updateTask(w.ref, "done", w.finish)
	return true, err
}

// holdIfUndone holds a task whose worker has stopped without doing it, and returns the reason, or "".
func (h *holder) holdIfUndone(lastWords string) (reason string, err error) {
	var seen plan.Progress
	err = h.viewTask(h.ref, func(p *state.Plan, t *plan.Task) error {
		seen = t.Progress
		if !h.awaitsOutcome(p, t) {
			return nil
		}
		outcome, err := h.heldOutcome(p, t)
		if outcome == "" || err != nil {
			return err
		}
		if seen.Done == nil && t.Outcome(plan.Evidence{Supervised: true, Changed: true}) != plan.OutcomeDeferred {
			// Edits that no commit takes, as in a nested repository, are for the commit to refuse. If it does not, the
			// task is looked at again before it is verified.
			edited, err := h.hasEdits(seen.Branch)
			if edited || err != nil {
				return err
			}
		}
		if lastWords == "" && seen.Done != nil {
			lastWords, err = latestHandoff(p, t.ID, ResultHandoff)
		}
		reason = holdReason(outcome, t, lastWords)
		return err
	})
	if reason == "" || err != nil {
		return "", err
	}
	h.op = "task.update"
	_, err = h.updateTask(h.ref, "hold", func(p *state.Plan, t *plan.Task) error {
		if t.Progress.Epoch != seen.Epoch || !h.awaitsOutcome(p, t) {
			return refuse(Busy, "%s changed while its work was being looked at", t.ID)
		}
		t.Reopen("")
		t.Progress.Release()
		return t.Hold(plan.Blocked, reason)
	})
	return reason, err
}

// hasEdits reports whether a branch has a worktree with uncommitted changes.
func (c *call) hasEdits(branch string) (bool, error) {
	dir, err := c.checkoutOf(branch)
	if dir == "" || err != nil {
		return false, err
	}
	changes, err := worktree.Changes(c.ctx, dir)
	return len(changes) > 0, err
}

// awaitsOutcome reports whether a task is done and has not begun to land, or is this holder's to finish.
func (h *holder) awaitsOutcome(p *state.Plan, t *plan.Task) bool {
	if t.Progress.Status == plan.Done {
		return !t.Progress.Landing()
	}
	if h.lease == "" {
		return false
	}
	err := h.canFinish(p, t)
	return err == nil || hasCode(err, ChecklistOpen)
}

// TeamRetry prepares a task that was just claimed, and reports whether what earlier workers left of it would be held.
// Their deferred items are then open again, since the new worker could otherwise only end as they did.
var TeamRetry = teamOp(Writes, func(c *call, req HolderRequest) (undone bool, err error) {
	ref, err := c.locate(req.Task)
	if err != nil {
		return false, err
	}
	var reopen bool
	err = c.viewTask(ref, func(p *state.Plan, t *plan.Task) error {
		past := t.Progress.Past
		if len(past) == 0 {
			return nil
		}
		outcome, err := c.heldOutcome(p, t)
		if err != nil {
			return err
		}
		undone = outcome != ""
		// What someone deferred by hand stays deferred.
		kind, err := c.workerKind(past[len(past)-1].Agent)
		reopen = outcome == plan.OutcomeDeferred && kind != ""
		return err
	})
	if !reopen || err != nil {
		return undone, err
	}
	c.op = "task.tick"
	h := &holder{call: c, ref: ref, lease: req.Lease}
	_, err = h.write("open the deferred items of", func(p *state.Plan, t *plan.Task) error {
		for _, item := range t.Checklist.Deferred() {
			if _, err := t.Checklist.Find(item.ID).Set(plan.Open, "was deferred: "+item.Reason, p.Now()); err != nil {
				return err
			}
		}
		return nil
	})
	return true, err
})
