package tasks

import (
	"maps"
	"slices"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

func warnOfRevokedLease(c *ops.Call, t *plan.Task) {
	if held := t.Progress.Lease; held.Live(c.State.Now()) && held.Agent != c.ActorID() {
		c.Warn("%s loses its lease on %s", c.AgentName(held.Agent), t.ID)
	}
}

// TaskReasonRequest changes the status of one task or several, perhaps with a reason.
type TaskReasonRequest struct {
	ops.TaskRequest
	Others []string `json:"others,omitempty" cli:"arg" jsonschema:"more tasks to change in the same way"`
	Reason string   `json:"reason,omitempty" cli:"text" jsonschema:"why the status changes"`
}

// forEachTask runs an operation on each task of a request in turn, once all of them are known to exist. The result is
// the first task's, with the others added.
func forEachTask(
	run func(*ops.Call, TaskReasonRequest) (TaskDoneResult, error),
) func(*ops.Call, TaskReasonRequest) (TaskDoneResult, error) {
	return func(c *ops.Call, req TaskReasonRequest) (res TaskDoneResult, err error) {
		if len(req.Others) == 0 {
			return run(c, req)
		}
		refs, err := locateAll(c, append([]string{req.Task}, req.Others...))
		if err != nil {
			return res, err
		}
		for i, ref := range refs {
			req.Task, c.Next = ref, nil
			one, err := run(c, req)
			if err != nil {
				if i > 0 {
					c.Warn("stopped at %s, and the change to %s stands", ref, phrase.Few(refs[:i]))
				}
				return res, err
			}
			if i == 0 {
				res = one
				continue
			}
			res.Others = append(res.Others, one.TaskStatus)
			stillFree := slices.DeleteFunc(res.Unblocked, func(id string) bool { return id == one.TaskID })
			res.Unblocked = lists.OrEmpty(lists.Unique(append(stillFree, one.Unblocked...)))
		}
		return res, nil
	}
}

// locateAll returns the full names of tasks, each once.
func locateAll(c *ops.Call, given []string) (refs []string, err error) {
	for _, name := range given {
		ref, err := c.LocateAs(name)
		if err != nil {
			return nil, err
		}
		if err := c.ViewTask(ref, func(*state.Plan, *plan.Task) error { return nil }); err != nil {
			return nil, err
		}
		refs = append(refs, ref.String())
	}
	return lists.Unique(refs), nil
}

// statusChange changes a task's status, or reports that there was nothing to do.
type statusChange func(*state.Plan, *plan.Task) (already bool, err error)

// changeStatus applies a change to the task that was given, and words its refusal.
func changeStatus(c *ops.Call, given, verb string, change statusChange) (res TaskDoneResult, err error) {
	ref, err := c.LocateAs(given)
	if err != nil {
		return res, err
	}
	var already bool
	unblocked, err := c.UpdateTask(ref, verb, func(p *state.Plan, t *plan.Task) (err error) {
		if t.Progress.Landing() && t.Progress.AwaitsMerge() {
			const message = "%s is being merged, and its target may hold its work already: finish that first"
			return ops.Refuse(ops.WrongStatus, message, t.ID).Try(c.Command("merge", ref.String()))
		}
		if t.Progress.Landing() {
			const message = "%s is landing, and the plan's branch may hold its work already: finish that first"
			return ops.Refuse(ops.WrongStatus, message, t.ID).Try(c.Command("task.verify", ref.String()))
		}
		if err := p.CanEdit(); err != nil {
			return err
		}
		already, err = change(p, t)
		if ops.IsError[*plan.StatusError](err) {
			return ops.Refuse(ops.WrongStatus, "cannot %s %s: it is %s", verb, t.ID, p.Status(p.Node(t.ID))).
				With(ops.Details{Status: p.Status(p.Node(t.ID))}).Try(c.Command("task.show", ref.String()))
		}
		return err
	})
	if err != nil {
		return res, err
	}
	return DescribeStatus(c, ref, unblocked, already)
}

// TaskCancel closes a task that will not be done.
var TaskCancel = ops.Op[TaskReasonRequest, TaskDoneResult]{Info: ops.Info{
	Name: "task.cancel", Effect: ops.Destroys, Summary: "Cancel a task that will not be done",
	Explain: `Its unfinished children are cancelled with it, any lease ends, and tasks that depend on it may start. "task reopen" undoes it.`,
}, Func: runTaskCancel}

func runTaskCancel(c *ops.Call, req TaskReasonRequest) (TaskDoneResult, error) {
	res, err := forEachTask(cancelOne)(c, req)
	if err != nil {
		return res, err
	}
	byPlan := map[string][]string{res.Plan: {res.TaskID}}
	for _, other := range res.Others {
		byPlan[other.Plan] = append(byPlan[other.Plan], other.TaskID)
	}
	for _, planID := range slices.Sorted(maps.Keys(byPlan)) {
		warnOfCancelledWork(c, planID, byPlan[planID])
	}
	return res, nil
}

func cancelOne(c *ops.Call, req TaskReasonRequest) (TaskDoneResult, error) {
	// A parent closes with its last child, so it is a child's cancelling that frees the parent's dependents.
	var freed []string
	res, err := changeStatus(c, req.Task, "cancel", func(p *state.Plan, t *plan.Task) (bool, error) {
		freed = nil
		switch status := p.Node(t.ID).Status(); status {
		case plan.Cancelled:
			return true, nil
		case plan.Verified:
			return false, &plan.StatusError{Task: t.ID, Status: status}
		}
		becameReady, err := cancelWithChildren(c, p, t, req.Reason)
		if err != nil {
			return false, err
		}
		for _, id := range becameReady {
			if id != t.ID && p.Status(p.Node(id)) == plan.Ready {
				freed = append(freed, id)
			}
		}
		return false, nil
	})
	res.Unblocked = lists.OrEmpty(lists.Unique(append(freed, res.Unblocked...)))
	return res, err
}

// warnOfCancelledWork says how to take off a plan's branch what these tasks, or their descendants, have left there.
func warnOfCancelledWork(c *ops.Call, planID string, ids []string) {
	err := c.State.ViewPlan(planID, func(p *state.Plan) error {
		var family []*plan.Node
		for i := 0; i < len(ids); i++ {
			if n := p.Node(ids[i]); n != nil && !slices.Contains(family, n) {
				family = append(family, n)
				ids = append(ids, n.Children...)
			}
		}
		left, err := c.Workspace().CancelledWork(c.Ctx, p, family)
		if len(left) > 0 {
			c.Warn("the commits of %s are still on %s, and merge refuses them until they are reverted",
				phrase.Few(workspace.TasksOf(left)), p.Branch())
			c.Next = append(c.RevertHints(&p.Plan, left), c.Next...)
		}
		return err
	})
	if err != nil {
		c.Warn("cannot tell whether cancelled tasks have left commits on the branch of %s: %v", planID, err)
	}
}

// cancelWithChildren cancels a task, which the caller saves, and its unfinished descendants. It returns the tasks
// that became ready on the way.
func cancelWithChildren(c *ops.Call, p *state.Plan, t *plan.Task, reason string) (freed []string, err error) {
	warnOfRevokedLease(c, t)
	if err := t.Cancel(reason); err != nil {
		return nil, err
	}
	if err := KeepReason(c, p, t, messages.Cancellation); err != nil {
		return nil, err
	}
	for _, id := range p.Node(t.ID).Children {
		child, err := p.Task(id)
		if err != nil {
			return nil, err
		}
		if p.Node(id).Status().Closed() || child.Progress.Status.Closed() || child.Progress.Landing() {
			continue
		}
		c.PinEndOfClaim(p, child.Progress)
		freedBelow, err := cancelWithChildren(c, p, child, reason)
		if err != nil {
			return nil, err
		}
		ready, err := p.Save(child)
		if err != nil {
			return nil, err
		}
		freed = append(freed, freedBelow...)
		freed = append(freed, ops.NodeIDs(ready)...)
	}
	return freed, nil
}

// TaskReopen makes a task ready again.
var TaskReopen = ops.Op[TaskReasonRequest, TaskDoneResult]{Info: ops.Info{
	Name: "task.reopen", Effect: ops.Writes, Summary: "Make a finished, cancelled or held task ready again",
	Explain: `Tasks that depend on it wait again. Its checklist stays as it is, and its work stays on the plan's branch if it is there already.`,
}, Func: forEachTask(runTaskReopen)}

func runTaskReopen(c *ops.Call, req TaskReasonRequest) (TaskDoneResult, error) {
	return changeStatus(c, req.Task, "reopen", func(p *state.Plan, t *plan.Task) (bool, error) {
		if n := p.Node(t.ID); n.Closure != "" {
			const message = "%s closed with its children: reopen one of them (%s)"
			return false, ops.Refuse(ops.WrongStatus, message, t.ID, phrase.Few(n.Children))
		}
		already := t.Progress.Status == plan.Ready
		return already, Reopen(c, p, t, req.Reason)
	})
}

// DescribeStatus describes a task whose status was changed, and says what comes next.
func DescribeStatus(c *ops.Call, ref ops.TaskRef, unblocked []string, already bool) (res TaskDoneResult, err error) {
	err = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) error {
		res = TaskDoneResult{
			TaskStatus: TaskStatus{TaskID: t.ID, Plan: p.ID, Status: p.Status(p.Node(t.ID)), Already: already},
			Unblocked:  lists.OrEmpty(unblocked),
			Commit:     t.Progress.WorkCommit(),
			Landed:     t.Progress.LandingCommit(),
			Unchanged:  t.Progress.Unchanged(),
		}
		if t.Progress.AwaitsMerge() || t.Progress.Status == plan.Done {
			c.Suggest(nextForFinished(c, p, t))
		} else {
			c.Suggest(plans.NextForPlan(c, ops.SummarizePlan(p))...)
		}
		return nil
	})
	return res, err
}
