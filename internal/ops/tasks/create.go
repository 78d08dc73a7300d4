package tasks

import (
	"cmp"
	"strings"

	"github.com/google/uuid"

	"lodestar/internal/ops"
	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskCreateRequest adds a task.
type TaskCreateRequest struct {
	Title string `json:"title" cli:"text" bare:"true" jsonschema:"what the task is, in a line"`
	ID    string `json:"id,omitempty" jsonschema:"the task's id; random by default"`
	Plan  string `json:"plan,omitempty" jsonschema:"the plan; by default the current worktree's, else the backlog"`
	TaskFields
}

// TaskCreate adds a task to a plan.
var TaskCreate = ops.Op[TaskCreateRequest, ops.TaskSummary]{Info: ops.Info{
	Name: "task.create", Effect: ops.Writes, Summary: "Add a task",
	Explain: `The task goes into --plan, else the current worktree's plan, else the backlog, which holds tasks that belong to no plan and needs no validating or starting.
A plan merges only once all its tasks are finished, so file work found on the side with --plan backlog.
Dependencies stay inside one plan, and a cycle is refused. Flags for lists can be repeated.`,
}, Func: runTaskCreate}

func runTaskCreate(c *ops.Call, req TaskCreateRequest) (res ops.TaskSummary, err error) {
	if strings.TrimSpace(req.Title) == "" {
		return res, ops.Refuse(ops.InvalidInput, "the title is empty")
	}
	if req.ID != "" {
		if err := ops.CheckID(req.ID); err != nil {
			return res, err
		}
	}
	if err := c.Identify(); err != nil {
		return res, err
	}
	planID := cmp.Or(req.Plan, c.Workspace().CurrentPlan(), plan.BacklogID)
	var holdsUpMerge bool
	err = c.State.UpdatePlan(c.Ctx, planID, func(p *state.Plan) error {
		holdsUpMerge = !p.IsBacklog() && p.CanWork() == nil
		t := &plan.Task{ID: req.ID, UID: uuid.NewString(), Title: req.Title, Priority: plan.DefaultPriority}
		t.Progress.Status = plan.Ready
		if t.ID == "" {
			t.ID = unusedID(p)
		}
		p.Describe(c.Event(t.ID, "create %s", t.ID))
		if err := applyFields(c, p, t, req.TaskFields); err != nil {
			return err
		}
		err := p.Add(t)
		if ops.IsError[*state.ExistsError](err) {
			return ops.Refuse(ops.AlreadyExists, "%v in plan %s: choose another id, or leave --id out", err, p.ID).
				Try(c.Command("task.list", "--plan", p.ID))
		}
		if err != nil {
			return err
		}
		res, err = c.TaskSummary(p, p.Node(t.ID))
		return err
	})
	if err != nil {
		return res, err
	}
	if holdsUpMerge {
		c.Warn("plan %s cannot merge until %s is finished; if it is work on the side, run: %s", planID, res.ID,
			c.Command("task.move", res.Ref(), "--plan", plan.BacklogID).Cmd)
	}
	c.Suggest(c.Command("task.show", res.Ref()))
	if res.Plan == plan.BacklogID && res.Status == plan.Ready && c.Actor != nil {
		c.Suggest(c.Command("task.claim", c.AsActor(res.Ref(), "--worktree")...))
	}
	return res, nil
}

func unusedID(p *state.Plan) string {
	for {
		id := "t-" + randid.New(6)
		if p.Node(id) == nil {
			return id
		}
	}
}
