package tasks

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// FinishedCommit returns the commit that verifying a task would accept: the tip of its own branch, which may have moved
// since the task was done, or else the commit that it recorded.
func FinishedCommit(c *ops.Call, t *plan.Task) (string, error) {
	if !t.Progress.Unlanded() || t.Progress.Landing() {
		return t.Progress.Commit, nil
	}
	tip, err := c.Workspace().Tip(t.Progress.Branch)
	return cmp.Or(tip, t.Progress.Commit), err
}

// RefuseChangedWork is the refusal for a task whose work is no longer the commit that was looked at.
func RefuseChangedWork(c *ops.Call, ref ops.TaskRef, seen, now string) error {
	const message = "cannot approve %s: its work is now %s, and not %s, so look at it again"
	return ops.Refuse(ops.WrongState, message, ref.Task, cmp.Or(phrase.Short(now), "no commit"), phrase.Short(seen)).
		With(ops.Details{Commit: now}).Try(c.Command("diff", ref.String()))
}

// MayApprove reports whether the caller counts as a person, and so may approve work.
func MayApprove(c *ops.Call) bool { return c.Env.Agent == "" && !c.Env.Served && !c.ActsUnderRun() }

// nextForFinished returns the command that takes a task's finished work on towards its branch. Where only a person can
// do that, an agent is shown what waits.
func nextForFinished(c *ops.Call, p *state.Plan, t *plan.Task) ops.Next {
	ref := ops.TaskRef{Plan: p.ID, Task: t.ID}.String()
	needed, err := needsApproval(c, p, t)
	if err != nil {
		c.Warn("cannot tell whether %s needs a person's approval: %v", ref, err)
	}
	switch {
	case needed && MayApprove(c):
		return c.Command("task.approve", ref)
	case needed:
		return c.Command("status")
	case t.Progress.AwaitsMerge():
		return c.Command("merge", ref)
	}
	return c.Command("task.verify", ref)
}

// needsApproval reports whether finished work is marked for review, lacks a sign-off or has a verdict against it.
func needsApproval(c *ops.Call, p *state.Plan, t *plan.Task) (bool, error) {
	if t.Progress.Landing() {
		return false, nil
	}
	if t.Progress.Review {
		return true, nil
	}
	commit, err := FinishedCommit(c, t)
	if err != nil {
		return false, err
	}
	missing, err := checks.MissingSignOffs(c, p, t.ID, commit)
	if err != nil {
		return false, err
	}
	objections, err := messages.Objections(p, t.ID)
	return len(missing) > 0 || len(objections) > 0, err
}
