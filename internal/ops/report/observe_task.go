package report

import (
	"context"

	"lodestar/internal/flow"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskDetails is all that is known of a task, or of a plan itself, which has only the lists. Each is oldest first.
type TaskDetails struct {
	TaskSnapshot
	Verdicts    []state.Judgement `json:"verdicts"`
	Transitions []flow.Step       `json:"transitions"`
	// Agents has the names of the agents that the verdicts and transitions give by id.
	Agents map[string]string `json:"agents,omitempty"`
	// Blockers and Dependencies describe the tasks in BlockedBy and DependsOn.
	Blockers     []TaskLink `json:"blockers,omitempty"`
	Dependencies []TaskLink `json:"dependencies,omitempty"`
	// Reasons says why the task was held, rejected, reopened or cancelled, each time.
	Reasons []messages.Reason `json:"reasons,omitempty"`
	// OpenQuestion is the id of the one among Questions that waits for an answer.
	Questions    []Question `json:"questions,omitempty"`
	OpenQuestion string     `json:"open_question,omitempty"`
}

// TaskLink is another task of the same plan. One that does not exist has only its id.
type TaskLink struct {
	ID     string      `json:"id"`
	Title  string      `json:"title,omitempty"`
	Status plan.Status `json:"status,omitempty"`
}

func taskLinks(p *state.Plan, ids []string) (links []TaskLink) {
	for _, id := range ids {
		link := TaskLink{ID: id}
		if n := p.Node(id); n != nil {
			link.Title, link.Status = n.Title, p.Status(n)
		}
		links = append(links, link)
	}
	return links
}

// Task describes a task, or for the empty task the plan itself, as it is or as it was at a revision.
func (o *Observer) Task(ctx context.Context, planID, task, revision string) (TaskDetails, error) {
	return observe(ctx, o, func(c *ops.Call) (res TaskDetails, err error) {
		err = viewPlanAt(c, planID, revision, func(p *state.Plan) (err error) {
			res, err = taskDetails(c, p, task, nil)
			return err
		})
		return res, err
	})
}

// taskDetails leaves out the posts that a known state of the task's thread has, if one is given.
func taskDetails(c *ops.Call, p *state.Plan, task string, known *state.Mailbox) (d TaskDetails, err error) {
	const mostVerdicts = 20
	if task != "" {
		err = d.readTask(c, p, task, known)
	} else {
		d.Plan, d.Title = p.ID, p.Title
		d.Thread = []messages.Message{}
		d.Checklist = []ops.Item{}
		d.DependsOn = []string{}
		d.Handoffs, err = allHandoffs(c, p, "")
	}
	if err != nil {
		return d, err
	}
	verdicts, err := p.Judgements(task, mostVerdicts)
	if err != nil {
		return d, err
	}
	steps, err := p.FlowHistory(task, -1)
	if err != nil {
		return d, err
	}
	d.Verdicts = lists.OrEmpty(verdicts)
	d.Transitions = lists.OrEmpty(steps)
	d.Agents = map[string]string{}
	for _, v := range verdicts {
		d.Agents[v.By] = c.AgentName(v.By)
	}
	for _, s := range steps {
		d.Agents[s.By] = c.AgentName(s.By)
	}
	delete(d.Agents, "")
	return d, nil
}

// readTask fills in what a task has and a plan lacks.
func (d *TaskDetails) readTask(c *ops.Call, p *state.Plan, id string, known *state.Mailbox) (err error) {
	d.TaskSnapshot, err = taskSnapshot(c, p, id, known)
	if err != nil {
		return err
	}
	d.Blockers = taskLinks(p, d.BlockedBy)
	d.Dependencies = taskLinks(p, d.DependsOn)
	d.Reasons, err = messages.Reasons(c, p, id)
	if err != nil {
		return err
	}
	d.Questions, err = questionsOf(c, p, id)
	if err != nil {
		return err
	}
	t, err := p.Task(id)
	if err != nil {
		return err
	}
	d.OpenQuestion, err = messages.OpenQuestion(p, t)
	return err
}
