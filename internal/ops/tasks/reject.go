package tasks

import (
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// TaskRejectRequest sends work back.
type TaskRejectRequest struct {
	ops.TaskRequest
	Reason   string   `json:"reason" cli:"text" jsonschema:"what is wrong with the work"`
	Comments []string `json:"comments,omitempty" flag:"comment" value:"PATH:LINE:TEXT" jsonschema:"a comment on a line, as PATH:LINE:TEXT"`
}

// TaskReject returns a task that is done to ready.
var TaskReject = ops.Op[TaskRejectRequest, TaskDoneResult]{Info: ops.Info{
	Name: "task.reject", Effect: ops.Writes, Summary: "Send a task that is done back to be redone",
	Explain: `The task becomes ready, and its ticked items open. Whoever claims it next is given the reason and the comments with their code, and continues on its branch.
A comment's path starts at the repository's root, and its line is counted in the rejected commit.`,
}, Func: runTaskReject}

func runTaskReject(c *ops.Call, req TaskRejectRequest) (TaskDoneResult, error) {
	if strings.TrimSpace(req.Reason) == "" {
		return TaskDoneResult{}, ops.Refuse(ops.InvalidInput, "rejecting a task needs a reason")
	}
	return changeStatus(c, req.Task, "reject", func(p *state.Plan, t *plan.Task) (bool, error) {
		commit := t.Progress.Commit
		if err := t.Reject(req.Reason); err != nil {
			return false, err
		}
		t.Checklist.Reject(p.Now())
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

// IsAsRejected reports whether the work on a task, committed or not, is what a reviewer last sent back.
func IsAsRejected(c *ops.Call, p *state.Plan, t *plan.Task) (bool, error) {
	rejected, err := RejectedTree(c, p, t.ID)
	if rejected == "" || err != nil {
		return false, err
	}
	tip, dir := t.Progress.Commit, ""
	if t.Progress.Branch != "" {
		tip, err = c.Workspace().Tip(t.Progress.Branch)
		if err != nil {
			return false, err
		}
		dir, err = c.Workspace().CheckoutOf(c.Ctx, t.Progress.Branch)
	}
	if tip == "" || err != nil {
		return false, err
	}
	tree, err := c.Workspace().TreeOfWork(c.Ctx, dir, tip)
	return tree == rejected, err
}

// RejectedTree returns the files that a reviewer last sent back, or "" if there are none or this clone lacks them.
func RejectedTree(c *ops.Call, p *state.Plan, task string) (string, error) {
	rejection, err := messages.LastRejection(c, p, task)
	if rejection == nil || err != nil {
		return "", err
	}
	tree, err := c.Workspace().TreeOf(c.Ctx, rejection.Commit)
	if ops.IsError[*workspace.MissingCommitError](err) {
		return "", nil
	}
	return tree, err
}
