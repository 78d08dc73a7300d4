package ops

import (
	"cmp"
	"strings"

	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskRef names a task in full.
type TaskRef struct{ Plan, Task string }

func (r TaskRef) String() string { return r.Plan + "/" + r.Task }

// EachPlan views the plans one by one. A plan that cannot be read becomes a warning, so that it does not take the
// others down.
func (c *Call) EachPlan(refs []state.PlanRef, fn func(*state.Plan) error) error {
	for _, ref := range refs {
		var err error
		if ref.Tip == "" {
			err = c.State.ViewPlan(ref.ID, fn)
		} else {
			err = c.State.ViewPlanAt(ref.ID, ref.Tip, fn)
		}
		if HasCode(err, CorruptState, NewerFormat) {
			c.Warn("left out plan %s: %v (see: lodestar doctor)", ref.ID, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// EachOpenPlan views every plan that is neither merged nor abandoned.
func (c *Call) EachOpenPlan(fn func(*state.Plan) error) error {
	refs, _, err := c.State.CurrentPlanRefs()
	if err != nil {
		return err
	}
	return c.EachPlan(refs, func(p *state.Plan) error {
		if p.Life.State.Over() {
			return nil
		}
		return fn(p)
	})
}

// EachInScope views the named plan, else the current worktree's, else every open one.
func (c *Call) EachInScope(id string, fn func(*state.Plan) error) error {
	id = cmp.Or(id, c.Workspace().CurrentPlan())
	if id != "" {
		return c.State.ViewPlan(id, fn)
	}
	return c.EachOpenPlan(fn)
}

// TaskID returns the stored form of an id that the caller gave.
func TaskID(given string) string {
	return plan.MapID(strings.TrimPrefix(strings.TrimSpace(given), "#"))
}

// Locate finds the task that the caller means by "plan/task" or by a bare id.
func (c *Call) Locate(given string) (TaskRef, error) {
	if _, err := c.Open(); err != nil {
		return TaskRef{}, err
	}
	if len(given) > 2*plan.MaxIDBytes+2 || !strings.Contains(given, "/") && len(given) > plan.MaxIDBytes+1 {
		return TaskRef{}, plan.CheckID(given)
	}
	if planID, task, qualified := strings.Cut(given, "/"); qualified {
		return TaskRef{planID, TaskID(task)}, nil
	}
	id := TaskID(given)
	found, err := c.plansWithTask(id)
	switch {
	case err != nil:
		return TaskRef{}, err
	case len(found) == 0:
		return TaskRef{}, c.NoSuchTask("", strings.TrimPrefix(given, "#"))
	case len(found) > 1:
		for i := range found {
			found[i] += "/" + id
		}
		return TaskRef{}, Refuse(Ambiguous, "several plans have a task %q: name one of %s", id, phrase.Few(found)).
			With(Details{Candidates: found})
	}
	return TaskRef{found[0], id}, nil
}

// plansWithTask returns the plans that have a task with this id: the current worktree's if it does, else the open
// ones that do, else all that do.
func (c *Call) plansWithTask(id string) ([]string, error) {
	var found []string
	look := func(p *state.Plan) error {
		if p.Node(id) != nil {
			found = append(found, p.ID)
		}
		return nil
	}
	if current := c.Workspace().CurrentPlan(); current != "" {
		if err := c.State.ViewPlan(current, look); err != nil || len(found) > 0 {
			return found, err
		}
	}
	if err := c.EachOpenPlan(look); err != nil || len(found) > 0 {
		return found, err
	}
	all, err := c.State.PlanRefs()
	if err != nil {
		return nil, err
	}
	err = c.EachPlan(all, look)
	return found, err
}

// TaskIn returns a task of the plan, or an error that suggests the nearest id.
func (c *Call) TaskIn(p *state.Plan, id string) (*plan.Task, error) {
	t, err := p.Task(id)
	if IsError[*state.NotFoundError](err) {
		return nil, c.NoSuchTask(p.ID, id)
	}
	return t, err
}

// ViewTask calls fn with a task and its plan as they are now.
func (c *Call) ViewTask(ref TaskRef, fn func(*state.Plan, *plan.Task) error) error {
	return c.State.ViewPlan(ref.Plan, func(p *state.Plan) error {
		t, err := c.TaskIn(p, ref.Task)
		if err != nil {
			return err
		}
		return fn(p, t)
	})
}

// UpdateTask changes one task in one commit, and returns the tasks that this made ready. fn must be safe to repeat.
func (c *Call) UpdateTask(ref TaskRef, verb string, fn func(*state.Plan, *plan.Task) error) ([]string, error) {
	var unblocked []string
	work := courier{Call: c}
	err := c.State.UpdatePlan(c.Ctx, ref.Plan, func(p *state.Plan) error {
		t, err := c.TaskIn(p, ref.Task)
		if err != nil {
			return err
		}
		p.Describe(c.Event(t.ID, "%s %s", verb, t.ID))
		before := t.Progress
		if err := work.change(p, t, fn); err != nil {
			return err
		}
		if t.Progress.Lease == nil && t.Progress.Done == nil {
			c.PinEndOfClaim(p, before)
		}
		ready, err := p.Save(t)
		unblocked = NodeIDs(ready)
		return err
	})
	return unblocked, err
}

// NodeIDs returns the ids of tasks.
func NodeIDs(nodes []*plan.Node) []string {
	ids := make([]string, len(nodes))
	for i, n := range nodes {
		ids[i] = n.ID
	}
	return ids
}

// LocateAs looks up the acting agent, if there is one, and a task.
func (c *Call) LocateAs(given string) (TaskRef, error) {
	if err := c.Identify(); err != nil {
		return TaskRef{}, err
	}
	return c.Locate(given)
}
