package tasks

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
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
	Reason    string     `json:"reason,omitempty"`
	Checklist []ops.Item `json:"checklist,omitempty"`
	ops.Guidance
}

// TaskClaim takes a lease on a task.
var TaskClaim = ops.Op[TaskClaimRequest, TaskClaimResult]{Info: ops.Info{
	Name: "task.claim", Effect: ops.Writes, Summary: "Take a lease on a task",
	Explain: `Of all who claim a task, exactly one wins. Work in the returned worktree, tick the checklist, then run "task done".
Pass the lease_id as --lease on later writes; each extends the lease. Use --worktree when several agents work on one plan.
With --next and nothing to take, the error is nothing_ready, and details.remaining counts the unfinished tasks.`,
}, Func: runTaskClaim}

// claim is one attempt to take a task.
type claim struct {
	*ops.Call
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

func runTaskClaim(c *ops.Call, req TaskClaimRequest) (res TaskClaimResult, err error) {
	if req.Next == (req.Task != "") {
		return res, ops.Refuse(ops.Usage, "name one task to claim, or pass --next").Try(c.Command("task.next"))
	}
	ttl, err := ops.LeaseLength(req.TTL)
	if err != nil {
		return res, err
	}
	patience, err := ops.Duration("wait", req.Wait)
	if err != nil {
		return res, err
	}
	config, err := c.Open()
	err = cmp.Or(err, c.RequireActor())
	if err != nil {
		return res, err
	}
	k := &claim{Call: c, ttl: cmp.Or(ttl, config.Lease.TTL), worktree: req.Worktree}
	waitErr := c.Await(state.RefPrefix, patience, func() (bool, time.Time) {
		k.retryAt, k.hopeless = time.Time{}, false
		err = c.CatchUp()
		if c.State.Shared() {
			k.retryAt = ops.Sooner(k.retryAt, k.Now().Add(sharedPoll))
		}
		if err == nil {
			err = k.attempt(req)
		}
		return k.hopeless || !ops.HasCode(err, ops.NothingReady, ops.AlreadyClaimed, ops.NotClaimable), k.retryAt
	})
	err = cmp.Or(waitErr, err)
	if err != nil {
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
		if wrong, ok := errors.AsType[*plan.StateError](p.CanClaim()); ok {
			return k.WrongState(wrong, ops.NotClaimable)
		}
		if p.LiveLease(t.ID) == nil && n.Status() != plan.Ready {
			return k.notClaimable(p, n)
		}
		return k.grant(p, t)
	})
	return err
}

func (k *claim) notClaimable(p *state.Plan, n *plan.Node) error {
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
		With(ops.Details{Status: s.Status, BlockedBy: s.BlockedBy, Reason: s.Reason}).Try(k.Command("task.next", "--plan", p.ID))
}

// takeNext picks a task and claims it in one commit.
func (k *claim) takeNext(planID string) error {
	planID = cmp.Or(planID, k.Workspace().CurrentPlan())
	for {
		candidate, err := k.pickPlan(planID)
		if err != nil {
			return err
		}
		taken := false
		err = k.State.UpdatePlan(k.Ctx, candidate, func(p *state.Plan) error {
			taken = false
			for n := range schedule(p) {
				t, err := p.Task(n.ID)
				if err != nil || p.CanClaim() != nil {
					return err
				}
				p.Describe(k.Event(t.ID, "claim %s", t.ID))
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
	var hints []ops.Next
	why := ""
	err := k.EachInScope(planID, func(p *state.Plan) error {
		counts := p.Counts()
		if p.CanClaim() == nil && counts.Ready > 0 {
			open = append(open, p.ID)
		}
		if planID != "" {
			k.hopeless = p.Life.State.Over() || !p.IsBacklog() && counts.Total > 0 && counts.Unfinished() == 0
			why, hints = "; plan "+p.ID+" is "+string(p.State()), plans.NextForPlan(k.Call, ops.SummarizePlan(p))
		}
		if !p.Life.State.Over() && (planID != "" || p.CanWork() == nil) {
			remaining += counts.Unfinished()
		}
		if planID == "" && p.CanClaim() != nil {
			hints = append(hints, plans.NextForPlan(k.Call, ops.SummarizePlan(p))...)
		}
		if done := ops.Unverified(p, 1); len(done) > 0 && counts.Ready == 0 && p.CanWork() == nil {
			why = "; " + done[0].ID + " is done and waits to be verified"
			hints = append(hints, k.Command("task.verify", ops.TaskRef{Plan: p.ID, Task: done[0].ID}.String()))
		}
		for _, h := range p.LiveHolds() {
			k.retryAt = ops.Sooner(k.retryAt, p.FreeAt(&h.Lease))
		}
		return nil
	})
	if len(open) > 1 && err == nil {
		q := Queue{Limit: 1}
		err = k.EachOpenPlan(func(p *state.Plan) error { return q.Add(k.Call, p) })
		if best := q.Best(); len(best) > 0 {
			open[0] = best[0].Plan
		}
	}
	if err != nil {
		return "", err
	}
	if len(open) == 0 {
		return "", ops.Refuse(ops.NothingReady, "no task is ready to claim (%d unfinished)%s", remaining, why).
			With(ops.Details{Remaining: &remaining}).Try(lists.UpTo(hints, 3)...).Try(k.Command("status"))
	}
	return open[0], nil
}

// grant gives the acting agent a new lease on t, and settles which branch the work goes on.
func (k *claim) grant(p *state.Plan, t *plan.Task) (err error) {
	k.before, k.planID, k.overlap = t.Progress, p.ID, nil
	progress := &t.Progress
	if held := p.LiveLease(t.ID); held != nil {
		k.retryAt = ops.Sooner(k.retryAt, p.FreeAt(held))
		return k.alreadyClaimed(ops.TaskRef{Plan: p.ID, Task: t.ID}, *held)
	}
	id, err := k.State.NewLeaseID()
	err = cmp.Or(err, progress.Grant(lease.New(id, k.ActorID(), p.Now(), k.ttl)))
	if err != nil {
		return err
	}
	progress.Start, err = k.chooseBranch(p, t)
	if err != nil {
		return err
	}
	if err := k.requireDependencies(p, t); err != nil {
		return err
	}
	k.sharers = Sharers(p, t, progress.Start)
	for _, h := range p.LiveHolds() {
		if plan.Overlap(t.Locks, h.Locks) {
			k.overlap = append(k.overlap, h.Task+" ("+k.AgentName(h.Lease.Agent)+")")
		}
	}
	k.task = *t
	return nil
}

func (k *claim) alreadyClaimed(ref ops.TaskRef, held lease.Lease) error {
	name := k.AgentName(held.Agent)
	refusal := ops.Refuse(ops.AlreadyClaimed, "%s is already claimed by %s, until %s", ref.Task, name, held.Expires.Format(time.RFC3339)).
		With(ops.Details{Holder: name, HolderID: held.Agent, ExpiresAt: held.Expires})
	if held.Agent == k.ActorID() {
		refusal.Message += ": that is this same agent, perhaps in another process"
		refusal = refusal.Try(k.Command("task.show", ref.String()))
	}
	return refusal.Try(k.Command("task.next", "--plan", ref.Plan))
}
