package tasks

import (
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskReleaseRequest gives a task up.
type TaskReleaseRequest struct {
	ops.HolderRequest
	Force bool `json:"force,omitempty" jsonschema:"take the lease away from whoever holds it"`
}

// TaskStatus is a task's status after a change.
type TaskStatus struct {
	TaskID string      `json:"task_id"`
	Plan   string      `json:"plan"`
	Status plan.Status `json:"status"`
	// Already is true if there was nothing to change.
	Already bool `json:"already,omitempty"`
}

// TaskRelease ends a lease without finishing the task.
var TaskRelease = ops.Op[TaskReleaseRequest, TaskStatus]{Info: ops.Info{
	Name: "task.release", Effect: ops.Destroys, Summary: "Give a task up",
	Explain: `The task becomes ready for others, with its checklist, saved progress and branch as they are.
--force takes the lease from another agent, whose next write then fails with lease_lost.`,
}, Func: runTaskRelease}

func runTaskRelease(c *ops.Call, req TaskReleaseRequest) (res TaskStatus, err error) {
	h, err := releaser(c, req)
	if err != nil {
		return res, err
	}
	_, err = c.UpdateTask(h.Ref, "release", func(p *state.Plan, t *plan.Task) error {
		progress := &t.Progress
		res = TaskStatus{TaskID: t.ID, Plan: p.ID, Status: p.Node(t.ID).Status(), Already: progress.Lease == nil}
		if req.Force {
			event := c.Event(t.ID, "release %s", t.ID)
			event.Agent = c.Decider()
			p.Describe(event)
			progress.Revoke()
			return nil
		}
		if progress.GaveUp(h.AgentID, h.LeaseID) && progress.Status == plan.Ready {
			return nil
		}
		if err := h.Fence(p, t); err != nil {
			return err
		}
		p.Describe(c.Event(t.ID, "release %s", t.ID))
		progress.Release()
		return nil
	})
	if err == nil && !res.Already {
		h.WarnIfWorkStays()
	}
	c.Suggest(c.Command("task.next", "--plan", h.Ref.Plan))
	return res, err
}

// releaser finds the task and who releases it. With --force that need not be its holder.
func releaser(c *ops.Call, req TaskReleaseRequest) (*ops.Holder, error) {
	if !req.Force {
		return c.AsHolder(req.HolderRequest)
	}
	// Without this, a lease that another clone granted would look as if there were nothing to release.
	if err := c.CatchUp(); err != nil {
		return nil, err
	}
	ref, err := c.LocateAs(req.Task)
	return &ops.Holder{Call: c, Ref: ref}, err
}
