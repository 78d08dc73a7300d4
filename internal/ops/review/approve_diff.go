package review

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/plan"
)

// ApproveDiffRequest names a task that a person accepts, and the diff of it that they saw.
type ApproveDiffRequest struct {
	ops.TaskRequest
	// Head is that of the DiffResult.
	Head string
}

// ApproveDiff is Approve for a front end that showed a diff. A diff's head need not be the commit that Approve takes:
// it may be a tree, or the last of the task's commits on a branch that others share.
var ApproveDiff = ops.Op[ApproveDiffRequest, ApproveResult]{Info: Approve.Info, Func: runApproveDiff}

func runApproveDiff(c *ops.Call, req ApproveDiffRequest) (res ApproveResult, err error) {
	ref, err := c.LocateAs(req.Task)
	if err != nil {
		return res, err
	}
	// The commit is read before the diff, so that later work is refused by one comparison or the other.
	var commit string
	err = c.ViewTask(ref, func(_ *state.Plan, t *plan.Task) (err error) {
		commit, err = tasks.FinishedCommit(c, t)
		return err
	})
	if err != nil {
		return res, err
	}
	diff, err := RunDiff(c, DiffRequest{Of: ref.String(), Stat: true})
	if err != nil {
		return res, err
	}
	if diff.Head != req.Head {
		const message = "cannot approve %s: its diff is not the one that was seen, so look at it again"
		return res, ops.Refuse(ops.WrongState, message, ref.Task).Try(c.Command("diff", ref.String()))
	}
	return Approve.Func(c, ApproveRequest{TaskRequest: req.TaskRequest, Commit: commit})
}
