package tasks

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskRejectRequest sends work back.
type TaskRejectRequest struct {
	ops.TaskRequest
	Reason   string   `json:"reason" cli:"text" jsonschema:"what is wrong with the work"`
	Comments []string `json:"comments,omitempty" flag:"comment" value:"PATH:LINE:TEXT" jsonschema:"a comment on a line of the work, as PATH:LINE:TEXT"`
}

// TaskReject returns a task that is done to ready.
var TaskReject = ops.Op[TaskRejectRequest, TaskDoneResult]{Info: ops.Info{
	Name: "task.reject", Effect: ops.Writes, Summary: "Send a task that is done back to be redone",
	Explain: `The task becomes ready. Whoever claims it next is given the reason and the comments with their code, and continues on its branch.
A comment's path starts at the repository's root, and its line is counted in the rejected commit.`,
}, Func: runTaskReject}

func runTaskReject(c *ops.Call, req TaskRejectRequest) (TaskDoneResult, error) {
	return changeStatus(c, req.Task, "reject", func(p *state.Plan, t *plan.Task) (bool, error) {
		commit := t.Progress.Commit
		if err := t.Reject(req.Reason); err != nil {
			return false, err
		}
		comments, err := ReadComments(c, commit, req.Comments)
		if err != nil {
			return false, err
		}
		if err := c.Workspace().PinRejected(c.Ctx, p.ID, commit); err != nil {
			return false, err
		}
		reason := messages.Reason{Kind: messages.Rejection, Text: req.Reason, Commit: commit, Comments: comments}
		return false, messages.KeepReason(c, p, t.ID, reason)
	})
}
