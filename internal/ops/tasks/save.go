package tasks

import (
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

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
	Explain: `Save before a pause, a compaction or a release. Whoever claims or shows the task next gets the summary and the next action (the savepoint). The claim stays.
In shared mode, where clones coordinate through a remote, the work in a task's own worktree, committed or not, is pushed with it.`,
}, Func: RunTaskSave}

// RunTaskSave is TaskSave for use inside another operation.
func RunTaskSave(c *ops.Call, req TaskSaveRequest) (res TaskSaveResult, err error) {
	if strings.TrimSpace(req.Summary) == "" {
		return res, ops.Refuse(ops.InvalidInput, "the summary is empty")
	}
	h, err := c.AsHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	h.SendsWork = true
	_, err = h.Write("save", func(p *state.Plan, t *plan.Task) error {
		stamp := plan.Stamp{By: t.Progress.Lease.Agent, At: p.Now()}
		t.Savepoint = &plan.Savepoint{Summary: req.Summary, NextAction: req.NextAction, Stamp: stamp}
		res = TaskSaveResult{t.ID, p.ID, *c.GuidanceOf(t).Savepoint}
		return nil
	})
	if err == nil {
		h.WarnIfWorkStays()
	}
	return res, err
}
