package ops

import (
	"cmp"

	"lodestar/internal/state"
	"lodestar/plan"
)

// PlanShowRequest asks for one plan.
type PlanShowRequest struct {
	PlanRequest
	Require string `json:"require,omitempty" value:"STATE" jsonschema:"fail unless the plan has come this far: validated, implementing, complete or merged"`
	Page
}

// PlanShowResult is a plan with a page of its tasks.
type PlanShowResult struct {
	PlanSummary
	File     string `json:"file,omitempty"`
	Target   string `json:"target,omitempty"`
	Base     string `json:"base,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Worktree string `json:"worktree,omitempty"`
	// Commit is the squash, once the plan is merged.
	Commit   string `json:"commit,omitempty"`
	PRURL    string `json:"pr_url,omitempty"`
	CIStatus string `json:"ci_status,omitempty"`
	// Usage is what its workers under lodestar run have cost.
	Usage  Spending      `json:"usage,omitzero"`
	Tasks  []TaskSummary `json:"tasks"`
	Cursor string        `json:"cursor"`
	// Shortfall is that of the tasks on this page.
	Shortfall
}

// PlanShow describes one plan.
var PlanShow = Op[PlanShowRequest, PlanShowResult]{Info{
	Name: "plan.show", Effect: Reads, Summary: "Show a plan's state and tasks",
	Explain: `A plan goes draft, validated, implementing, complete, merged. It is complete when every task is verified or cancelled.`,
}, runPlanShow}

func runPlanShow(c *call, req PlanShowRequest) (res PlanShowResult, err error) {
	required, err := oneOf("require", req.Require, plan.Validated, plan.Implementing, plan.Complete, plan.Merged)
	if err = cmp.Or(err, c.identify()); err != nil {
		return res, err
	}
	err = c.state.ViewPlan(req.Plan, func(p *state.Plan) error {
		if now, left := p.State(), p.Counts().Unfinished(); required != "" && (now == plan.Abandoned || now.Compare(required) < 0) {
			return refuse(PlanIncomplete, "plan %s is %s, not %s, with %s", p.ID, now, required, Count(left, "unfinished task")).
				with(Details{State: now, Remaining: &left}).try(c.cmd("plan.show", p.ID))
		}
		res = PlanShowResult{PlanSummary: planSummary(p), Target: p.Life.Target, Base: p.Life.Base, Commit: p.Life.Commit}
		if pr := p.Life.PullRequest; pr != nil {
			res.PRURL, res.CIStatus = pr.URL, pr.CI
		}
		if res.Usage, err = p.Usage(""); err != nil {
			return err
		}
		if p.Source != nil {
			res.File = p.Source.Path
		}
		if !p.IsBacklog() && p.Require(plan.Implementing, plan.Paused, plan.Merging) == nil {
			res.Branch = p.Branch()
			if res.Worktree, err = c.checkoutOf(res.Branch); err != nil {
				return err
			}
		}
		nodes, cursor, err := cut(c, req.Page, p.Nodes(), func(n *plan.Node) string { return taskKey(p.ID, n) })
		if err != nil {
			return err
		}
		c.suggest(c.nextForPlan(res.PlanSummary)...)
		res.Cursor = cursor
		if res.Shortfall, err = readShortfall(p, nodes); err != nil {
			return err
		}
		res.Tasks, err = c.summaries(p, nodes)
		return err
	})
	return res, err
}

// nextForPlan returns the command that moves a plan on, if there is one.
func (c *call) nextForPlan(p PlanSummary) []Next {
	switch {
	case p.State == plan.Draft && p.Counts.Total > 0 && p.Counts.Broken == 0:
		return []Next{c.cmd("plan.validate", p.ID)}
	case p.State == plan.Validated:
		return []Next{c.cmd("plan.start", p.ID)}
	case p.State == plan.Complete:
		return []Next{c.cmd("merge", p.ID)}
	case p.State == plan.Merging:
		return []Next{c.cmd("merge", p.ID, "--continue")}
	case p.State == plan.Implementing && p.Counts.Ready > 0 && c.actor != nil:
		return []Next{c.cmd("task.claim", c.asActor("--next", "--plan", p.ID)...)}
	case p.State == plan.Implementing && p.Counts.Ready > 0:
		return []Next{c.cmd("task.next", "--plan", p.ID)}
	}
	return nil
}

// PlanListResult is a page of plans.
type PlanListResult struct {
	Plans  []PlanSummary `json:"plans"`
	Total  int           `json:"total"`
	Cursor string        `json:"cursor"`
}

// PlanList lists the plans.
var PlanList = Op[Page, PlanListResult]{Info{
	Name: "plan.list", Effect: Reads, Summary: "List the plans",
	Explain: `Lists every plan by id, with its state and task counts. The backlog is always among them.`,
}, runPlanList}

func runPlanList(c *call, req Page) (res PlanListResult, err error) {
	if _, err := c.open(); err != nil {
		return res, err
	}
	refs, err := c.state.PlanRefs()
	if err != nil {
		return res, err
	}
	res = PlanListResult{Plans: []PlanSummary{}, Total: len(refs)}
	if refs, res.Cursor, err = cut(c, req, refs, func(r state.PlanRef) string { return r.ID }); err != nil {
		return res, err
	}
	err = c.eachPlan(refs, func(p *state.Plan) error {
		res.Plans = append(res.Plans, planSummary(p))
		return nil
	})
	return res, err
}
