package team

import (
	"errors"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/plan"
)

// SaveRequest says why a task's worker stopped before it had finished.
type SaveRequest struct {
	ops.HolderRequest
	Why string
}

// supervisorsNote starts the part of a savepoint that is the supervisor's. The stored summary is one text, so this is
// also how that part is found again and replaced.
const supervisorsNote = "The last worker stopped early: "

// TeamSave leaves a savepoint for a worker whose processes have all ended. What the worker saved itself is kept.
var TeamSave = teamOp(ops.Writes, save)

func save(c *ops.Call, req SaveRequest) (res tasks.TaskSaveResult, err error) {
	ref, err := c.Locate(req.Task)
	if err != nil {
		return res, err
	}
	var branch string
	earlier := plan.Savepoint{NextAction: "Look at the worktree's changes and the checklist, and go on from there."}
	err = c.ViewTask(ref, func(_ *state.Plan, t *plan.Task) error {
		branch = t.Progress.Branch
		if t.Savepoint != nil {
			earlier = *t.Savepoint
		}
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
	// Trouble in the worktree is no reason to go without a savepoint: the next worker has to be told.
	changes, err := c.Workspace().RecoverAfterKill(c.Ctx, branch)
	if len(changes) > 0 && c.State.Shared() {
		// The next worker may be on another machine, and its brief says what arrived there.
		summary += " It had not committed its edits to: " + phrase.Few(changes)
	} else if len(changes) > 0 {
		summary += " Its edits are kept in the worktree: " + phrase.Few(changes)
	}
	if err != nil {
		summary += "\nThe worktree needs attention: " + err.Error()
	}
	return tasks.RunTaskSave(c.Named("task.save"), tasks.TaskSaveRequest{
		HolderRequest: req.HolderRequest, Summary: strings.ToValidUTF8(summary, "?"), NextAction: earlier.NextAction,
	})
}
