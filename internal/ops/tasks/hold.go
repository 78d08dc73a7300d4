package tasks

import (
	"strings"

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
	Explain: `The task becomes ready for others, with its checklist, savepoint and branch as they are.
--force takes the lease from another agent, whose next write then fails with lease_lost.`,
}, Func: runTaskRelease}

func runTaskRelease(c *ops.Call, req TaskReleaseRequest) (res TaskStatus, err error) {
	h := &ops.Holder{Call: c}
	if req.Force {
		// Without this, a lease that another clone granted would look as if there were nothing to release.
		err = c.CatchUp()
		if err == nil {
			h.Ref, err = c.LocateAs(req.Task)
		}
	} else {
		h, err = c.AsHolder(req.HolderRequest)
	}
	if err != nil {
		return res, err
	}
	_, err = c.UpdateTask(h.Ref, "release", func(p *state.Plan, t *plan.Task) error {
		progress := &t.Progress
		res = TaskStatus{t.ID, p.ID, p.Node(t.ID).Status(), progress.Lease == nil}
		if req.Force {
			progress.Revoke()
			return nil
		}
		if progress.GaveUp(h.AgentID, h.LeaseID) && progress.Status == plan.Ready {
			return nil
		}
		err := h.Fence(p, t)
		p.Describe(c.Event(t.ID, "release %s", t.ID))
		progress.Release()
		return err
	})
	c.Suggest(c.Command("task.next", "--plan", h.Ref.Plan))
	return res, err
}

// TaskSaveRequest leaves a savepoint.
type TaskSaveRequest struct {
	ops.HolderRequest
	Summary    string `json:"summary" cli:"text" jsonschema:"what is done so far"`
	NextAction string `json:"next_action" cli:"text" jsonschema:"what to do first on continuing"`
}

// TaskSaveResult is the savepoint.
type TaskSaveResult struct {
	TaskID string `json:"task_id"`
	Plan   string `json:"plan"`
	ops.Savepoint
}

// TaskSave leaves a savepoint on a task.
var TaskSave = ops.Op[TaskSaveRequest, TaskSaveResult]{Info: ops.Info{
	Name: "task.save", Effect: ops.Writes, Summary: "Record how far a task has come",
	Explain: `Save before a pause, a compaction or a release. Whoever claims or shows the task next gets the savepoint. The lease stays.`,
}, Func: RunTaskSave}

func RunTaskSave(c *ops.Call, req TaskSaveRequest) (res TaskSaveResult, err error) {
	if strings.TrimSpace(req.Summary) == "" {
		return res, ops.Refuse(ops.InvalidInput, "the summary is empty")
	}
	h, err := c.AsHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	_, err = h.Write("save", func(p *state.Plan, t *plan.Task) error {
		t.Savepoint = &plan.Savepoint{Summary: req.Summary, NextAction: req.NextAction, Stamp: plan.Stamp{By: t.Progress.Lease.Agent, At: p.Now()}}
		res = TaskSaveResult{t.ID, p.ID, *c.GuidanceOf(t).Savepoint}
		return nil
	})
	return res, err
}
