package team

import (
	"cmp"
	"errors"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/indexlock"
	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/plan"
	"lodestar/worktree"
)

// TeamSaveRequest says why a task's worker stopped before it had finished.
type TeamSaveRequest struct {
	ops.HolderRequest
	Why string
}

// supervisorsNote starts the part of a savepoint that is the supervisor's.
const supervisorsNote = "The last worker stopped early: "

// TeamSave leaves a savepoint for a worker whose processes have all ended. What the worker saved itself is kept.
var TeamSave = teamOp(ops.Writes, func(c *ops.Call, req TeamSaveRequest) (res tasks.TaskSaveResult, err error) {
	ref, err := c.Locate(req.Task)
	if err != nil {
		return res, err
	}
	var branch string
	earlier := plan.Savepoint{NextAction: "Look at the worktree's changes and the checklist, and go on from there."}
	err = c.ViewTask(ref, func(_ *state.Plan, t *plan.Task) error {
		branch, earlier = t.Progress.Branch, *cmp.Or(t.Savepoint, &earlier)
		return t.Progress.Fence("", req.Lease)
	})
	if errors.Is(err, lease.ErrLost) || errors.Is(err, lease.ErrNotHolder) {
		return res, ops.Refuse(ops.LeaseLost, "the lease on %s has ended", ref.Task)
	}
	if err != nil {
		return res, err
	}
	own, _, _ := strings.Cut(earlier.Summary, supervisorsNote)
	summary := strings.TrimSpace(strings.TrimSpace(own) + "\n" + supervisorsNote + req.Why + ".")
	// Trouble in the worktree is no reason to go without a savepoint: the next worker has to hear of it.
	changes, err := recoverWorktree(c, branch)
	if len(changes) > 0 {
		summary += " Its edits are kept in the worktree: " + phrase.Few(changes)
	}
	if err != nil {
		summary += "\nThe worktree needs attention: " + err.Error()
	}
	c.OpName = "task.save"
	return tasks.RunTaskSave(c, tasks.TaskSaveRequest{HolderRequest: req.HolderRequest, Summary: strings.ToValidUTF8(summary, "?"), NextAction: earlier.NextAction})
})

// recoverWorktree lists the uncommitted changes in a branch's worktree, and removes the index.lock of a git that was
// killed with the worker, which would fail every later commit. The changes are returned even if the lock stays.
func recoverWorktree(c *ops.Call, branch string) (changes []string, err error) {
	dir, err := c.Workspace().CheckoutOf(c.Ctx, branch)
	if dir == "" || err != nil {
		return nil, err
	}
	changes, err = worktree.Changes(c.Ctx, dir)
	if err != nil {
		return nil, err
	}
	gitDir, err := gitcmd.In(dir).Line(c.Ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return changes, err
	}
	return changes, indexlock.Clear(c.Ctx, gitDir)
}
