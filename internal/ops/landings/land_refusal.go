package landings

import (
	"errors"
	"fmt"

	"lodestar/internal/ops"
	"lodestar/merge"
	"lodestar/plan"
)

// landAgain returns the command for another try.
func landAgain(c *ops.Call, w *Work) ops.Next {
	if w.merge != nil {
		return mergeAgain(c, w, w.merge.req.Message)
	}
	if w.Approved != "" {
		return c.Command("task.approve", w.Ref.String())
	}
	if w.pendingDone == nil {
		return c.Command("task.verify", append([]string{w.Ref.String()}, ops.AllowFlags(w.allow)...)...)
	}
	args := append([]string{w.Ref.String(), "--verify"}, ops.AllowFlags(w.allow)...)
	if held := w.task.Progress.Lease; held != nil {
		args = append(args, "--lease", held.ID)
	}
	if w.commit {
		dir := c.WorktreeForHint(w.task.Progress.Branch)
		return ops.CmdIn(dir, "task.done", append(args, "--commit")...)
	}
	return c.Command("task.done", args...)
}

// cannot begins a refusal, in the words of the command that was run.
func (w *Work) cannot() string {
	if w.merge != nil {
		return "cannot merge " + w.Ref.String()
	}
	return "cannot land " + w.task.ID
}

// landingError adds the task and the branch that it was to go to.
func (w *Work) landingError(err error) error {
	if w.merge != nil {
		return fmt.Errorf("%s into %s: %w", w.cannot(), w.landsOn(), err)
	}
	return fmt.Errorf("%s on %s: %w", w.cannot(), w.landsOn(), err)
}

// halfLanded explains a failure after the plan's branch has moved.
func halfLanded(c *ops.Call, w *Work, err error) error {
	progress := fmt.Sprintf("%s has the work of %s, but the landing is not finished", w.landsOn(), w.task.ID)
	return ops.StoppedAfter(progress, err).Try(landAgain(c, w))
}

// cannotLand explains why the squash failed, and how to go on.
func cannotLand(c *ops.Call, w *Work, err error) error {
	if ops.IsError[*ops.Error](err) || errors.Is(err, errChecksChanged) {
		return err
	}
	if errors.Is(err, merge.ErrUnfinished) {
		return halfLanded(c, w, err)
	}
	if ops.MessageHook(err) != "" {
		return landingMessageRefused(c, w, err)
	}
	refusal := ops.Classify(w.landingError(err))
	if !ops.IsError[*merge.ConflictError](err) {
		return refusal.Try(landAgain(c, w))
	}
	refusal.Message = fmt.Sprintf("%s: it conflicts with %s, and nothing was changed; ", w.cannot(), w.landsOn())
	dir := c.WorktreeForHint(w.task.Progress.Branch)
	if dir == "" {
		refusal.Message += "its worktree is gone, and claiming it again makes one in which to merge that branch"
		return refusal.Try(reclaimHints(c, w)...)
	}
	if w.task.Progress.Review && !c.ActsUnderRun() {
		refusal.Message += "while its run goes on, leave it, since that sends it back to a worker; otherwise "
	}
	refusal.Message += "merge that branch in " + dir + ", resolve the conflicts, commit, and run this again"
	refusal.Details.Path = dir
	return refusal.Try(ops.GitCmd(dir, "merge", "--no-edit", w.landsOn()), landAgain(c, w))
}

// reclaimHints returns the commands that give a task its worktree back.
func reclaimHints(c *ops.Call, w *Work) []ops.Next {
	task := w.Ref.String()
	if held := w.task.Progress.Lease; held != nil {
		return []ops.Next{
			c.Command("task.release", task, "--lease", held.ID),
			c.Command("task.claim", task, "--agent", held.Agent),
		}
	}
	op := "task.reject"
	if w.task.Progress.Status == plan.Verified {
		op = "task.reopen"
	}
	return []ops.Next{c.Command(op, task, "--reason", "It conflicts with "+w.landsOn())}
}
