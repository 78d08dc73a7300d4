package landings

import (
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// OutcomeToHold returns the outcome for which a run holds a task that is claimed or done, or "" if it may go on.
func OutcomeToHold(c *ops.Call, p *state.Plan, t *plan.Task) (plan.Outcome, error) {
	var worker string
	if t.Progress.Done != nil {
		worker = t.Progress.Done.By
	} else if t.Progress.Lease != nil {
		worker = t.Progress.Lease.Agent
	}
	kind, err := c.WorkerKind(worker)
	if err != nil {
		return "", err
	}
	evidence := plan.Evidence{Supervised: true, AgentProgram: kind == ops.HostWorker}
	evidence.AsRejected, err = tasks.IsAsRejected(c, p, t)
	if err != nil {
		return "", err
	}
	// Work that may go on even without a change need not be looked at.
	if !evidence.AsRejected && !t.Outcome(evidence).NeedsPerson() {
		return "", nil
	}
	evidence.Changed, err = taskChanged(c, p, t)
	if err != nil {
		return "", err
	}
	if !evidence.Changed {
		evidence.Changed, err = childrenChanged(p, t.ID)
		if err != nil {
			return "", err
		}
	}
	outcome := t.Outcome(evidence)
	if !outcome.NeedsPerson() {
		return "", nil
	}
	return outcome, nil
}

// taskChanged reports whether the work on a task, committed or not, changes any file.
func taskChanged(c *ops.Call, p *state.Plan, t *plan.Task) (bool, error) {
	progress := t.Progress
	switch {
	case progress.Branch != "":
		return branchChanged(c, progress.Branch, p.LandsOn(t))
	case progress.Start == nil:
		return !progress.Unchanged(), nil
	case progress.Done != nil:
		return !progress.Unchanged() && progress.Commit != progress.Start.Tip, nil
	}
	tip, err := c.Workspace().Tip(progress.Start.Branch)
	return tip != progress.Start.Tip, err
}

// childrenChanged reports whether the work of a task was done by its descendants.
func childrenChanged(p *state.Plan, id string) (bool, error) {
	for _, child := range p.Node(id).Children {
		t, err := p.Task(child)
		if err != nil {
			return false, err
		}
		if t.Progress.Status == plan.Verified && !t.Progress.Unchanged() {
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
func branchChanged(c *ops.Call, branch, planBranch string) (bool, error) {
	tip, err := c.Workspace().Tip(branch)
	if tip == "" || err != nil {
		return true, err
	}
	dir, err := findWorktree(c, branch)
	if ops.HasCode(err, ops.WrongBranch, ops.GitInProgress) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return c.Workspace().DiffersFromForkPoint(c.Ctx, dir, tip, planBranch)
}

// holdReason explains an outcome that needs a person.
func holdReason(outcome plan.Outcome, t *plan.Task, lastMessage string) string {
	if outcome == plan.OutcomeDeferred {
		deferred := t.Checklist.Deferred()
		reason := "the worker changed nothing, and deferred " + phrase.Count(len(deferred), "item")
		if len(deferred) == len(t.Checklist) {
			reason = "the worker deferred every item"
		}
		var reasons []string
		for _, item := range deferred {
			reasons = append(reasons, phrase.OneLine(item.Text)+" ("+phrase.OneLine(item.Reason)+")")
		}
		return reason + ": " + phrase.Few(reasons)
	}
	reason := "the worker changed nothing, though the step names a commit, artifacts or locks"
	lead := "; its last words: "
	if outcome == plan.OutcomeQuestion {
		reason, lead = "the worker changed nothing and ticked nothing", "; its question: "
	}
	if outcome == plan.OutcomeAsRejected {
		reason = "the worker changed nothing after the work was rejected"
	}
	const longest = 1000
	words := phrase.PlainLine(lastMessage)
	if words == "" {
		return reason
	}
	if len(words) > longest {
		words = "…" + strings.ToValidUTF8(words[len(words)-longest:], "")
	}
	return reason + lead + words
}

// leaveToSupervisor keeps a supervisor's worker from verifying work that needs a person, and reports whether it did so.
// A task that was on its way to done still gets there, and the supervisor holds it once the worker has stopped.
func leaveToSupervisor(c *ops.Call, w *Work) (left bool, err error) {
	if !c.ActsUnderRun() {
		return false, nil
	}
	var reason string
	err = c.ViewTask(w.Ref, func(p *state.Plan, t *plan.Task) error {
		isDone := w.pendingDone != nil || t.Progress.Status == plan.Done
		inAnyCheckout := p.IsBacklog() && t.Progress.Branch == ""
		if !isDone || t.Progress.Landing() || inAnyCheckout {
			return nil
		}
		outcome, err := OutcomeToHold(c, p, t)
		if outcome != "" {
			reason = holdReason(outcome, t, "")
		}
		return err
	})
	if reason == "" || err != nil {
		return false, err
	}
	const advice = "%s is not verified, and a person will decide on it, because %s. Say why in the last message."
	if w.pendingDone == nil {
		return true, ops.Refuse(ops.Held, advice, w.Ref.Task, reason)
	}
	if !c.Env.Supervised {
		c.Warn(advice, w.Ref.Task, reason)
	}
	_, err = c.UpdateTask(w.Ref, "done", w.pendingDone.markDone)
	return true, err
}

// HoldIfUndone holds a task whose worker has stopped without doing it, and returns the reason, or "".
// The note is added to a new reason.
func HoldIfUndone(h *ops.Holder, lastMessage, note string) (reason string, err error) {
	var seen plan.Progress
	var asks bool
	err = h.ViewTask(h.Ref, func(p *state.Plan, t *plan.Task) error {
		seen = t.Progress
		if !awaitsOutcome(h, p, t) {
			return nil
		}
		outcome, err := OutcomeToHold(h.Call, p, t)
		if outcome == "" || err != nil {
			return err
		}
		if seen.Done == nil && t.Outcome(plan.Evidence{Supervised: true, Changed: true}) != plan.OutcomeDeferred {
			// Edits that no commit takes, as in a nested repository, are for the commit to refuse. If it does not, the
			// task is looked at again before it is verified.
			edited, err := hasEdits(h.Call, seen.Branch)
			if edited || err != nil {
				return err
			}
		}
		if lastMessage == "" && seen.Done != nil {
			lastMessage, err = messages.LatestHandoff(p, t.ID, messages.ResultHandoff)
		}
		reason = holdReason(outcome, t, lastMessage) + note
		asks = outcome == plan.OutcomeQuestion
		return err
	})
	if reason == "" || err != nil {
		return "", err
	}
	_, err = h.Named("task.update").UpdateTask(h.Ref, "hold", func(p *state.Plan, t *plan.Task) error {
		if t.Progress.Epoch != seen.Epoch || !awaitsOutcome(h, p, t) {
			return ops.Refuse(ops.Busy, "%s changed while its work was being looked at", t.ID)
		}
		t.Reopen("")
		if asks {
			_, err := messages.Ask(h.Call, p, t, reason)
			return err
		}
		t.Progress.Release()
		return tasks.Hold(h.Call, p, t, plan.Blocked, reason)
	})
	return reason, err
}

// hasEdits reports whether a branch has a worktree with uncommitted changes.
func hasEdits(c *ops.Call, branch string) (bool, error) {
	dir, err := c.Workspace().CheckoutOf(c.Ctx, branch)
	if dir == "" || err != nil {
		return false, err
	}
	changes, err := worktree.Changes(c.Ctx, dir)
	return len(changes) > 0, err
}

// awaitsOutcome reports whether a task is done and has not begun to land, or is this holder's to finish.
func awaitsOutcome(h *ops.Holder, p *state.Plan, t *plan.Task) bool {
	if t.Progress.Status == plan.Done {
		return !t.Progress.Landing()
	}
	if h.LeaseID == "" {
		return false
	}
	err := canFinish(h, p, t)
	return err == nil || ops.HasCode(err, ops.ChecklistOpen)
}
