package plans

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/google/uuid"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/plan/format"
)

const SlugLength = 48

// PlanCreateRequest starts a plan without a file.
type PlanCreateRequest struct {
	Title string `json:"title" cli:"text" jsonschema:"what the plan is for"`
	ID    string `json:"id,omitempty" jsonschema:"the plan's id; by default made from the title"`
}

// PlanCreate stores an empty draft.
var PlanCreate = ops.Op[PlanCreateRequest, ops.PlanSummary]{Info: ops.Info{
	Name: "plan.create", Effect: ops.Writes, Summary: "Store an empty draft plan",
	Explain: `Add its tasks with "task create --plan ID", then run "plan validate" and "plan start".
For a plan that is written in a file, use "plan add".`,
}, Func: runPlanCreate}

func runPlanCreate(c *ops.Call, req PlanCreateRequest) (res ops.PlanSummary, err error) {
	if strings.TrimSpace(req.Title) == "" {
		return res, ops.Refuse(ops.InvalidInput, "the title is empty")
	}
	id := cmp.Or(req.ID, plan.Slug(req.Title, SlugLength), "plan-"+randid.New(4))
	err = CreatePlan(c, id, req.Title, func(p *state.Plan) error {
		p.Describe(c.Event("", "create %s", id))
		res = ops.SummarizePlan(p)
		return nil
	})
	if exists, ok := errors.AsType[*state.ExistsError](err); ok {
		return res, ops.Refuse(ops.AlreadyExists, "%v: choose another id with --id", err).Try(c.Command("plan.show", exists.ID))
	}
	c.Suggest(c.Command("task.create", "--explain"), c.Command("plan.show", id))
	return res, err
}

func CreatePlan(c *ops.Call, id, title string, fn func(*state.Plan) error) error {
	if err := cmp.Or(ops.CheckID(id), c.Identify()); err != nil {
		return err
	}
	fresh := plan.Plan{ID: id, UID: uuid.NewString(), Title: title, Created: c.State.Now(), Life: plan.Life{State: plan.Draft}}
	return c.State.CreatePlan(c.Ctx, fresh, fn)
}

// PlanAddRequest stores a plan from a file.
type PlanAddRequest struct {
	PlanFile
	ID string `json:"id,omitempty" jsonschema:"the plan's id; by default made from the file's name"`
}

// PlanAdd stores a file as a draft plan.
var PlanAdd = ops.Op[PlanAddRequest, Revision]{Info: ops.Info{
	Name: "plan.add", Effect: ops.Destroys, Summary: "Store a plan's file as a draft",
	Explain: `Reads a Markdown plan whose steps are headings such as "#### Step 2: Title {#step-2}", with "**Depends on:** #step-1"
and checkboxes under **Tasks:**, **Tests:** and **Checkpoint:**. It also reads spec.yaml, beads, spec-kit and Task Master files.
A draft is stored even with errors, which "plan validate" then refuses. Adding the same file again updates the plan.`,
}, Func: runPlanAdd}

func runPlanAdd(c *ops.Call, req PlanAddRequest) (res Revision, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	d, err := ReadDocument(c, req.PlanFile)
	if err != nil {
		return res, err
	}
	id := cmp.Or(req.ID, d.planID())
	err = CreatePlan(c, id, cmp.Or(d.Title, id), func(p *state.Plan) (err error) {
		p.Describe(c.Event("", "add %s with %s", id, phrase.Count(len(d.Tasks), "task")))
		res, err = revisePlan(c, p, d, false)
		res.Created = true
		return err
	})
	if exists, ok := errors.AsType[*state.ExistsError](err); ok && exists.Kind == "plan" {
		err = c.State.UpdatePlan(c.Ctx, exists.ID, func(p *state.Plan) (err error) {
			if p.ID != id || !d.isSourceOf(p) {
				return ops.Refuse(ops.AlreadyExists, "%v, and is %s: choose another id with --id, or replace its document with plan update", exists, p.State()).
					Try(c.Command("plan.show", p.ID))
			}
			p.Describe(c.Event("", "update %s", id))
			res, err = revisePlan(c, p, d, false)
			return err
		})
	}
	if err == nil {
		reportRevision(c, &res)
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
		stem = cmp.Or(plan.Slug(d.Title, SlugLength), stem, "plan")
	}
	if tag := plan.Slug(d.source.Tag, SlugLength); tag != "" && !strings.HasSuffix(stem, tag) {
		stem += "-" + tag
	}
	return stem
}
