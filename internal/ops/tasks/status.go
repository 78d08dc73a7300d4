package tasks

import (
	"cmp"
	"slices"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

func warnOfRevokedLease(c *ops.Call, t *plan.Task) {
	if held := t.Progress.Lease; held.Live(c.State.Now()) && held.Agent != c.ActorID() {
		c.Warn("%s loses its lease on %s", c.AgentName(held.Agent), t.ID)
	}
}

// TaskReasonRequest changes a task's status, perhaps with a reason.
type TaskReasonRequest struct {
	ops.TaskRequest
	Reason string `json:"reason,omitempty" cli:"text" jsonschema:"why the status changes"`
}

// changeStatus applies a decision about a task's status. change reports that there was nothing to do.
func changeStatus(c *ops.Call, given, verb string, change func(*state.Plan, *plan.Task) (already bool, err error)) (res TaskDoneResult, err error) {
	ref, err := c.LocateAs(given)
	if err != nil {
		return res, err
	}
	var already bool
	unblocked, err := c.UpdateTask(ref, verb, func(p *state.Plan, t *plan.Task) (err error) {
		if t.Progress.Landing() {
			return ops.Refuse(ops.WrongStatus, "%s is landing, and the plan's branch may hold its work already: finish that first", t.ID).Try(c.Command("task.verify", ref.String()))
		}
		err = p.CanEdit()
		if err == nil {
			already, err = change(p, t)
		}
		if ops.IsError[*plan.StatusError](err) {
			return ops.Refuse(ops.WrongStatus, "cannot %s %s: it is %s", verb, t.ID, p.Status(p.Node(t.ID))).
				With(ops.Details{Status: p.Status(p.Node(t.ID))}).Try(c.Command("task.show", ref.String()))
		}
		return err
	})
	if err != nil {
		return res, err
	}
	return describeStatus(c, ref, unblocked, already)
}

// TaskCancel closes a task that will not be done.
var TaskCancel = ops.Op[TaskReasonRequest, TaskDoneResult]{Info: ops.Info{
	Name: "task.cancel", Effect: ops.Destroys, Summary: "Cancel a task that will not be done",
	Explain: `Its unfinished children are cancelled with it, any lease ends, and tasks that depend on it may start. "task reopen" undoes it.`,
}, Func: runTaskCancel}

func runTaskCancel(c *ops.Call, req TaskReasonRequest) (TaskDoneResult, error) {
	// A parent closes with its last child, so it is a child's cancelling that frees the parent's dependents.
	var freed []string
	res, err := changeStatus(c, req.Task, "cancel", func(p *state.Plan, t *plan.Task) (bool, error) {
		freed = nil
		if status := p.Node(t.ID).Status(); status == plan.Cancelled {
			return true, nil
		} else if status == plan.Verified {
			return false, &plan.StatusError{Task: t.ID, Status: status}
		}
		warnOfRevokedLease(c, t)
		err := cmp.Or(t.Cancel(req.Reason), cancelChildren(c, p, t, req.Reason, &freed))
		freed = slices.DeleteFunc(freed, func(id string) bool { return id == t.ID || p.Status(p.Node(id)) != plan.Ready })
		return false, err
	})
	res.Unblocked = lists.OrEmpty(lists.Unique(append(freed, res.Unblocked...)))
	return res, err
}

// cancelChildren adds to freed the tasks that became ready on the way.
func cancelChildren(c *ops.Call, p *state.Plan, parent *plan.Task, reason string, freed *[]string) error {
	for _, id := range p.Node(parent.ID).Children {
		t, err := p.Task(id)
		if err != nil {
			return err
		}
		if p.Node(id).Status().Closed() || t.Progress.Status.Closed() || t.Progress.Landing() {
			continue
		}
		warnOfRevokedLease(c, t)
		if err := cmp.Or(t.Cancel(reason), cancelChildren(c, p, t, reason, freed)); err != nil {
			return err
		}
		ready, err := p.Save(t)
		if err != nil {
			return err
		}
		*freed = append(*freed, ops.NodeIDs(ready)...)
	}
	return nil
}

// TaskReopen makes a task ready again.
var TaskReopen = ops.Op[TaskReasonRequest, TaskDoneResult]{Info: ops.Info{
	Name: "task.reopen", Effect: ops.Writes, Summary: "Make a finished, cancelled or held task ready again",
	Explain: `Tasks that depend on it wait again. Its checklist stays as it is, and code that has landed stays landed.`,
}, Func: func(c *ops.Call, req TaskReasonRequest) (TaskDoneResult, error) {
	return changeStatus(c, req.Task, "reopen", func(p *state.Plan, t *plan.Task) (bool, error) {
		if n := p.Node(t.ID); n.Closure != "" {
			return false, ops.Refuse(ops.WrongStatus, "%s closed with its children: reopen one of them (%s)", t.ID, phrase.Few(n.Children))
		}
		already := t.Progress.Status == plan.Ready
		t.Reopen(req.Reason)
		return already, nil
	})
}}

// TaskRejectRequest sends work back.
type TaskRejectRequest struct {
	ops.TaskRequest
	Reason string `json:"reason" cli:"text" jsonschema:"what is wrong with the work"`
}

// TaskReject returns a task that is done to ready.
var TaskReject = ops.Op[TaskRejectRequest, TaskDoneResult]{Info: ops.Info{
	Name: "task.reject", Effect: ops.Writes, Summary: "Send a task that is done back to be redone",
	Explain: `The task becomes ready. Whoever claims it next is given the reason, and continues on its branch.`,
}, Func: func(c *ops.Call, req TaskRejectRequest) (TaskDoneResult, error) {
	return changeStatus(c, req.Task, "reject", func(_ *state.Plan, t *plan.Task) (bool, error) { return false, t.Reject(req.Reason) })
}}

// describeStatus describes a task whose status was changed, and says what comes next.
func describeStatus(c *ops.Call, ref ops.TaskRef, unblocked []string, already bool) (res TaskDoneResult, err error) {
	err = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) error {
		res = TaskDoneResult{
			TaskStatus: TaskStatus{TaskID: t.ID, Plan: p.ID, Status: p.Status(p.Node(t.ID)), Already: already},
			Unblocked:  lists.OrEmpty(unblocked),
			Commit:     t.Progress.WorkCommit(),
			Landed:     t.Progress.LandingCommit(),
			Unchanged:  t.Progress.Unchanged,
		}
		if t.Progress.Status == plan.Done {
			c.Suggest(c.Command("task.verify", ref.String()))
		} else {
			c.Suggest(plans.NextForPlan(c, ops.SummarizePlan(p))...)
		}
		return nil
	})
	return res, err
}
