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

// TaskClaimRequest takes a task.
type TaskClaimRequest struct {
	Task     string `json:"task,omitempty" cli:"arg" jsonschema:"PLAN/TASK, or a task's id alone"`
	Next     bool   `json:"next,omitempty" jsonschema:"take the best ready task instead of a named one"`
	Plan     string `json:"plan,omitempty" jsonschema:"the plan to take it from"`
	TTL      string `json:"ttl,omitempty" value:"DURATION" jsonschema:"the lease's length, such as 15m"`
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
	Worktree    string `json:"worktree,omitempty"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	// Reason says why the task came back, if it did.
	Reason    string `json:"reason,omitempty"`
	Checklist []Item `json:"checklist,omitempty"`
	Guidance
}

// TaskClaim takes a lease on a task.
var TaskClaim = Op[TaskClaimRequest, TaskClaimResult]{Info{
	Name: "task.claim", Effect: Writes, Summary: "Take a lease on a task",
	Explain: `Of all who claim a task, exactly one wins. Work in the returned worktree, tick the checklist, then run "task done".
Pass the lease_id as --lease on later writes; each extends the lease. Use --worktree when several agents work on one plan.
With --next and nothing to take, the error is nothing_ready, and details.remaining counts the unfinished tasks.`,
}, runTaskClaim}

// claim is one attempt to take a task.
type claim struct {
	*call
	ttl      time.Duration
	worktree bool

	// task is the task as it was granted, and before its progress until then.
	task    plan.Task
	before  plan.Progress
	planID  string
	sharers []string
	overlap []string
	// retryAt is when the first lease that is in the way runs out, and hopeless says that waiting cannot help.
	retryAt  time.Time
	hopeless bool
}

func runTaskClaim(c *call, req TaskClaimRequest) (res TaskClaimResult, err error) {
	if req.Next == (req.Task != "") {
		return res, refuse(Usage, "name one task to claim, or pass --next").try(c.cmd("task.next"))
	}
	ttl, err := leaseLength(req.TTL)
	if err != nil {
		return res, err
	}
	patience, err := Duration("wait", req.Wait)
	if err != nil {
		return res, err
	}
	config, err := c.open()
	if err = cmp.Or(err, c.requireActor()); err != nil {
		return res, err
	}
	k := &claim{call: c, ttl: cmp.Or(ttl, config.Lease.TTL), worktree: req.Worktree}
	waitErr := c.await(state.RefPrefix, patience, func() (bool, time.Time) {
		k.retryAt, k.hopeless = time.Time{}, false
		if err = c.catchUp(); c.state.Shared() {
			k.retryAt = sooner(k.retryAt, time.Now().Add(sharedPoll))
		}
		if err == nil {
			err = k.attempt(req)
		}
		return k.hopeless || !hasCode(err, NothingReady, AlreadyClaimed, NotClaimable), k.retryAt
	})
	if err = cmp.Or(waitErr, err); err != nil {
		return res, err
	}
	return k.begin()
}

// sharedPoll is how often a waiting claim asks the remote, which cannot call back.
const sharedPoll = 3 * time.Second

func (k *claim) attempt(req TaskClaimRequest) (err error) {
	if req.Next {
		return k.takeNext(req.Plan)
	}
	ref := taskRef{req.Plan, taskID(req.Task)}
	if req.Plan == "" || strings.Contains(req.Task, "/") {
		if ref, err = k.locate(req.Task); err != nil {
			return err
		}
	}
	if req.Plan != "" && ref.plan != req.Plan {
		return refuse(Usage, "%s is not in plan %s, which --plan names", ref, req.Plan)
	}
	return k.take(ref)
}

func leaseLength(text string) (time.Duration, error) {
	ttl, err := Duration("ttl", text)
	if err == nil && text != "" && ttl < time.Millisecond {
		err = refuse(InvalidInput, "ttl %q leaves no time to work", text)
	}
	return ttl, err
}

func (k *claim) take(ref taskRef) error {
	_, err := k.updateTask(ref, "claim", func(p *state.Plan, t *plan.Task) error {
		n := p.Node(t.ID)
		k.hopeless = p.Life.State.Over() || n.Status().Closed()
		if wrong, ok := errors.AsType[*plan.StateError](p.CanClaim()); ok {
			return k.wrongState(wrong, NotClaimable)
		}
		if p.LiveLease(t.ID) == nil && n.Status() != plan.Ready {
			return k.notClaimable(p, n)
		}
		return k.grant(p, t)
	})
	return err
}

func (k *claim) notClaimable(p *state.Plan, n *plan.Node) error {
	s, err := k.summary(p, n)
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
		why = "it waits for " + Few(s.BlockedBy)
	case s.Status == plan.Todo:
		why = "it has not been released for work"
	}
	return refuse(NotClaimable, "cannot claim %s: %s", n.ID, why).
		with(Details{Status: s.Status, BlockedBy: s.BlockedBy, Reason: s.Reason}).try(k.cmd("task.next", "--plan", p.ID))
}

// takeNext picks a task and claims it in one commit.
func (k *claim) takeNext(planID string) error {
	planID = cmp.Or(planID, k.currentPlan())
	for {
		candidate, err := k.pickPlan(planID)
		if err != nil {
			return err
		}
		taken := false
		err = k.state.UpdatePlan(k.ctx, candidate, func(p *state.Plan) error {
			taken = false
			for n := range schedule(p) {
				t, err := p.Task(n.ID)
				if err != nil || p.CanClaim() != nil {
					return err
				}
				p.Describe(k.event(t.ID, "claim %s", t.ID))
				if err := k.grant(p, t); err != nil {
					return err
				}
				_, err = p.Save(t)
				taken = true
				return err
			}
			return nil
		})
		if err != nil || taken {
			return err
		}
	}
}

// pickPlan returns the plan that has the best ready task, or nothing_ready. It takes no lock, so idle agents do not
// hold up busy ones.
func (k *claim) pickPlan(planID string) (string, error) {
	var open []string
	var remaining int
	var hints []Next
	why := ""
	err := k.eachInScope(planID, func(p *state.Plan) error {
		counts := p.Counts()
		if p.CanClaim() == nil && counts.Ready > 0 {
			open = append(open, p.ID)
		}
		if planID != "" {
			k.hopeless = p.Life.State.Over() || !p.IsBacklog() && counts.Total > 0 && counts.Unfinished() == 0
			why, hints = "; plan "+p.ID+" is "+string(p.State()), k.nextForPlan(planSummary(p))
		}
		if !p.Life.State.Over() && (planID != "" || p.CanWork() == nil) {
			remaining += counts.Unfinished()
		}
		if planID == "" && p.CanClaim() != nil {
			hints = append(hints, k.nextForPlan(planSummary(p))...)
		}
		if done := unverified(p, 1); len(done) > 0 && counts.Ready == 0 && p.CanWork() == nil {
			why = "; " + done[0].ID + " is done and waits to be verified"
			hints = append(hints, k.cmd("task.verify", taskRef{p.ID, done[0].ID}.String()))
		}
		for _, h := range p.LiveHolds() {
			k.retryAt = sooner(k.retryAt, p.FreeAt(&h.Lease))
		}
		return nil
	})
	if len(open) > 1 && err == nil {
		q := queue{limit: 1}
		err = k.eachOpenPlan(func(p *state.Plan) error { return q.add(k.call, p) })
		if best := q.best(); len(best) > 0 {
			open[0] = best[0].Plan
		}
	}
	if err != nil {
		return "", err
	}
	if len(open) == 0 {
		return "", refuse(NothingReady, "no task is ready to claim (%d unfinished)%s", remaining, why).
			with(Details{Remaining: &remaining}).try(upTo(hints, 3)...).try(k.cmd("status"))
	}
	return open[0], nil
}

// grant gives the acting agent a new lease on t, and settles which branch the work goes on.
func (k *claim) grant(p *state.Plan, t *plan.Task) (err error) {
	k.before, k.planID, k.overlap = t.Progress, p.ID, nil
	progress := &t.Progress
	if held := p.LiveLease(t.ID); held != nil {
		k.retryAt = sooner(k.retryAt, p.FreeAt(held))
		return k.alreadyClaimed(taskRef{p.ID, t.ID}, *held)
	}
	id, err := k.state.NewLeaseID()
	if err = cmp.Or(err, progress.Grant(lease.New(id, k.actorID(), p.Now(), k.ttl))); err != nil {
		return err
	}
	if progress.Start, err = k.chooseBranch(p, t); err != nil {
		return err
	}
	if err := k.requireDependencies(p, t); err != nil {
		return err
	}
	k.sharers = sharers(p, t, progress.Start)
	for _, h := range p.LiveHolds() {
		if plan.Overlap(t.Locks, h.Locks) {
			k.overlap = append(k.overlap, h.Task+" ("+k.agentName(h.Lease.Agent)+")")
		}
	}
	k.task = *t
	return nil
}

func (k *claim) alreadyClaimed(ref taskRef, held lease.Lease) error {
	name := k.agentName(held.Agent)
	refusal := refuse(AlreadyClaimed, "%s is already claimed by %s, until %s", ref.task, name, held.Expires.Format(time.RFC3339)).
		with(Details{Holder: name, HolderID: held.Agent, ExpiresAt: held.Expires})
	if held.Agent == k.actorID() {
		refusal.Message += ": that is this same agent, perhaps in another process"
		refusal = refusal.try(k.cmd("task.show", ref.String()))
	}
	return refusal.try(k.cmd("task.next", "--plan", ref.plan))
}
