package ops

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/google/uuid"

	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/plan/format"
)

const slugLength = 48

// PlanCreateRequest starts a plan without a file.
type PlanCreateRequest struct {
	Title string `json:"title" cli:"text" jsonschema:"what the plan is for"`
	ID    string `json:"id,omitempty" jsonschema:"the plan's id; by default made from the title"`
}

// PlanCreate stores an empty draft.
var PlanCreate = Op[PlanCreateRequest, PlanSummary]{Info{
	Name: "plan.create", Effect: Writes, Summary: "Store an empty draft plan",
	Explain: `Add its tasks with "task create --plan ID", then run "plan validate" and "plan start".
For a plan that is written in a file, use "plan add".`,
}, runPlanCreate}

func runPlanCreate(c *call, req PlanCreateRequest) (res PlanSummary, err error) {
	if strings.TrimSpace(req.Title) == "" {
		return res, refuse(InvalidInput, "the title is empty")
	}
	id := cmp.Or(req.ID, plan.Slug(req.Title, slugLength), "plan-"+randid.New(4))
	err = c.createPlan(id, req.Title, func(p *state.Plan) error {
		p.Describe(c.event("", "create %s", id))
		res = planSummary(p)
		return nil
	})
	if exists, ok := errors.AsType[*state.ExistsError](err); ok {
		return res, refuse(AlreadyExists, "%v: choose another id with --id", err).try(c.cmd("plan.show", exists.ID))
	}
	c.suggest(c.cmd("task.create", "--explain"), c.cmd("plan.show", id))
	return res, err
}

func (c *call) createPlan(id, title string, fn func(*state.Plan) error) error {
	if err := cmp.Or(checkID(id), c.identify()); err != nil {
		return err
	}
	fresh := plan.Plan{ID: id, UID: uuid.NewString(), Title: title, Created: c.state.Now(), Life: plan.Life{State: plan.Draft}}
	return c.state.CreatePlan(c.ctx, fresh, fn)
}

// PlanAddRequest stores a plan from a file.
type PlanAddRequest struct {
	PlanFile
	ID string `json:"id,omitempty" jsonschema:"the plan's id; by default made from the file's name"`
}

// PlanAdd stores a file as a draft plan.
var PlanAdd = Op[PlanAddRequest, Revision]{Info{
	Name: "plan.add", Effect: Destroys, Summary: "Store a plan's file as a draft",
	Explain: `Reads a Markdown plan whose steps are headings such as "#### Step 2: Title {#step-2}", with "**Depends on:** #step-1"
and checkboxes under **Tasks:**, **Tests:** and **Checkpoint:**. It also reads spec.yaml, beads, spec-kit and Task Master files.
A draft is stored even with errors, which "plan validate" then refuses. Adding the same file again updates the plan.`,
}, runPlanAdd}

func runPlanAdd(c *call, req PlanAddRequest) (res Revision, err error) {
	if err := c.identify(); err != nil {
		return res, err
	}
	d, err := c.readDocument(req.PlanFile)
	if err != nil {
		return res, err
	}
	id := cmp.Or(req.ID, d.planID())
	err = c.createPlan(id, cmp.Or(d.Title, id), func(p *state.Plan) (err error) {
		p.Describe(c.event("", "add %s with %s", id, Count(len(d.Tasks), "task")))
		res, err = c.revisePlan(p, d, false)
		res.Created = true
		return err
	})
	if exists, ok := errors.AsType[*state.ExistsError](err); ok && exists.Kind == "plan" {
		err = c.state.UpdatePlan(c.ctx, exists.ID, func(p *state.Plan) (err error) {
			if p.ID != id || !d.isSourceOf(p) {
				return refuse(AlreadyExists, "%v, and is %s: choose another id with --id, or replace its document with plan update", exists, p.State()).
					try(c.cmd("plan.show", p.ID))
			}
			p.Describe(c.event("", "update %s", id))
			res, err = c.revisePlan(p, d, false)
			return err
		})
	}
	if err == nil {
		c.reportRevision(&res)
	}
	return res, err
}

// isSourceOf reports whether d is the file that an open plan came from.
func (d *document) isSourceOf(p *state.Plan) bool {
	if p.Source == nil || p.CanEdit() != nil || p.Source.Format != d.source.Format || p.Source.Tag != d.source.Tag {
		return false
	}
	stored, err := p.Document()
	return err == nil && (slices.Equal(stored, d.data) || d.source.Path != "" && p.Source.Path == d.source.Path)
}

// planID makes an id from the file's name or, where that says nothing, from its title.
func (d *document) planID() string {
	stem := strings.TrimSuffix(path.Base(d.source.Path), path.Ext(d.source.Path))
	stem = plan.Slug(strings.TrimPrefix(stem, string(format.Tugplan)+"-"), plan.MaxIDBytes/2)
	if stem == "" || slices.Contains([]string{"tasks", "spec", "issues", plan.BacklogID}, stem) {
		stem = cmp.Or(plan.Slug(d.Title, slugLength), stem, "plan")
	}
	if tag := plan.Slug(d.source.Tag, slugLength); tag != "" && !strings.HasSuffix(stem, tag) {
		stem += "-" + tag
	}
	return stem
}
