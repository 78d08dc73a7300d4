package ops

import (
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskVerifyRequest names a task to accept.
type TaskVerifyRequest struct {
	TaskRequest
	AllowRequest
}

// TaskVerify accepts a task's work.
var TaskVerify = Op[TaskVerifyRequest, TaskDoneResult]{Info{
	Name: "task.verify", Effect: Destroys, Summary: "Accept a task that is done",
	Explain: `Check the work against the task's acceptance criteria first. Verifying lets its dependents start.
A task with its own branch is landed on the plan's branch as one commit, and its worktree is removed.
On merge_conflict nothing has changed: merge the plan's branch in the task's worktree, commit, and run it again.`,
}, runTaskVerify}

func runTaskVerify(c *call, req TaskVerifyRequest) (res TaskDoneResult, err error) {
	var w work
	if w.allow, err = c.allowedPaths(req.AllowRequest); err != nil {
		return res, err
	}
	if w.ref, err = c.locateAs(req.Task); err != nil {
		return res, err
	}
	return c.verify(w)
}

// verify accepts a task, landing its branch if it has one.
func (c *call) verify(w work) (res TaskDoneResult, err error) {
	left, err := c.leaveToSupervisor(w)
	if err != nil {
		return res, err
	}
	if left {
		res, err = c.finished(w.ref, nil, false)
		res.Commitment = w.commitment
		return res, err
	}
	if err := c.gateVerify(&w); err != nil {
		return res, err
	}
	var already, land bool
	unblocked, err := c.updateTask(w.ref, "verify", func(p *state.Plan, t *plan.Task) error {
		already, land = w.finish == nil && p.Node(t.ID).Status() == plan.Verified, t.Progress.Unlanded()
		if w.plan, w.task = p.Plan, *t; already || land {
			return nil
		}
		if err := c.readyToVerify(w, p, t); err != nil {
			return err
		}
		if w.finish != nil {
			p.Describe(c.event(t.ID, "done and verify %s", t.ID))
		}
		return t.Verify(c.stamp(p))
	})
	if err == nil && land {
		unblocked, err = c.land(&w)
	}
	if err != nil {
		return res, err
	}
	if w.plan.IsBacklog() && !already && !w.commit {
		if err := c.noteBacklogEdits(&w.task); err != nil {
			c.warn("cannot tell whether %s left uncommitted changes: %v", w.task.ID, err)
		}
	}
	var cleanup *Cleanup
	if progress := w.task.Progress; progress.Branch != "" && progress.Move != nil {
		cleanup = new(c.cleanUp(progress.Branch, progress.Move.Source))
	}
	res, err = c.finished(w.ref, unblocked, already)
	res.Cleanup, res.Commitment = cleanup, w.commitment
	return res, err
}

// readyToVerify brings t to done, or says why it cannot be verified.
func (c *call) readyToVerify(w work, p *state.Plan, t *plan.Task) error {
	if w.finish != nil && t.Progress.Move == nil {
		if err := w.finish(p, t); err != nil {
			return err
		}
	}
	if err := p.CanWork(); err != nil || t.Progress.Status == plan.Done && t.Progress.Landing() {
		return err
	}
	if t.Progress.Status == plan.Done {
		return c.requireApproval(p, t.ID)
	}
	n := p.Node(t.ID)
	refusal := refuse(WrongStatus, "cannot verify %s: it is %s, and only a task that is done can be verified", t.ID, p.Status(n))
	if len(n.Children) > 0 && !n.OwnWork && !n.Unlanded {
		refusal = refuse(WrongStatus, "cannot verify %s: it closes by itself when %s are verified", t.ID, Few(n.Children))
	}
	return refusal.with(Details{Status: p.Status(n)}).try(c.cmd("task.show", w.ref.String()))
}
