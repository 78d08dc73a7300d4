package team

import (
	"cmp"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/plans"
	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/internal/term"
	"lodestar/plan"
)

// GoalRequest states what a new plan is for. Roles are the specialists that its tasks can ask for.
type GoalRequest struct {
	Plan, Goal string
	Roles      []string
}

// specialists separates a stored goal from the roles that its tasks can ask for.
const specialists = "\n\nSpecialists are at hand. " +
	"A step asks for one with a line \"**Role:** NAME\", and the names are: "

// TeamGoal stores an empty draft with its goal, and returns its id. A plan that has this goal already is taken up.
var TeamGoal = teamOp(ops.Writes, stateGoal)

func stateGoal(c *ops.Call, req GoalRequest) (string, error) {
	const longestTitle = 72
	goal := strings.TrimSpace(req.Goal)
	if goal == "" {
		return "", ops.Refuse(ops.InvalidInput, "the goal is empty")
	}
	title, _, _ := strings.Cut(goal, "\n")
	id := cmp.Or(req.Plan, plan.Slug(title, plans.SlugLength/2), "plan-"+randid.New(4))

	body := goal
	if len(req.Roles) > 0 {
		body += specialists + strings.Join(req.Roles, ", ")
	}
	title = term.Truncate(strings.TrimSpace(title), longestTitle)
	err := plans.CreatePlan(c, id, title, func(p *state.Plan) error {
		p.Describe(c.Event("", "create %s", id))
		return p.PutHandoff("", &state.Handoff{Kind: messages.GoalHandoff}, body)
	})
	if !ops.IsError[*state.ExistsError](err) {
		return id, err
	}
	return id, c.State.ViewPlan(id, func(p *state.Plan) error {
		stored, err := messages.LatestHandoff(p, "", messages.GoalHandoff)
		if err != nil {
			return err
		}
		stored, _, _ = strings.Cut(stored, specialists)
		if stored == goal {
			return nil
		}
		const format = "plan %s already exists, with another goal: name a new plan, as in lodestar run PLAN --goal"
		return ops.Refuse(ops.AlreadyExists, format, id).Try(c.Command("plan.show", id))
	})
}
