package ops

import (
	"cmp"
	"errors"
	"strings"

	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskUpdateRequest changes a task's fields.
type TaskUpdateRequest struct {
	TaskRequest
	Title *string `json:"title,omitempty" cli:"text" jsonschema:"what the task is, in a line"`
	TaskFields
	Hold   *string `json:"hold,omitempty" cli:"text" jsonschema:"keep the task from being claimed, for this reason"`
	Status string  `json:"status,omitempty" jsonschema:"ready to lift a hold, todo to put the task aside, or blocked to hold it for a reason"`
	Reason string  `json:"reason,omitempty" cli:"text" jsonschema:"why the status changes"`
}

// TaskUpdate changes a task.
var TaskUpdate = Op[TaskUpdateRequest, TaskSummary]{Info{
	Name: "task.update", Effect: Destroys, Summary: "Change a task's fields, or hold it for a person",
	Explain: `Only the fields that are given change. A list that is given replaces the old one, and an empty value clears it.
--hold REASON ends any lease and keeps the task from being claimed until "task reopen".`,
}, runTaskUpdate}

func runTaskUpdate(c *call, req TaskUpdateRequest) (res TaskSummary, err error) {
	status, err := oneOf("status", req.Status, plan.Ready, plan.Todo, plan.Blocked)
	switch {
	case req.Hold != nil && (req.Reason != "" || req.Status != "" && status != plan.Blocked):
		err = refuse(Usage, "--hold gives both the status and the reason: leave out --status and --reason")
	case req.Hold != nil:
		status, req.Reason = plan.Blocked, *req.Hold
	case req.Reason != "" && req.Status == "":
		err = refuse(Usage, "--reason goes with --status; to hold the task, pass the reason to --hold")
	}
	if req.Title != nil && strings.TrimSpace(*req.Title) == "" {
		err = refuse(InvalidInput, "the title is empty")
	}
	if err != nil {
		return res, err
	}
	ref, err := c.locateAs(req.Task)
	if err != nil {
		return res, err
	}
	verb := "update"
	if status == plan.Blocked {
		verb = "hold"
	}
	_, err = c.updateTask(ref, verb, func(p *state.Plan, t *plan.Task) error {
		if req.Title != nil {
			t.Title = *req.Title
		}
		if err := cmp.Or(p.CanEdit(), c.applyFields(p, t, req.TaskFields)); err != nil || status == "" {
			return err
		}
		return c.setAside(t, status, req.Reason)
	})
	if err != nil {
		return res, err
	}
	err = c.state.ViewPlan(ref.plan, func(p *state.Plan) (err error) {
		if n := p.Node(ref.task); n != nil {
			res, err = c.summary(p, n)
		}
		return err
	})
	return res, err
}

// setAside holds an unfinished task, or releases one that was held.
func (c *call) setAside(t *plan.Task, status plan.Status, reason string) error {
	progress := &t.Progress
	if status == plan.Ready && progress.Status != plan.Done && !progress.Status.Closed() {
		t.Reopen(reason)
		return nil
	}
	c.noteRevoked(t)
	if progress.Lease != nil && progress.Lease.Agent == c.actorID() {
		progress.Release()
	}
	err := t.Hold(status, reason)
	if errors.Is(err, plan.ErrNeedsReason) {
		return refuse(InvalidInput, "holding a task needs a reason")
	} else if err != nil {
		return refuse(WrongStatus, "%v: only task reopen makes it unfinished again", err).with(Details{Status: progress.Status})
	}
	return nil
}
