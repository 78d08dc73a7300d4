package plans

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/state"
)

// PlanUpdateRequest replaces a plan's document.
type PlanUpdateRequest struct {
	ops.PlanRequest
	PlanFile
	Force bool `json:"force,omitempty" jsonschema:"drop tasks that the file lacks even if they are claimed or finished"`
}

// PlanUpdate brings a plan in line with its edited file.
var PlanUpdate = ops.Op[PlanUpdateRequest, Revision]{Info: ops.Info{
	Name: "plan.update", Effect: ops.Destroys, Summary: "Bring a plan in line with its edited file",
	Explain: `Tasks are matched by id, and checklist items by kind and text; both keep their progress. Tasks made with "task create" stay.
Once a plan is validated, a file with errors is refused. A claimed or finished task is dropped only with --force.`,
}, Func: RunPlanUpdate}

// RunPlanUpdate runs PlanUpdate within another operation's call.
func RunPlanUpdate(c *ops.Call, req PlanUpdateRequest) (res Revision, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	err = c.State.ViewPlan(req.Plan, func(p *state.Plan) error {
		if p.IsBacklog() {
			return ops.Refuse(ops.InvalidInput, "the backlog has no file of its own: bring files into it with import")
		}
		if p.Source != nil {
			req.Sequential = req.Sequential || p.Source.Sequential
			req.Tag = cmp.Or(req.Tag, p.Source.Tag)
			req.Unit = cmp.Or(req.Unit, p.Source.Unit)
		}
		return nil
	})
	if err != nil {
		return res, err
	}
	d, err := ReadDocument(c, req.PlanFile)
	if err != nil {
		return res, err
	}
	err = c.State.UpdatePlan(c.Ctx, req.Plan, func(p *state.Plan) (err error) {
		if d.source.Path == "" && p.Source != nil {
			d.source.Path = p.Source.Path
		}
		p.Describe(c.Event("", "update %s", p.ID))
		res, err = revisePlan(c, p, d, req.Force)
		return err
	})
	if err != nil {
		return res, err
	}
	reportRevision(c, &res)
	return res, nil
}
