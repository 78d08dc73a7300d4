package team

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TeamGather writes the results of a goal's tasks into one handoff on the plan, and returns it. For a plan that did not
// come from a goal it returns "".
var TeamGather = teamOp(ops.Writes, gather)

func gather(c *ops.Call, req ops.PlanRequest) (string, error) {
	var report string
	err := c.State.UpdatePlan(c.Ctx, req.Plan, func(p *state.Plan) error {
		goal, err := messages.LatestHandoff(p, "", messages.GoalHandoff)
		if err != nil || goal == "" {
			return err
		}
		report, err = resultsOf(p)
		if err != nil {
			return err
		}
		earlier, err := messages.LatestHandoff(p, "", messages.ReportHandoff)
		if err != nil || earlier == report {
			return err
		}
		p.Describe(c.Event("", "gather the results of %s", p.ID))
		return p.PutHandoff("", &state.Handoff{Kind: messages.ReportHandoff}, report)
	})
	return report, err
}

// resultsOf returns a Markdown page with the end of each task's result.
func resultsOf(p *state.Plan) (string, error) {
	const longestResult = 4000
	var page strings.Builder
	fmt.Fprintf(&page, "# %s\n", phrase.OneLine(p.Title))
	for _, n := range p.Nodes() {
		result, err := messages.LatestHandoff(p, n.ID, messages.ResultHandoff)
		if err != nil {
			return "", err
		}
		share := min(longestResult, ops.MaxTextBytes/2/p.Counts().Total)
		if len(result) > share {
			result = "…" + strings.ToValidUTF8(result[len(result)-share:], "")
		}
		fmt.Fprintf(&page, "\n## %s: %s (%s)\n", n.ID, phrase.OneLine(n.Title), n.Status())
		result = strings.TrimSpace(result)
		if result != "" {
			fmt.Fprintf(&page, "\n%s\n", result)
		}
	}
	return page.String(), nil
}

// ShortfallRequest names a plan. Of the backlog, only Tasks count.
type ShortfallRequest struct {
	Plan  string
	Tasks []string
}

// TeamShortfall says what a plan's finished tasks have left undone.
var TeamShortfall = teamOp(ops.Reads, readShortfall)

func readShortfall(c *ops.Call, req ShortfallRequest) (plans.Shortfall, error) {
	var shortfall plans.Shortfall
	err := c.State.ViewPlan(req.Plan, func(p *state.Plan) (err error) {
		nodes := p.Nodes()
		if p.IsBacklog() {
			nodes = slices.DeleteFunc(nodes, func(n *plan.Node) bool { return !slices.Contains(req.Tasks, n.ID) })
		}
		shortfall, err = plans.ReadShortfall(p, nodes)
		return err
	})
	return shortfall, err
}
