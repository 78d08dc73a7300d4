package tasks

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskVerifyRequest names a task to accept.
type TaskVerifyRequest struct {
	ops.TaskRequest
	ops.AllowRequest
}

// TaskVerify accepts a task's work.
var TaskVerify = ops.Op[TaskVerifyRequest, TaskDoneResult]{Info: ops.Info{
	Name: "task.verify", Effect: ops.Destroys, Summary: "Accept a task that is done",
	Explain: `Check the work against the task's acceptance criteria first. Verifying lets its dependents start.
A task with its own branch is landed on the plan's branch as one commit, and its worktree is removed.
On merge_conflict nothing has changed: merge the plan's branch in the task's worktree, commit, and run it again.`,
}, Func: runTaskVerify}

func runTaskVerify(c *ops.Call, req TaskVerifyRequest) (res TaskDoneResult, err error) {
	var w Work
	w.allow, err = c.AllowedPaths(req.AllowRequest)
	if err != nil {
		return res, err
	}
	w.Ref, err = c.LocateAs(req.Task)
	if err != nil {
		return res, err
	}
	return VerifyTask(c, w)
}

// VerifyTask accepts a task, landing its branch if it has one.
func VerifyTask(c *ops.Call, w Work) (res TaskDoneResult, err error) {
	left, err := leaveToSupervisor(c, w)
	if err != nil {
		return res, err
	}
	if left {
		res, err = finished(c, w.Ref, nil, false)
		res.Commitment = w.commitment
		return res, err
	}
	if err := gateVerify(c, &w); err != nil {
		return res, err
	}
	var already, land bool
	unblocked, err := c.UpdateTask(w.Ref, "verify", func(p *state.Plan, t *plan.Task) error {
		already, land = w.finish == nil && p.Node(t.ID).Status() == plan.Verified, t.Progress.Unlanded()
		w.plan, w.task = p.Plan, *t
		if already || land {
			return nil
		}
		if err := readyToVerify(c, w, p, t); err != nil {
			return err
		}
		if w.finish != nil {
			p.Describe(c.Event(t.ID, "done and verify %s", t.ID))
		}
		return t.Verify(c.Stamp(p))
	})
	if err == nil && land {
		unblocked, err = landTask(c, &w)
	}
	if err != nil {
		return res, err
	}
	if w.plan.IsBacklog() && !already && !w.commit {
		if err := noteBacklogEdits(c, &w.task); err != nil {
			c.Warn("cannot tell whether %s left uncommitted changes: %v", w.task.ID, err)
		}
	}
	var cleanup *ops.Cleanup
	if progress := w.task.Progress; progress.Branch != "" && progress.Move != nil {
		cleanup = new(c.CleanUp(progress.Branch, progress.Move.Source))
	}
	res, err = finished(c, w.Ref, unblocked, already)
	res.Cleanup, res.Commitment = cleanup, w.commitment
	return res, err
}

// readyToVerify brings t to done, or says why it cannot be verified.
func readyToVerify(c *ops.Call, w Work, p *state.Plan, t *plan.Task) error {
	if w.finish != nil && t.Progress.Move == nil {
		if err := w.finish(p, t); err != nil {
			return err
		}
	}
	if err := p.CanWork(); err != nil || t.Progress.Status == plan.Done && t.Progress.Landing() {
		return err
	}
	if t.Progress.Status == plan.Done {
		return messages.RequireApproval(c, p, t.ID)
	}
	n := p.Node(t.ID)
	refusal := ops.Refuse(ops.WrongStatus, "cannot verify %s: it is %s, and only a task that is done can be verified", t.ID, p.Status(n))
	if len(n.Children) > 0 && !n.OwnWork && !n.Unlanded {
		refusal = ops.Refuse(ops.WrongStatus, "cannot verify %s: it closes by itself when %s are verified", t.ID, phrase.Few(n.Children))
	}
	return refusal.With(ops.Details{Status: p.Status(n)}).Try(c.Command("task.show", w.Ref.String()))
}
