package tasks

import (
	"errors"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskUpdateRequest changes a task's fields.
type TaskUpdateRequest struct {
	ops.TaskRequest
	Title *string `json:"title,omitempty" cli:"text" jsonschema:"what the task is, in a line"`
	TaskFields
	Hold   *string `json:"hold,omitempty" cli:"text" jsonschema:"keep the task from being claimed, for this reason"`
	Status string  `json:"status,omitempty" jsonschema:"ready to lift a hold, todo to put the task aside, or blocked to hold it for a reason"`
	Reason string  `json:"reason,omitempty" cli:"text" jsonschema:"why the status changes"`
}

// TaskUpdate changes a task.
var TaskUpdate = ops.Op[TaskUpdateRequest, ops.TaskSummary]{Info: ops.Info{
	Name: "task.update", Effect: ops.Destroys, Summary: "Change a task's fields, or hold it for a person",
	Explain: `Only the fields that are given change. A list that is given replaces the old one, and an empty value clears it.
--hold REASON ends any lease and keeps the task from being claimed until "task reopen".`,
}, Func: runTaskUpdate}

func runTaskUpdate(c *ops.Call, req TaskUpdateRequest) (res ops.TaskSummary, err error) {
	if req.Title != nil && strings.TrimSpace(*req.Title) == "" {
		return res, ops.Refuse(ops.InvalidInput, "the title is empty")
	}
	status, reason, err := requestedStatus(req)
	if err != nil {
		return res, err
	}
	ref, err := c.LocateAs(req.Task)
	if err != nil {
		return res, err
	}
	verb := "update"
	if status == plan.Blocked {
		verb = "hold"
	}
	_, err = c.UpdateTask(ref, verb, func(p *state.Plan, t *plan.Task) error {
		if req.Title != nil {
			t.Title = *req.Title
		}
		if err := applyFields(c, p, t, req.TaskFields); err != nil {
			return err
		}
		if status == "" {
			return nil
		}
		return setHold(c, p, t, status, reason)
	})
	if err != nil {
		return res, err
	}
	err = c.State.ViewPlan(ref.Plan, func(p *state.Plan) (err error) {
		if n := p.Node(ref.Task); n != nil {
			res, err = c.TaskSummary(p, n)
		}
		return err
	})
	return res, err
}

// requestedStatus reads --hold, --status and --reason. The status is "" if it is to stay.
func requestedStatus(req TaskUpdateRequest) (status plan.Status, reason string, err error) {
	status, err = ops.OneOf("status", req.Status, plan.Ready, plan.Todo, plan.Blocked)
	if req.Hold != nil {
		otherStatus := req.Status != "" && status != plan.Blocked
		if otherStatus || req.Reason != "" {
			const message = "--hold gives both the status and the reason: leave out --status and --reason"
			return "", "", ops.Refuse(ops.Usage, message)
		}
		return plan.Blocked, *req.Hold, err
	}
	if req.Reason != "" && req.Status == "" {
		return "", "", ops.Refuse(ops.Usage, "--reason goes with --status; to hold the task, pass the reason to --hold")
	}
	return status, req.Reason, err
}

// setHold holds an unfinished task, or releases one that was held.
func setHold(c *ops.Call, p *state.Plan, t *plan.Task, status plan.Status, reason string) error {
	progress := &t.Progress
	if status == plan.Ready && progress.Status != plan.Done && !progress.Status.Closed() {
		return Reopen(c, p, t, reason)
	}
	warnOfRevokedLease(c, t)
	if progress.Lease != nil && progress.Lease.Agent == c.ActorID() {
		progress.Release()
	}
	err := Hold(c, p, t, status, reason)
	if errors.Is(err, plan.ErrNeedsReason) {
		return ops.Refuse(ops.InvalidInput, "holding a task needs a reason")
	}
	if ops.IsError[*plan.StatusError](err) {
		return ops.Refuse(ops.WrongStatus, "%v: only task reopen makes it unfinished again", err).
			With(ops.Details{Status: progress.Status})
	}
	return err
}
