package ops

import (
	"cmp"
	"errors"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/indexlock"
	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/plan"
	"lodestar/worktree"
)

// TeamSaveRequest says why a task's worker stopped before it had finished.
type TeamSaveRequest struct {
	HolderRequest
	Why string
}

// supervisorsNote starts the part of a savepoint that is the supervisor's.
const supervisorsNote = "The last worker stopped early: "

// TeamSave leaves a savepoint for a worker whose processes have all ended. What the worker saved itself is kept.
var TeamSave = teamOp(Writes, func(c *call, req TeamSaveRequest) (res TaskSaveResult, err error) {
	ref, err := c.locate(req.Task)
	if err != nil {
		return res, err
	}
	var branch string
	earlier := plan.Savepoint{NextAction: "Look at the worktree's changes and the checklist, and go on from there."}
	err = c.viewTask(ref, func(_ *state.Plan, t *plan.Task) error {
		branch, earlier = t.Progress.Branch, *cmp.Or(t.Savepoint, &earlier)
		return t.Progress.Fence("", req.Lease)
	})
	if errors.Is(err, lease.ErrLost) || errors.Is(err, lease.ErrNotHolder) {
		return res, refuse(LeaseLost, "the lease on %s has ended", ref.task)
	}
	if err != nil {
		return res, err
	}
	own, _, _ := strings.Cut(earlier.Summary, supervisorsNote)
	summary := strings.TrimSpace(strings.TrimSpace(own) + "\n" + supervisorsNote + req.Why + ".")
	// Trouble in the worktree is no reason to go without a savepoint: the next worker has to hear of it.
	changes, err := c.recoverWorktree(branch)
	if len(changes) > 0 {
		summary += " Its edits are kept in the worktree: " + Few(changes)
	}
	if err != nil {
		summary += "\nThe worktree needs attention: " + err.Error()
	}
	c.op = "task.save"
	return runTaskSave(c, TaskSaveRequest{req.HolderRequest, strings.ToValidUTF8(summary, "?"), earlier.NextAction})
})

// recoverWorktree lists the uncommitted changes in a branch's worktree, and removes the index.lock of a git that was
// killed with the worker, which would fail every later commit. The changes are returned even if the lock stays.
func (c *call) recoverWorktree(branch string) (changes []string, err error) {
	dir, err := c.checkoutOf(branch)
	if dir == "" || err != nil {
		return nil, err
	}
	changes, err = worktree.Changes(c.ctx, dir)
	if err != nil {
		return nil, err
	}
	gitDir, err := gitcmd.In(dir).Line(c.ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return changes, err
	}
	return changes, indexlock.Clear(c.ctx, gitDir)
}
