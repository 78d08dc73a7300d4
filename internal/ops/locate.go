package ops

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"lodestar/internal/state"
	"lodestar/plan"
)

// taskRef names a task in full.
type taskRef struct{ plan, task string }

func (r taskRef) String() string { return r.plan + "/" + r.task }

// currentBranch returns the branch checked out where the caller is, or "".
func (c *call) currentBranch() string {
	if c.env.Elsewhere || c.state.Git.WorkTree() == "" {
		return ""
	}
	head, _ := c.state.Git.Head() // an unreadable HEAD is on no branch
	return strings.TrimPrefix(head, branchRefs)
}

// currentPlan returns the plan whose worktree the caller is in, or "".
func (c *call) currentPlan() string {
	id := plan.OfBranch(c.currentBranch())
	if plan.CheckID(id) != nil {
		return ""
	}
	if tip, _ := c.state.Tip(state.PlanPrefix + id); tip == "" {
		return ""
	}
	return id
}

// eachPlan views the plans one by one. A plan that cannot be read becomes a warning, so that it does not take the
// others down.
func (c *call) eachPlan(refs []state.PlanRef, fn func(*state.Plan) error) error {
	for _, ref := range refs {
		var err error
		if ref.Tip == "" {
			err = c.state.ViewPlan(ref.ID, fn)
		} else {
			err = c.state.ViewPlanAt(ref.ID, ref.Tip, fn)
		}
		if hasCode(err, CorruptState, NewerFormat) {
			c.warn("left out plan %s: %v (see: lodestar doctor)", ref.ID, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// eachOpenPlan views every plan that is neither merged nor abandoned.
func (c *call) eachOpenPlan(fn func(*state.Plan) error) error {
	refs, _, err := c.state.CurrentPlanRefs()
	if err != nil {
		return err
	}
	return c.eachPlan(refs, func(p *state.Plan) error {
		if p.Life.State.Over() {
			return nil
		}
		return fn(p)
	})
}

// eachInScope views the named plan, else the current worktree's, else every open one.
func (c *call) eachInScope(id string, fn func(*state.Plan) error) error {
	if id = cmp.Or(id, c.currentPlan()); id != "" {
		return c.state.ViewPlan(id, fn)
	}
	return c.eachOpenPlan(fn)
}

// taskID returns the stored form of an id that the caller gave.
func taskID(given string) string {
	return plan.MapID(strings.TrimPrefix(strings.TrimSpace(given), "#"))
}

// locate finds the task that the caller means by "plan/task" or by a bare id.
func (c *call) locate(given string) (taskRef, error) {
	if _, err := c.open(); err != nil {
		return taskRef{}, err
	}
	if len(given) > 2*plan.MaxIDBytes+2 || !strings.Contains(given, "/") && len(given) > plan.MaxIDBytes+1 {
		return taskRef{}, plan.CheckID(given)
	}
	if planID, task, qualified := strings.Cut(given, "/"); qualified {
		return taskRef{planID, taskID(task)}, nil
	}
	id := taskID(given)
	var found []string
	look := func(p *state.Plan) error {
		if p.Node(id) != nil {
			found = append(found, p.ID)
		}
		return nil
	}
	var err error
	if current := c.currentPlan(); current != "" {
		err = c.state.ViewPlan(current, look)
	}
	if len(found) == 0 && err == nil {
		err = c.eachOpenPlan(look)
	}
	if len(found) == 0 && err == nil {
		var all []state.PlanRef
		if all, err = c.state.PlanRefs(); err == nil {
			err = c.eachPlan(all, look)
		}
	}
	switch {
	case err != nil:
		return taskRef{}, err
	case len(found) == 0:
		return taskRef{}, c.noSuchTask("", strings.TrimPrefix(given, "#"))
	case len(found) > 1:
		for i := range found {
			found[i] += "/" + id
		}
		return taskRef{}, refuse(Ambiguous, "several plans have a task %q: name one of %s", id, Few(found)).with(Details{Candidates: found})
	}
	return taskRef{found[0], id}, nil
}

// task returns a task of the plan, or an error that suggests the nearest id.
func (c *call) task(p *state.Plan, id string) (*plan.Task, error) {
	t, err := p.Task(id)
	if is[*state.NotFoundError](err) {
		return nil, c.noSuchTask(p.ID, id)
	}
	return t, err
}

// viewTask calls fn with a task and its plan as they are now.
func (c *call) viewTask(ref taskRef, fn func(*state.Plan, *plan.Task) error) error {
	return c.state.ViewPlan(ref.plan, func(p *state.Plan) error {
		t, err := c.task(p, ref.task)
		if err != nil {
			return err
		}
		return fn(p, t)
	})
}

// updateTask changes one task in one commit, and returns the tasks that this made ready. fn must be safe to repeat.
func (c *call) updateTask(ref taskRef, verb string, fn func(*state.Plan, *plan.Task) error) (unblocked []string, err error) {
	err = c.state.UpdatePlan(c.ctx, ref.plan, func(p *state.Plan) error {
		t, err := c.task(p, ref.task)
		if err != nil {
			return err
		}
		p.Describe(c.event(t.ID, "%s %s", verb, t.ID))
		if err := fn(p, t); err != nil {
			return err
		}
		ready, err := p.Save(t)
		unblocked = nodeIDs(ready)
		return err
	})
	return unblocked, err
}

func nodeIDs(nodes []*plan.Node) []string {
	ids := make([]string, len(nodes))
	for i, n := range nodes {
		ids[i] = n.ID
	}
	return ids
}

func (c *call) noSuchTask(planID, id string) error {
	var known []string
	collect := func(p *state.Plan) error {
		known = append(known, nodeIDs(p.Nodes())...)
		return nil
	}
	if planID == "" {
		_ = c.eachOpenPlan(collect) // the suggestion is a courtesy
		return missing("task", id, known).try(c.cmd("task.list"))
	}
	_ = c.state.ViewPlan(planID, collect)
	return missing("task in plan "+planID+" called", id, known).try(c.cmd("task.list", "--plan", planID))
}

func (c *call) noSuchPlan(id string) error {
	refs, _ := c.state.PlanRefs() // the suggestion is a courtesy
	known := make([]string, len(refs))
	for i, ref := range refs {
		known[i] = ref.ID
	}
	return missing("plan", id, known).try(c.cmd("plan.list"))
}

// missing reports an unknown name, with the nearest known one if that could be what was meant.
func missing(kind, name string, known []string) *Error {
	best, least := "", max(2, len(name)/3)+1
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	if i := slices.IndexFunc(known, func(k string) bool { return len(name) > 1 && strings.HasPrefix(k, name) }); best == "" && i >= 0 {
		best = known[i]
	}
	if best == "" {
		return refuse(NotFound, "no %s %q", kind, name)
	}
	return refuse(NotFound, "no %s %q: the nearest is %q", kind, name, best).with(Details{Candidates: []string{best}})
}

// locateAs looks up the acting agent, if there is one, and a task.
func (c *call) locateAs(given string) (taskRef, error) {
	if err := c.identify(); err != nil {
		return taskRef{}, err
	}
	return c.locate(given)
}
