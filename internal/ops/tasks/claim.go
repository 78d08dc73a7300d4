package tasks

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/slot"
	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/plan"
)

// TaskClaimRequest takes a task.
type TaskClaimRequest struct {
	Task     string `json:"task,omitempty" cli:"arg" jsonschema:"PLAN/TASK, or a task's id alone"`
	Next     bool   `json:"next,omitempty" jsonschema:"take the best ready task instead of a named one"`
	Plan     string `json:"plan,omitempty" jsonschema:"the plan to take it from"`
	TTL      string `json:"ttl,omitempty" value:"DURATION" jsonschema:"how long the claim lasts without activity, such as 15m"`
	Wait     string `json:"wait,omitempty" value:"DURATION" jsonschema:"how long to wait for a task to become free, such as 5m"`
	Worktree bool   `json:"worktree,omitempty" jsonschema:"give the task a branch and a worktree of its own"`
}

// TaskClaimResult is a lease, with what is needed to start work.
type TaskClaimResult struct {
	TaskID    string    `json:"task_id"`
	Plan      string    `json:"plan"`
	LeaseID   string    `json:"lease_id"`
	ExpiresAt time.Time `json:"expires_at"`
	// Worktree is where to work.
	Worktree string `json:"worktree,omitempty"`
	// Slot has the worktree's LODESTAR_SLOT and LODESTAR_PORT.
	slot.Slot
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	// Reason says why the task came back, if it did.
	Reason    string     `json:"reason,omitempty"`
	Checklist []ops.Item `json:"checklist,omitempty"`
	ops.Guidance
	// Rejection is the last review that sent the work back, with its comments.
	Rejection *messages.Reason `json:"rejection,omitempty"`
	// Questions has what earlier holders asked a person, and the answers, oldest first.
	Questions []messages.Reason `json:"questions,omitempty"`
}

// TaskClaim takes a lease on a task.
var TaskClaim = ops.Op[TaskClaimRequest, TaskClaimResult]{Info: ops.Info{
	Name: "task.claim", Effect: ops.Writes, Summary: "Take a task, so that no other agent works on it",
	Explain: `Of all who claim a task, exactly one wins. Work in the returned worktree, tick the checklist, then run "task done".
A claim is a lease: it runs out unless it is extended. Pass the lease_id as --lease on later writes; each extends the lease. Use --worktree when several agents work on one plan.
With --next and nothing to take, the error is nothing_ready, and details.remaining counts the unfinished tasks.`,
}, Func: runTaskClaim}

// claim is one call's effort to take a task.
type claim struct {
	*ops.Call
	ttl      time.Duration
	worktree bool

	granted
	// retryAt is when the first lease that is in the way runs out, and hopeless says that waiting cannot help.
	retryAt  time.Time
	hopeless bool
}

// granted is what a claim has decided.
type granted struct {
	// task is the task as it was granted, and before is its progress until then.
	task   plan.Task
	before plan.Progress
	planID string
	// sharers are the other tasks on the same branch, and overlap names those whose locks overlap the task's.
	sharers []string
	overlap []string
	// history has the task's reasons, questions and answers.
	history []messages.Reason
}

func (g *granted) ref() ops.TaskRef { return ops.TaskRef{Plan: g.planID, Task: g.task.ID} }

func runTaskClaim(c *ops.Call, req TaskClaimRequest) (res TaskClaimResult, err error) {
	if req.Next == (req.Task != "") {
		return res, ops.Refuse(ops.Usage, "name one task to claim, or pass --next").Try(c.Command("task.next"))
	}
	ttl, err := ops.LeaseLength(req.TTL)
	if err != nil {
		return res, err
	}
	wait, err := ops.Duration("wait", req.Wait)
	if err != nil {
		return res, err
	}
	config, err := c.Open()
	if err != nil {
		return res, err
	}
	if err := c.RequireActor(); err != nil {
		return res, err
	}
	k := &claim{Call: c, ttl: cmp.Or(ttl, config.Lease.TTL), worktree: req.Worktree}
	if err := k.attemptFor(wait, req); err != nil {
		return res, err
	}
	return k.begin()
}

// attemptFor tries again whenever the state changes or a lease runs out, for as long as waiting may help.
func (k *claim) attemptFor(wait time.Duration, req TaskClaimRequest) error {
	var lastErr error
	err := k.Await(state.RefPrefix, wait, func() (bool, time.Time) {
		lastErr = k.attempt(req)
		mayPass := ops.HasCode(lastErr, ops.NothingReady, ops.AlreadyClaimed, ops.NotClaimable)
		return k.hopeless || !mayPass, k.retryAt
	})
	if err != nil {
		return err
	}
	return lastErr
}

// sharedPoll is how often a waiting claim asks the remote, which cannot call back.
const sharedPoll = 3 * time.Second

