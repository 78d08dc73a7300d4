package plans

import (
	"lodestar/internal/ops"
	"lodestar/internal/state"
)

// PlanListResult is a page of plans.
type PlanListResult struct {
	Plans  []ops.PlanSummary `json:"plans"`
	Total  int               `json:"total"`
	Cursor string            `json:"cursor"`
}

// PlanList lists the plans.
var PlanList = ops.Op[ops.Page, PlanListResult]{Info: ops.Info{
	Name: "plan.list", Effect: ops.Reads, Summary: "List the plans",
	Explain: `Lists every plan by id, with its state and task counts. The backlog is always among them.`,
}, Func: runPlanList}

func runPlanList(c *ops.Call, req ops.Page) (res PlanListResult, err error) {
	if _, err := c.Open(); err != nil {
		return res, err
	}
	refs, err := c.State.PlanRefs()
	if err != nil {
		return res, err
	}
	res = PlanListResult{Plans: []ops.PlanSummary{}, Total: len(refs)}
	refs, res.Cursor, err = ops.CutPage(c, req, refs, func(r state.PlanRef) string { return r.ID })
	if err != nil {
		return res, err
	}
	err = c.EachPlan(refs, func(p *state.Plan) error {
		res.Plans = append(res.Plans, ops.SummarizePlan(p))
		return nil
	})
	if err != nil {
		return res, err
	}
	summaries := make([]*ops.PlanSummary, len(res.Plans))
	for i := range res.Plans {
		summaries[i] = &res.Plans[i]
	}
	err = c.ConfirmMerged(summaries...)
	return res, err
}
