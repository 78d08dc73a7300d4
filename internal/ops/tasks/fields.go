package tasks

import (
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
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

// applyFields sets the fields that were given, unless the plan's tasks are frozen.
func applyFields(c *ops.Call, p *state.Plan, t *plan.Task, f TaskFields) error {
	if err := p.CanEdit(); err != nil {
		return err
	}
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
		if err := setParent(c, p, t, *f.Parent); err != nil {
			return err
		}
	}
	if f.DependsOn != nil {
		var ids []string
		for given := range strings.SplitSeq(strings.Join(f.DependsOn, ","), ",") {
			id, err := resolveLink(c, p, t, given)
			if err != nil {
				return err
			}
			ids = append(ids, id)
		}
		t.DependsOn = lists.Unique(ids)
	}
	return nil
}

func setParent(c *ops.Call, p *state.Plan, t *plan.Task, given string) error {
	id, err := resolveLink(c, p, t, given)
	if err != nil {
		return err
	}
	t.Parent = id
	parent := p.Node(id)
	if parent == nil || t.Progress.Status.Closed() {
		return nil
	}
	if parent.Stored == plan.Done || parent.Stored.Closed() {
		const message = "%s is %s, so it cannot take an unfinished child"
		reopen := c.Command("task.reopen", ops.TaskRef{Plan: p.ID, Task: parent.ID}.String())
		return ops.Refuse(ops.WrongStatus, message, parent.ID, parent.Stored).Try(reopen)
	}
	return nil
}

// resolveLink resolves the other end of one of t's links. Empty stays empty.
func resolveLink(c *ops.Call, p *state.Plan, t *plan.Task, given string) (string, error) {
	if planID, task, qualified := strings.Cut(given, "/"); qualified {
		if planID != p.ID {
			return "", ops.Refuse(ops.InvalidInput, "%s is not in plan %s, and links stay inside a plan", given, p.ID)
		}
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
