package board

import (
	"context"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/ops/review"
)

// details is a task as the page shows it.
type details struct {
	report.TaskDetails
	DescriptionHTML string `json:"description_html,omitempty"`
}

func withHTML(task report.TaskDetails) (details, error) {
	html, err := renderMarkdown(task.Description)
	return details{task, html}, err
}

// change is the diff of a task or a plan, or the reason why there is none to show.
type change struct {
	review.DiffResult
	Unavailable string `json:"unavailable,omitempty"`
}

// readChange returns the diff of a task, or of the plan for the empty task, with a patch of at most limit bytes.
func readChange(ctx context.Context, o *report.Observer, of subject, limit int) change {
	reply := review.Diff.Do(ctx, o.Env(), review.DiffRequest{Of: of.name(), MaxBytes: limit})
	if reply.OK {
		return change{DiffResult: *reply.Data}
	}
	none := review.DiffResult{Plan: of.Plan, TaskID: of.Task}
	none.Files = lists.OrEmpty(none.Files)
	return change{none, reply.Error.Message}
}

// subject names a task, or without one a plan.
type subject struct {
	Plan string `json:"plan"`
	Task string `json:"task"`
}

// name returns the subject as a command takes it.
func (s subject) name() string {
	if s.Task == "" {
		return s.Plan
	}
	return s.asTask().Task
}

// asTask returns the subject for a command that takes only tasks, and so refuses a subject without one.
func (s subject) asTask() ops.TaskRequest {
	return ops.TaskRequest{Task: ops.TaskRef{Plan: s.Plan, Task: s.Task}.String()}
}
