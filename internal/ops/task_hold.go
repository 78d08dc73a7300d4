package ops

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/plan"
)

// HolderRequest names a task that the caller holds.
type HolderRequest struct {
	TaskRequest
	Lease string `json:"lease,omitempty" jsonschema:"the lease_id from the claim; by default $LODESTAR_LEASE"`
}

// holder is someone who writes to a task under a lease.
type holder struct {
	*call
	ref          taskRef
	agent, lease string
}

// asHolder finds the task and the writer. A lease id alone is enough to say who that is.
func (c *call) asHolder(req HolderRequest) (*holder, error) {
	h := &holder{call: c, lease: cmp.Or(req.Lease, c.env.Lease)}
	var err error
	if h.ref, err = c.locateAs(req.Task); err != nil {
		return nil, err
	}
	if h.lease == "" {
		err = c.requireActor()
	}
	if h.lease == "" || c.env.Agent != "" {
		h.agent = c.actorID()
	}
	return h, err
}

// fence refuses a writer that does not hold t.
func (h *holder) fence(p *state.Plan, t *plan.Task) error {
	err := t.Progress.Fence(h.agent, h.lease)
	if err == nil {
		if owner := t.Progress.Lease.Agent; owner != h.actorID() {
			h.actor, err = h.state.Agent(owner)
			if is[*state.NotFoundError](err) { // the agent's ref has not been fetched with the plan's
				h.actor, err = nil, nil
			}
		}
		return cmp.Or(err, p.CanWork())
	}
	now, details := "it is "+string(p.Status(p.Node(t.ID))), Details{Status: p.Status(p.Node(t.ID))}
	if live := p.LiveLease(t.ID); live != nil {
		details.Holder, details.HolderID, details.ExpiresAt = h.agentName(live.Agent), live.Agent, live.Expires
		now = details.Holder + " holds it"
	}
	next := h.cmd("task.show", h.ref.String())
	if details.Status == plan.Ready && h.actor != nil && p.CanClaim() == nil {
		next = h.cmd("task.claim", h.asActor(h.ref.String())...)
	}
	switch {
	case errors.Is(err, lease.ErrNeedsID):
		err = refuse(LeaseLost, "this agent lost an earlier lease on %s, so it has to name the one it holds, with --lease", t.ID)
	case errors.Is(err, lease.ErrLost):
		err = refuse(LeaseLost, "this lease on %s has ended or was replaced: %s", t.ID, now)
	default:
		err = refuse(NotHolder, "%s does not hold %s: %s", h.agentName(h.agent), t.ID, now)
	}
	return Classify(err).with(details).try(next)
}

// write makes a holder's change, which also extends the lease. fn must be safe to repeat.
func (h *holder) write(verb string, fn func(*state.Plan, *plan.Task) error) (unblocked []string, err error) {
	attempt := func(extend bool) ([]string, error) {
		return h.updateTask(h.ref, verb, func(p *state.Plan, t *plan.Task) error {
			if err := h.fence(p, t); err != nil {
				return err
			}
			if p.Describe(h.event(t.ID, "%s %s", verb, t.ID)); extend {
				h.extend(p, t)
			}
			return fn(p, t)
		})
	}
	if unblocked, err = attempt(true); hasCode(err, RemoteUnavailable) && verb != "renew" {
		h.warn("the lease was not extended: %v", err)
		return attempt(false)
	}
	return unblocked, err
}

// extend extends a lease on the occasion of another write. In shared mode that takes a push, so it waits until the
// lease is half spent.
func (c *call) extend(p *state.Plan, t *plan.Task) {
	if held := t.Progress.Lease; !c.state.Shared() || held.HalfSpent(p.Now()) {
		held.Extend(p.Now())
	}
}

// TaskRenewRequest extends a lease.
type TaskRenewRequest struct {
	HolderRequest
	TTL string `json:"ttl,omitempty" value:"DURATION" jsonschema:"a new length for the lease, such as 1h"`
}

// TaskRenewResult is the extended lease.
type TaskRenewResult struct {
	TaskID    string    `json:"task_id"`
	Plan      string    `json:"plan"`
	LeaseID   string    `json:"lease_id"`
	ExpiresAt time.Time `json:"expires_at"`
}

