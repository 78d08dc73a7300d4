package tasks

import (
	"cmp"
	"strings"

	"github.com/google/uuid"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskFields are the fields that creating and updating a task share. One that is absent stays as it is; a list that
// is given replaces the old one.
type TaskFields struct {
	Description *string  `json:"description,omitempty" cli:"text" jsonschema:"what to do"`
	Parent      *string  `json:"parent,omitempty" value:"TASK" jsonschema:"the task that this one is part of"`
	DependsOn   []string `json:"depends_on,omitempty" value:"TASK" jsonschema:"a task of the same plan that must be finished first"`
	Accept      []string `json:"accept,omitempty" cli:"text" jsonschema:"an acceptance criterion"`
	Labels      []string `json:"labels,omitempty" flag:"label" jsonschema:"a label"`
	Locks       []string `json:"locks,omitempty" flag:"lock" value:"GLOB" jsonschema:"a glob of paths that the task means to change"`
	Priority    *int     `json:"priority,omitempty" jsonschema:"lower goes first; 100 by default"`
}

// applyFields sets the fields that were given.
func applyFields(c *ops.Call, p *state.Plan, t *plan.Task, f TaskFields) (err error) {
	if f.Description != nil {
		t.Description = *f.Description
	}
	if f.Priority != nil {
		t.Priority = *f.Priority
	}
	if f.Accept != nil {
		t.Acceptance = lists.Unique(f.Accept)
	}
	if f.Labels != nil {
		t.Labels = lists.Unique(f.Labels)
	}
	if f.Locks != nil {
		t.Locks = lists.Unique(f.Locks)
		for _, glob := range t.Locks {
			if !plan.ValidLock(glob) {
				return ops.Refuse(ops.InvalidInput, "lock %q is not a well-formed glob", glob)
			}
		}
	}
	if f.Parent != nil {
		t.Parent, err = link(c, p, t, *f.Parent)
		if err != nil {
			return err
		}
		if parent := p.Node(t.Parent); parent != nil && (parent.Stored == plan.Done || parent.Stored.Closed()) && !t.Progress.Status.Closed() {
			return ops.Refuse(ops.WrongStatus, "%s is %s, so it cannot take an unfinished child", parent.ID, parent.Stored).
				Try(c.Command("task.reopen", ops.TaskRef{Plan: p.ID, Task: parent.ID}.String()))
		}
	}
	if f.DependsOn != nil {
		var ids []string
		for given := range strings.SplitSeq(strings.Join(f.DependsOn, ","), ",") {
			id, err := link(c, p, t, given)
			if err != nil {
				return err
			}
			ids = append(ids, id)
		}
		t.DependsOn = lists.Unique(ids)
	}
	return nil
}

// link resolves the other end of one of t's links. Empty stays empty.
func link(c *ops.Call, p *state.Plan, t *plan.Task, given string) (string, error) {
	if planID, task, qualified := strings.Cut(given, "/"); qualified && planID != p.ID {
		return "", ops.Refuse(ops.InvalidInput, "%s is not in plan %s, and links stay inside a plan", given, p.ID)
	} else if qualified {
		given = task
	}
	if strings.TrimSpace(given) == "" {
		return "", nil
	}
	id := ops.TaskID(given)
	if id != t.ID && p.Node(id) == nil {
		return "", c.NoSuchTask(p.ID, given)
	}
	return id, nil
}

// TaskCreateRequest adds a task.
type TaskCreateRequest struct {
	Title string `json:"title" cli:"text" jsonschema:"what the task is, in a line"`
	ID    string `json:"id,omitempty" jsonschema:"the task's id; random by default"`
	Plan  string `json:"plan,omitempty" jsonschema:"the plan; by default the current worktree's, else the backlog"`
	TaskFields
}

// TaskCreate adds a task to a plan.
var TaskCreate = ops.Op[TaskCreateRequest, ops.TaskSummary]{Info: ops.Info{
	Name: "task.create", Effect: ops.Writes, Summary: "Add a task",
	Explain: `The task goes into --plan, else the current worktree's plan, else the backlog, which needs no validating or starting.
Dependencies stay inside one plan, and a cycle is refused. Flags for lists can be repeated.`,
}, Func: runTaskCreate}

func runTaskCreate(c *ops.Call, req TaskCreateRequest) (res ops.TaskSummary, err error) {
	if strings.TrimSpace(req.Title) == "" {
		return res, ops.Refuse(ops.InvalidInput, "the title is empty")
	}
	if req.ID != "" {
		err = ops.CheckID(req.ID)
	}
	err = cmp.Or(err, c.Identify())
	if err != nil {
		return res, err
	}
	err = c.State.UpdatePlan(c.Ctx, cmp.Or(req.Plan, c.Workspace().CurrentPlan(), plan.BacklogID), func(p *state.Plan) error {
		t := &plan.Task{ID: req.ID, UID: uuid.NewString(), Title: req.Title, Priority: plan.DefaultPriority, Progress: plan.Progress{Status: plan.Ready}}
		for t.ID == "" || req.ID == "" && p.Node(t.ID) != nil {
			t.ID = "t-" + randid.New(6)
		}
		p.Describe(c.Event(t.ID, "create %s", t.ID))
		if err := cmp.Or(p.CanEdit(), applyFields(c, p, t, req.TaskFields)); err != nil {
			return err
		}
		if err := p.Add(t); ops.IsError[*state.ExistsError](err) {
			return ops.Refuse(ops.AlreadyExists, "%v in plan %s: choose another id, or leave --id out", err, p.ID).Try(c.Command("task.list", "--plan", p.ID))
		} else if err != nil {
			return err
		}
		res, err = c.TaskSummary(p, p.Node(t.ID))
		return err
	})
	c.Suggest(c.Command("task.show", res.Ref()))
	return res, err
}
