package history

import (
	"cmp"
	"slices"

	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// TaskStory is what a task was for, what was said about it, and how it was judged.
type TaskStory struct {
	Title       string      `json:"title,omitempty"`
	Description string      `json:"description,omitempty"`
	Status      plan.Status `json:"status,omitempty"`
	VerifiedBy  string      `json:"verified_by,omitempty"`
	// Thread, Handoffs and Reasons are oldest first. Questions, answers and reviews are among the handoffs.
	Thread   []messages.Message         `json:"thread,omitempty"`
	Handoffs []messages.HandoffWithBody `json:"handoffs,omitempty"`
	Reasons  []messages.Reason          `json:"reasons,omitempty"`
	// Verdict is the judge's latest.
	Verdict *state.Judgement `json:"verdict,omitempty"`
}

// tellOf makes a task the answer. agent is who made the commit, or "" for whoever finished or holds the task.
func (t *tracing) tellOf(p *state.Plan, id, agent string) error {
	task, err := p.Task(id)
	if err != nil {
		return err
	}
	holder := workspace.HolderOf(&task.Progress)
	if agent == state.Handle(holder) {
		agent = "" // a trailer has only the handle, which may not be the name
	}
	t.res.Task, t.res.Agent = id, cmp.Or(agent, t.AgentName(holder))
	story := &t.res.TaskStory
	*story = TaskStory{Title: task.Title, Description: task.Description, Status: p.Status(p.Node(id))}
	if verified := task.Progress.Verified; verified != nil {
		story.VerifiedBy = t.AgentName(verified.By)
	}
	verdicts, err := p.Judgements(id, 1)
	if err != nil {
		return err
	}
	if len(verdicts) > 0 {
		story.Verdict = &verdicts[0]
	}
	t.Suggest(t.Command("task.show", p.ID+"/"+id))
	return t.readDiscussion(p, id)
}

func (t *tracing) readDiscussion(p *state.Plan, task string) error {
	empty, err := t.State.OpenBox(state.Box{Plan: p.ID, Task: task}, "")
	if err != nil {
		return err
	}
	thread := p.Thread(task)
	posts, err := thread.Since(empty)
	if err != nil {
		return err
	}
	for _, id := range posts {
		post, err := thread.Message(id)
		if err != nil {
			return err
		}
		t.res.Thread = append(t.res.Thread, messages.MessageView(t.Call, post))
	}
	handoffs, err := p.Handoffs(task)
	if err != nil {
		return err
	}
	t.res.Handoffs, err = messages.WithBodies(t.Call, p, task, slices.DeleteFunc(handoffs, messages.IsReason))
	if err != nil {
		return err
	}
	t.res.Reasons, err = messages.Reasons(t.Call, p, task)
	return err
}
