package ops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/internal/term"
	"lodestar/plan"
)

// The kinds of handoff that a run writes: what a plan is for, what a worker said in the end, and all of those together.
const (
	goalHandoff   = "goal"
	ResultHandoff = "result"
	reportHandoff = "report"
)

// TeamGoalRequest states what a new plan is for. Roles are the specialists that its tasks can ask for.
type TeamGoalRequest struct {
	Plan, Goal string
	Roles      []string
}

// TeamGoal stores an empty draft with its goal, and returns its id. A plan that has this goal already is taken up.
var TeamGoal = teamOp(Writes, func(c *call, req TeamGoalRequest) (id string, err error) {
	const longestTitle = 72
	goal := strings.TrimSpace(req.Goal)
	if goal == "" {
		return "", refuse(InvalidInput, "the goal is empty")
	}
	title, _, _ := strings.Cut(goal, "\n")
	id = cmp.Or(req.Plan, plan.Slug(title, slugLength/2), "plan-"+randid.New(4))
	const specialists = "\n\nSpecialists are at hand. A step asks for one with a line \"**Role:** NAME\", and the names are: "
	body := goal
	if len(req.Roles) > 0 {
		body += specialists + strings.Join(req.Roles, ", ")
	}
	err = c.createPlan(id, term.Truncate(strings.TrimSpace(title), longestTitle), func(p *state.Plan) error {
		p.Describe(c.event("", "create %s", id))
		return p.PutHandoff("", &state.Handoff{Kind: goalHandoff}, body)
	})
	if !is[*state.ExistsError](err) {
		return id, err
	}
	return id, c.state.ViewPlan(id, func(p *state.Plan) error {
		stored, err := latestHandoff(p, "", goalHandoff)
		if stored, _, _ = strings.Cut(stored, specialists); stored != goal && err == nil {
			err = refuse(AlreadyExists, "plan %s already exists, with another goal: name a new plan, as in lodestar run PLAN --goal", id).try(c.cmd("plan.show", id))
		}
		return err
	})
})

// latestHandoff returns the latest body of a kind, or "".
func latestHandoff(p *state.Plan, task, kind string) (string, error) {
	all, err := p.Handoffs(task)
	for _, h := range slices.Backward(all) {
		if h.Kind == kind {
			return p.HandoffBody(task, h)
		}
	}
	return "", err
}

// TeamGather writes the results of a goal's tasks into one handoff on the plan, and returns it. For a plan that did not
// come from a goal it returns "".
var TeamGather = teamOp(Writes, func(c *call, req PlanRequest) (report string, err error) {
	const longestResult = 4000
	err = c.state.UpdatePlan(c.ctx, req.Plan, func(p *state.Plan) error {
		if goal, err := latestHandoff(p, "", goalHandoff); goal == "" {
			return err
		}
		report = "# " + oneLine(p.Title) + "\n"
		for _, n := range p.Nodes() {
			result, err := latestHandoff(p, n.ID, ResultHandoff)
			if err != nil {
				return err
			}
			if share := min(longestResult, MaxTextBytes/2/p.Counts().Total); len(result) > share {
				result = "…" + strings.ToValidUTF8(result[len(result)-share:], "")
			}
			report += fmt.Sprintf("\n## %s: %s (%s)\n", n.ID, oneLine(n.Title), n.Status())
			if result = strings.TrimSpace(result); result != "" {
				report += "\n" + result + "\n"
			}
		}
		if earlier, err := latestHandoff(p, "", reportHandoff); earlier == report || err != nil {
			return err
		}
		p.Describe(c.event("", "gather the results of %s", p.ID))
		return p.PutHandoff("", &state.Handoff{Kind: reportHandoff}, report)
	})
	return report, err
})
