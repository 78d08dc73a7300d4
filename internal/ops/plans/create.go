package plans

import (
	"cmp"
	"errors"
	"strings"

	"github.com/google/uuid"

	"lodestar/internal/ops"
	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/plan"
)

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
		refusal := ops.Refuse(ops.AlreadyExists,
			"%v: choose another id with --id, or if it is an empty draft, free the id with plan abandon", err)
		return res, refusal.Try(c.Command("plan.show", exists.ID))
	}
	c.Suggest(c.Command("task.create", "--explain"), c.Command("plan.show", id))
	return res, err
}

// CreatePlan stores a new draft, which fill may change first.
func CreatePlan(c *ops.Call, id, title string, fill func(*state.Plan) error) error {
	if err := ops.CheckID(id); err != nil {
		return err
	}
	if err := c.Identify(); err != nil {
		return err
	}
	draft := plan.Plan{ID: id, UID: uuid.NewString(), Title: title, Created: c.State.Now()}
	draft.Life.State = plan.Draft
	return c.State.CreatePlan(c.Ctx, draft, fill)
}
