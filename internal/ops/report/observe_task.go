package report

import (
	"context"

	"lodestar/internal/flow"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
)

// TaskDetails is all that is known of a task, or of a plan itself, which has only the lists. Each is oldest first.
type TaskDetails struct {
	TaskSnapshot
	Verdicts    []state.Judgement `json:"verdicts"`
	Transitions []flow.Step       `json:"transitions"`
	// Agents has the names of the agents that the verdicts and transitions give by id.
	Agents map[string]string `json:"agents,omitempty"`
}

// Task describes a task, or for the empty task the plan itself, as it is or as it was at a revision.
func (o *Observer) Task(ctx context.Context, planID, task, revision string) (TaskDetails, error) {
	dossiers, err := o.Tasks(ctx, planID, []string{task}, revision)
	return dossiers[task], err
}

// Tasks is Task for many at once.
func (o *Observer) Tasks(
	ctx context.Context, planID string, ids []string, revision string,
) (map[string]TaskDetails, error) {
	return observe(ctx, o, func(c *ops.Call) (map[string]TaskDetails, error) {
		res := make(map[string]TaskDetails, len(ids))
		err := viewPlanAt(c, planID, revision, func(p *state.Plan) error {
			for _, id := range ids {
				details, err := taskDetails(c, p, id)
				if err != nil {
					return err
				}
				if err := ctx.Err(); err != nil {
					return err
				}
				res[id] = details
			}
			return nil
		})
		return res, err
	})
}

func taskDetails(c *ops.Call, p *state.Plan, task string) (d TaskDetails, err error) {
	const mostVerdicts = 20
	if task != "" {
		d.TaskSnapshot, err = taskSnapshot(c, p, task)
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
