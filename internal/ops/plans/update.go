package plans

import (
	"cmp"
	"errors"

	"lodestar/internal/ops"
	"lodestar/internal/state"
)

// PlanUpdateRequest replaces a plan's document.
type PlanUpdateRequest struct {
	ops.PlanRequest
	PlanFile
	Force  bool `json:"force,omitempty" jsonschema:"drop tasks that the file lacks even if they are claimed or finished"`
	DryRun bool `json:"dry_run,omitempty" jsonschema:"show which step each task is and what would change, and store nothing"`
}

// PlanUpdate brings a plan in line with its edited file.
var PlanUpdate = ops.Op[PlanUpdateRequest, Revision]{Info: ops.Info{
	Name: "plan.update", Effect: ops.Destroys, Summary: "Bring a plan in line with its edited file",
	Explain: `Progress follows a step by its {#anchor}, then by its title and content, and the task takes the step's new id. Where that is
uncertain the file is refused. Checklist items are matched by kind and text. Tasks made with "task create" stay.
Once a plan is validated, a file with errors is refused. A claimed or finished task is dropped only with --force.`,
}, Func: RunPlanUpdate}

// errDryRun ends a write that was only tried.
var errDryRun = errors.New("a dry run stores nothing")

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
		if err == nil && req.DryRun {
			return errDryRun
		}
		return err
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return res, err
	}
	res.DryRun = req.DryRun
	reportRevision(c, &res)
	return res, nil
}
