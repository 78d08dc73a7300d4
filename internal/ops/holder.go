package ops

import (
	"cmp"
	"errors"

	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/plan"
)

// HolderRequest names a task that the caller holds.
type HolderRequest struct {
	TaskRequest
	Lease string `json:"lease,omitempty" jsonschema:"the lease_id from the claim; by default $LODESTAR_LEASE"`
}

// Holder is someone who writes to a task under a lease.
type Holder struct {
	*Call
	Ref              TaskRef
	AgentID, LeaseID string
	// SendsWork makes a write extend the lease, and so push, whenever the remote lacks some of the task's work.
	SendsWork bool
}

// AsHolder finds the task and the writer. A lease id alone is enough to say who that is.
func (c *Call) AsHolder(req HolderRequest) (*Holder, error) {
	h := &Holder{Call: c, LeaseID: cmp.Or(req.Lease, c.Env.Lease)}
	var err error
	h.Ref, err = c.LocateAs(req.Task)
	if err != nil {
		return nil, err
	}
	if h.LeaseID == "" {
		err = c.RequireActor()
	}
	if h.LeaseID == "" || c.Env.Agent != "" {
		h.AgentID = c.ActorID()
	}
	return h, err
}

// Fence refuses a writer that does not hold t.
func (h *Holder) Fence(p *state.Plan, t *plan.Task) error {
	err := t.Progress.Fence(h.AgentID, h.LeaseID)
	if err != nil {
		return h.notHolding(p, t, err)
	}
	if err := h.actAs(t.Progress.Lease.Agent); err != nil {
		return err
	}
	return p.CanWork()
}

// actAs makes the owner of the lease the actor.
func (h *Holder) actAs(owner string) error {
	if owner == h.ActorID() {
		return nil
	}
	agent, err := h.State.Agent(owner)
	if IsError[*state.NotFoundError](err) { // the agent's ref has not been fetched with the plan's
		h.Actor = nil
		return nil
	}
	h.Actor = agent
	return err
}

// notHolding explains why the lease on t turned the writer away, and who has the task now.
func (h *Holder) notHolding(p *state.Plan, t *plan.Task, err error) error {
	details := Details{Status: p.Status(p.Node(t.ID))}
	now := "it is " + string(details.Status)
	if live := p.LiveLease(t.ID); live != nil {
		details.Holder, details.HolderID, details.ExpiresAt = h.AgentName(live.Agent), live.Agent, live.Expires
		now = details.Holder + " holds it"
	}
	next := h.Command("task.show", h.Ref.String())
	if details.Status == plan.Ready && h.Actor != nil && p.CanClaim() == nil {
		next = h.Command("task.claim", h.AsActor(h.Ref.String())...)
	}
	switch {
	case errors.Is(err, lease.ErrNeedsID):
		err = Refuse(LeaseLost, "this agent lost an earlier lease on %s, so it has to name the one it holds, "+
			"with --lease", t.ID)
	case errors.Is(err, lease.ErrLost):
		err = Refuse(LeaseLost, "this lease on %s has ended or was replaced: %s", t.ID, now)
	default:
		err = Refuse(NotHolder, "%s does not hold %s: %s", h.AgentName(h.AgentID), t.ID, now)
	}
	return Classify(err).With(details).Try(next)
}

// Write makes a holder's change, which also extends the lease. fn must be safe to repeat.
func (h *Holder) Write(verb string, fn func(*state.Plan, *plan.Task) error) (unblocked []string, err error) {
	attempt := func(extend bool) ([]string, error) {
		return h.UpdateTask(h.Ref, verb, func(p *state.Plan, t *plan.Task) error {
			if err := h.Fence(p, t); err != nil {
				return err
			}
			p.Describe(h.Event(t.ID, "%s %s", verb, t.ID))
			if extend {
				h.Extend(p, t)
			}
			if extend && h.SendsWork && h.UnsentWork(p, t) != "" {
				t.Progress.Lease.Extend(p.Now())
			}
			return fn(p, t)
		})
	}
	unblocked, err = attempt(true)
	if HasCode(err, RemoteUnavailable) && verb != "renew" {
		h.Warn("the lease was not extended: %v", err)
		return attempt(false)
	}
	return unblocked, err
}

// Extend extends a lease on the occasion of another write. In shared mode that takes a push, so it waits until the
// lease is half spent.
func (c *Call) Extend(p *state.Plan, t *plan.Task) {
	if held := t.Progress.Lease; !c.State.Shared() || held.HalfSpent(p.Now()) {
		held.Extend(p.Now())
	}
}

// TaskRequest names a task.
type TaskRequest struct {
	Task string `json:"task" cli:"arg" jsonschema:"PLAN/TASK, or a task's id alone"`
}
