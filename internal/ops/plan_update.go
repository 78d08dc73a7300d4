package ops

import (
	"cmp"

	"lodestar/internal/state"
)

// PlanUpdateRequest replaces a plan's document.
type PlanUpdateRequest struct {
	PlanRequest
	PlanFile
	Force bool `json:"force,omitempty" jsonschema:"drop tasks that the file lacks even if they are claimed or finished"`
}

// PlanUpdate brings a plan in line with its edited file.
var PlanUpdate = Op[PlanUpdateRequest, Revision]{Info{
	Name: "plan.update", Effect: Destroys, Summary: "Bring a plan in line with its edited file",
	Explain: `Tasks are matched by id, and checklist items by kind and text; both keep their progress. Tasks made with "task create" stay.
Once a plan is validated, a file with errors is refused. A claimed or finished task is dropped only with --force.`,
}, runPlanUpdate}

func runPlanUpdate(c *call, req PlanUpdateRequest) (res Revision, err error) {
	if err := c.identify(); err != nil {
		return res, err
	}
	err = c.state.ViewPlan(req.Plan, func(p *state.Plan) error {
		if p.IsBacklog() {
			return refuse(InvalidInput, "the backlog has no file of its own: bring files into it with import")
		}
		if p.Source != nil {
			req.Sequential, req.Tag = req.Sequential || p.Source.Sequential, cmp.Or(req.Tag, p.Source.Tag)
		}
		return nil
	})
	if err != nil {
		return res, err
	}
	d, err := c.readDocument(req.PlanFile)
	if err != nil {
		return res, err
	}
	err = c.state.UpdatePlan(c.ctx, req.Plan, func(p *state.Plan) (err error) {
		if d.source.Path == "" && p.Source != nil {
			d.source.Path = p.Source.Path
		}
		p.Describe(c.event("", "update %s", p.ID))
		res, err = c.revisePlan(p, d, req.Force)
		return err
	})
	if err == nil {
		c.reportRevision(&res)
	}
	return res, err
}