// TaskRenew extends a lease.
var TaskRenew = Op[TaskRenewRequest, TaskRenewResult]{Info{
	Name: "task.renew", Effect: Writes, Summary: "Extend a lease",
	Explain: `Any write by the holder extends the lease, so this is for long stretches without one.
A lease that ran out can be renewed if nobody has taken the task. On lease_lost, stop working on it.`,
}, runTaskRenew}

func runTaskRenew(c *call, req TaskRenewRequest) (res TaskRenewResult, err error) {
	ttl, err := leaseLength(req.TTL)
	if err != nil {
		return res, err
	}
	h, err := c.asHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	_, err = h.write("renew", func(p *state.Plan, t *plan.Task) error {
		held := t.Progress.Lease
		if held.Extend(p.Now()); ttl > 0 {
			held.Resize(p.Now(), ttl)
		}
		res = TaskRenewResult{t.ID, p.ID, held.ID, held.Expires}
		return nil
	})
	return res, err
}

// TaskReleaseRequest gives a task up.
type TaskReleaseRequest struct {
	HolderRequest
	Force bool `json:"force,omitempty" jsonschema:"take the lease away from whoever holds it"`
}

// TaskStatus is a task's status after a change.
type TaskStatus struct {
	TaskID string      `json:"task_id"`
	Plan   string      `json:"plan"`
	Status plan.Status `json:"status"`
	// Already is true if there was nothing to change.
	Already bool `json:"already,omitempty"`
}

// TaskRelease ends a lease without finishing the task.
var TaskRelease = Op[TaskReleaseRequest, TaskStatus]{Info{
	Name: "task.release", Effect: Destroys, Summary: "Give a task up",
	Explain: `The task becomes ready for others, with its checklist, savepoint and branch as they are.
--force takes the lease from another agent, whose next write then fails with lease_lost.`,
}, runTaskRelease}

func runTaskRelease(c *call, req TaskReleaseRequest) (res TaskStatus, err error) {
	h := &holder{call: c}
	if req.Force {
		// Without this, a lease that another clone granted would look as if there were nothing to release.
		if err = c.catchUp(); err == nil {
			h.ref, err = c.locateAs(req.Task)
		}
	} else {
		h, err = c.asHolder(req.HolderRequest)
	}
	if err != nil {
		return res, err
	}
	_, err = c.updateTask(h.ref, "release", func(p *state.Plan, t *plan.Task) error {
		progress := &t.Progress
		res = TaskStatus{t.ID, p.ID, p.Node(t.ID).Status(), progress.Lease == nil}
		if req.Force {
			progress.Revoke()
			return nil
		}
		if progress.GaveUp(h.agent, h.lease) && progress.Status == plan.Ready {
			return nil
		}
		err := h.fence(p, t)
		p.Describe(c.event(t.ID, "release %s", t.ID))
		progress.Release()
		return err
	})
	c.suggest(c.cmd("task.next", "--plan", h.ref.plan))
	return res, err
}

// TaskSaveRequest leaves a savepoint.
type TaskSaveRequest struct {
	HolderRequest
	Summary    string `json:"summary" cli:"text" jsonschema:"what is done so far"`
	NextAction string `json:"next_action" cli:"text" jsonschema:"what to do first on continuing"`
}

// TaskSaveResult is the savepoint.
type TaskSaveResult struct {
	TaskID string `json:"task_id"`
	Plan   string `json:"plan"`
	Savepoint
}

// TaskSave leaves a savepoint on a task.
var TaskSave = Op[TaskSaveRequest, TaskSaveResult]{Info{
	Name: "task.save", Effect: Writes, Summary: "Record how far a task has come",
	Explain: `Save before a pause, a compaction or a release. Whoever claims or shows the task next gets the savepoint. The lease stays.`,
}, runTaskSave}

func runTaskSave(c *call, req TaskSaveRequest) (res TaskSaveResult, err error) {
	if strings.TrimSpace(req.Summary) == "" {
		return res, refuse(InvalidInput, "the summary is empty")
	}
	h, err := c.asHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	_, err = h.write("save", func(p *state.Plan, t *plan.Task) error {
		t.Savepoint = &plan.Savepoint{Summary: req.Summary, NextAction: req.NextAction, Stamp: plan.Stamp{By: t.Progress.Lease.Agent, At: p.Now()}}
		res = TaskSaveResult{t.ID, p.ID, *c.guidance(t).Savepoint}
		return nil
	})
	return res, err
}
