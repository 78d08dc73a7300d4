package team

import (
	"cmp"
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/internal/term"
	"lodestar/plan"
)

// TeamGoalRequest states what a new plan is for. Roles are the specialists that its tasks can ask for.
type TeamGoalRequest struct {
	Plan, Goal string
	Roles      []string
}

// TeamGoal stores an empty draft with its goal, and returns its id. A plan that has this goal already is taken up.
var TeamGoal = teamOp(ops.Writes, func(c *ops.Call, req TeamGoalRequest) (id string, err error) {
	const longestTitle = 72
	goal := strings.TrimSpace(req.Goal)
	if goal == "" {
		return "", ops.Refuse(ops.InvalidInput, "the goal is empty")
	}
	title, _, _ := strings.Cut(goal, "\n")
	id = cmp.Or(req.Plan, plan.Slug(title, plans.SlugLength/2), "plan-"+randid.New(4))
	const specialists = "\n\nSpecialists are at hand. A step asks for one with a line \"**Role:** NAME\", and the names are: "
	body := goal
	if len(req.Roles) > 0 {
		body += specialists + strings.Join(req.Roles, ", ")
	}
	err = plans.CreatePlan(c, id, term.Truncate(strings.TrimSpace(title), longestTitle), func(p *state.Plan) error {
		p.Describe(c.Event("", "create %s", id))
		return p.PutHandoff("", &state.Handoff{Kind: messages.GoalHandoff}, body)
	})
	if !ops.IsError[*state.ExistsError](err) {
		return id, err
	}
	return id, c.State.ViewPlan(id, func(p *state.Plan) error {
		stored, err := messages.LatestHandoff(p, "", messages.GoalHandoff)
		stored, _, _ = strings.Cut(stored, specialists)
		if stored != goal && err == nil {
			err = ops.Refuse(ops.AlreadyExists, "plan %s already exists, with another goal: name a new plan, as in lodestar run PLAN --goal", id).Try(c.Command("plan.show", id))
		}
		return err
	})
})

// TeamGather writes the results of a goal's tasks into one handoff on the plan, and returns it. For a plan that did not
// come from a goal it returns "".
var TeamGather = teamOp(ops.Writes, func(c *ops.Call, req ops.PlanRequest) (report string, err error) {
	const longestResult = 4000
	err = c.State.UpdatePlan(c.Ctx, req.Plan, func(p *state.Plan) error {
		if goal, err := messages.LatestHandoff(p, "", messages.GoalHandoff); goal == "" {
			return err
		}
		report = "# " + phrase.OneLine(p.Title) + "\n"
		for _, n := range p.Nodes() {
			result, err := messages.LatestHandoff(p, n.ID, messages.ResultHandoff)
			if err != nil {
				return err
			}
			if share := min(longestResult, ops.MaxTextBytes/2/p.Counts().Total); len(result) > share {
				result = "…" + strings.ToValidUTF8(result[len(result)-share:], "")
			}
			report += fmt.Sprintf("\n## %s: %s (%s)\n", n.ID, phrase.OneLine(n.Title), n.Status())
			result = strings.TrimSpace(result)
			if result != "" {
				report += "\n" + result + "\n"
			}
		}
		if earlier, err := messages.LatestHandoff(p, "", messages.ReportHandoff); earlier == report || err != nil {
			return err
		}
		p.Describe(c.Event("", "gather the results of %s", p.ID))
		return p.PutHandoff("", &state.Handoff{Kind: messages.ReportHandoff}, report)
	})
	return report, err
})
