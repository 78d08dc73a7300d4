package ops

import (
	"cmp"
	"slices"

	"lodestar/internal/state"
	"lodestar/plan"
)

func (c *call) noteRevoked(t *plan.Task) {
	if held := t.Progress.Lease; held.Live(c.state.Now()) && held.Agent != c.actorID() {
		c.warn("%s loses its lease on %s", c.agentName(held.Agent), t.ID)
	}
}

// TaskReasonRequest changes a task's status, perhaps with a reason.
type TaskReasonRequest struct {
	TaskRequest
	Reason string `json:"reason,omitempty" cli:"text" jsonschema:"why the status changes"`
}

// changeStatus applies a decision about a task's status. change reports that there was nothing to do.
func (c *call) changeStatus(given, verb string, change func(*state.Plan, *plan.Task) (already bool, err error)) (res TaskDoneResult, err error) {
	ref, err := c.locateAs(given)
	if err != nil {
		return res, err
	}
	var already bool
	unblocked, err := c.updateTask(ref, verb, func(p *state.Plan, t *plan.Task) (err error) {
		if t.Progress.Landing() {
			return refuse(WrongStatus, "%s is landing, and the plan's branch may hold its work already: finish that first", t.ID).try(c.cmd("task.verify", ref.String()))
		}
		if err = p.CanEdit(); err == nil {
			already, err = change(p, t)
		}
		if is[*plan.StatusError](err) {
			return refuse(WrongStatus, "cannot %s %s: it is %s", verb, t.ID, p.Status(p.Node(t.ID))).
				with(Details{Status: p.Status(p.Node(t.ID))}).try(c.cmd("task.show", ref.String()))
		}
		return err
	})
	if err != nil {
		return res, err
	}
	return c.finished(ref, unblocked, already)
}

// TaskCancel closes a task that will not be done.
var TaskCancel = Op[TaskReasonRequest, TaskDoneResult]{Info{
	Name: "task.cancel", Effect: Destroys, Summary: "Cancel a task that will not be done",
	Explain: `Its unfinished children are cancelled with it, any lease ends, and tasks that depend on it may start. "task reopen" undoes it.`,
}, runTaskCancel}

func runTaskCancel(c *call, req TaskReasonRequest) (TaskDoneResult, error) {
	// A parent closes with its last child, so it is a child's cancelling that frees the parent's dependents.
	var freed []string
	res, err := c.changeStatus(req.Task, "cancel", func(p *state.Plan, t *plan.Task) (bool, error) {
		freed = nil
		if status := p.Node(t.ID).Status(); status == plan.Cancelled {
			return true, nil
		} else if status == plan.Verified {
			return false, &plan.StatusError{Task: t.ID, Status: status}
		}
		c.noteRevoked(t)
		err := cmp.Or(t.Cancel(req.Reason), c.cancelChildren(p, t, req.Reason, &freed))
		freed = slices.DeleteFunc(freed, func(id string) bool { return id == t.ID || p.Status(p.Node(id)) != plan.Ready })
		return false, err
	})
	res.Unblocked = list(unique(append(freed, res.Unblocked...)))
	return res, err
}

// cancelChildren adds to freed the tasks that became ready on the way.
func (c *call) cancelChildren(p *state.Plan, parent *plan.Task, reason string, freed *[]string) error {
	for _, id := range p.Node(parent.ID).Children {
		t, err := p.Task(id)
		if err != nil {
			return err
		}
		if p.Node(id).Status().Closed() || t.Progress.Status.Closed() || t.Progress.Landing() {
			continue
		}
		c.noteRevoked(t)
		if err := cmp.Or(t.Cancel(reason), c.cancelChildren(p, t, reason, freed)); err != nil {
			return err
		}
		ready, err := p.Save(t)
		if err != nil {
			return err
		}
		*freed = append(*freed, nodeIDs(ready)...)
	}
	return nil
}

// TaskReopen makes a task ready again.
var TaskReopen = Op[TaskReasonRequest, TaskDoneResult]{Info{
	Name: "task.reopen", Effect: Writes, Summary: "Make a finished, cancelled or held task ready again",
	Explain: `Tasks that depend on it wait again. Its checklist stays as it is, and code that has landed stays landed.`,
}, func(c *call, req TaskReasonRequest) (TaskDoneResult, error) {
	return c.changeStatus(req.Task, "reopen", func(p *state.Plan, t *plan.Task) (bool, error) {
		if n := p.Node(t.ID); n.Closure != "" {
			return false, refuse(WrongStatus, "%s closed with its children: reopen one of them (%s)", t.ID, Few(n.Children))
		}
		already := t.Progress.Status == plan.Ready
		t.Reopen(req.Reason)
		return already, nil
	})
}}

// TaskRejectRequest sends work back.
type TaskRejectRequest struct {
	TaskRequest
	Reason string `json:"reason" cli:"text" jsonschema:"what is wrong with the work"`
}

// TaskReject returns a task that is done to ready.
var TaskReject = Op[TaskRejectRequest, TaskDoneResult]{Info{
	Name: "task.reject", Effect: Writes, Summary: "Send a task that is done back to be redone",
	Explain: `The task becomes ready. Whoever claims it next is given the reason, and continues on its branch.`,
}, func(c *call, req TaskRejectRequest) (TaskDoneResult, error) {
	return c.changeStatus(req.Task, "reject", func(_ *state.Plan, t *plan.Task) (bool, error) { return false, t.Reject(req.Reason) })
}}
