package ops

import (
	"cmp"
	"os"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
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
	if err != nil {
		return res, refuse(LeaseLost, "the lease on %s has ended", ref.task)
	}
	own, _, _ := strings.Cut(earlier.Summary, supervisorsNote)
	summary := strings.TrimSpace(strings.TrimSpace(own) + "\n" + supervisorsNote + req.Why + ".")
	if dir, _ := c.checkoutOf(branch); dir != "" {
		c.clearIndexLock(dir)
		if changes, _ := worktree.Changes(c.ctx, dir); len(changes) > 0 {
			summary += " Its edits are kept in the worktree: " + strings.ToValidUTF8(Few(changes), "?")
		}
	}
	c.op = "task.save"
	return runTaskSave(c, TaskSaveRequest{req.HolderRequest, summary, earlier.NextAction})
})

// clearIndexLock removes the lock that a git killed with a worker leaves, which would fail every later commit. Git
// renames that file into place last, so the index is whole without it.
func (c *call) clearIndexLock(dir string) {
	if lock, err := gitcmd.In(dir).Line(c.ctx, "rev-parse", "--path-format=absolute", "--git-path", "index.lock"); err == nil {
		_ = os.Remove(lock) // usually there is none
	}
}