// attempt claims on what this clone knows, since a push that wins proves that to be current. In shared mode it fetches
// only if that shows nothing to push for.
func (k *claim) attempt(req TaskClaimRequest) error {
	err := k.attemptAsKnown(req)
	if !k.State.Shared() {
		return err
	}
	if ops.HasCode(err, ops.NothingReady, ops.NotFound) {
		if err := k.CatchUp(); err != nil {
			return err
		}
		err = k.attemptAsKnown(req)
	}
	k.retryAt = ops.Sooner(k.retryAt, k.Now().Add(sharedPoll))
	return err
}

func (k *claim) attemptAsKnown(req TaskClaimRequest) (err error) {
	k.retryAt = time.Time{}
	k.hopeless = false
	if req.Next {
		return k.takeNext(req.Plan)
	}
	ref := ops.TaskRef{Plan: req.Plan, Task: ops.TaskID(req.Task)}
	if req.Plan == "" || strings.Contains(req.Task, "/") {
		ref, err = k.Locate(req.Task)
		if err != nil {
			return err
		}
	}
	if req.Plan != "" && ref.Plan != req.Plan {
		return ops.Refuse(ops.Usage, "%s is not in plan %s, which --plan names", ref, req.Plan)
	}
	return k.take(ref)
}

func (k *claim) take(ref ops.TaskRef) error {
	_, err := k.UpdateTask(ref, "claim", func(p *state.Plan, t *plan.Task) error {
		n := p.Node(t.ID)
		k.hopeless = p.Life.State.Over() || n.Status().Closed()
		if err := p.CanClaimTask(n, p.LiveLease(t.ID)); err != nil {
			return k.cannotClaim(p, n, err)
		}
		return k.grant(p, t)
	})
	return err
}

// cannotClaim words a refusal of plan.Plan.CanClaimTask.
func (k *claim) cannotClaim(p *state.Plan, n *plan.Node, err error) error {
	if wrong, ok := errors.AsType[*plan.StateError](err); ok {
		return k.WrongState(wrong, ops.NotClaimable)
	}
	if leased, ok := errors.AsType[*plan.LeasedError](err); ok {
		k.retryAt = ops.Sooner(k.retryAt, p.FreeAt(&leased.Lease))
		return k.alreadyClaimed(ops.TaskRef{Plan: p.ID, Task: n.ID}, leased.Lease)
	}
	return k.notReady(p, n)
}

func (k *claim) notReady(p *state.Plan, n *plan.Node) error {
	s, err := k.TaskSummary(p, n)
	if err != nil {
		return err
	}
	why := "it is " + string(s.Status)
	switch {
	case n.Stored == plan.Blocked:
		why = "it is held: " + s.Reason
	case s.Reason != "":
		why = s.Reason
	case len(s.BlockedBy) > 0:
		why = "it waits for " + phrase.Few(s.BlockedBy)
	case s.Status == plan.Todo:
		why = "it has not been released for work"
	}
	return ops.Refuse(ops.NotClaimable, "cannot claim %s: %s", n.ID, why).
		With(ops.Details{Status: s.Status, BlockedBy: s.BlockedBy, Reason: s.Reason}).
		Try(k.Command("task.next", "--plan", p.ID))
}

// grant gives the acting agent a new lease on a task that may be claimed, and chooses the branch for the work.
func (k *claim) grant(p *state.Plan, t *plan.Task) error {
	k.before = t.Progress
	k.planID = p.ID
	k.overlap = nil
	progress := &t.Progress
	id, err := k.State.NewLeaseID()
	if err != nil {
		return err
	}
	if err := progress.Grant(lease.New(id, k.ActorID(), p.Now(), k.ttl)); err != nil {
		return err
	}
	k.PinEndOfClaim(p, k.before) // its lease may have run out
	progress.Start, err = k.chooseBranch(p, t)
	if err != nil {
		return err
	}
	if err := k.requireDependencies(p, t); err != nil {
		return err
	}
	k.sharers = Sharers(p, t, progress.Start)
	for _, h := range p.LiveLeases() {
		if plan.Overlap(t.Locks, h.Locks) {
			k.overlap = append(k.overlap, h.Task+" ("+k.AgentName(h.Lease.Agent)+")")
		}
	}
	k.history, err = messages.History(k.Call, p, t.ID)
	if err != nil {
		k.Warn("the comments and answers on %s are left out: %v", t.ID, err)
	}
	k.task = *t
	return nil
}

func (k *claim) alreadyClaimed(ref ops.TaskRef, held lease.Lease) error {
	name := k.AgentName(held.Agent)
	until := held.Expires.Format(time.RFC3339)
	refusal := ops.Refuse(ops.AlreadyClaimed, "%s is already claimed by %s, until %s", ref.Task, name, until).
		With(ops.Details{Holder: name, HolderID: held.Agent, ExpiresAt: held.Expires})
	if held.Agent == k.ActorID() {
		refusal.Message += ": that is this same agent, perhaps in another process"
		refusal = refusal.Try(k.Command("task.show", ref.String()))
	}
	return refusal.Try(k.Command("task.next", "--plan", ref.Plan))
}
