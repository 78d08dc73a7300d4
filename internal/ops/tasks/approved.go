package tasks

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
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

// requireApproved refuses a commit other than the one that a person has approved, if they named one.
func (w *Work) requireApproved(c *ops.Call, commit string) error {
	if w.Approved == "" || w.Approved == commit {
		return nil
	}
	return RefuseChangedWork(c, w.Ref, w.Approved, commit)
}
