// Package runner is the supervisor behind lodestar run. It keeps worker processes busy on a plan's tasks, and leaves
// every change of state to the operations.
package runner

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/team"
	"lodestar/internal/phrase"
	"lodestar/plan"
)

// run is one supervisor.
type run struct {
	options
	plan string
	// begun lists the tasks that have had a job.
	begun []string
	team  team.Team
	// env is what every operation starts from.
	env ops.Env
	// program is this program's path.
	program string

	// working ends when workers have to stop, with the reason as its cause. What they have finished is still landed.
	working     context.Context
	stopWorking context.CancelCauseFunc
	// obstacle is the first refusal that keeps further jobs from starting. Those that run go on.
	obstacle atomic.Pointer[ops.Error]
	// workload is what claims have to know of the scheduler's jobs.
	workload atomic.Pointer[workload]
	// changes signals that the plan may have changed.
	changes <-chan struct{}

	agents       agentPool
	cost         costTracker
	failedChecks failedChecks
	reserved     reservations
	// snapshot is the plan as it was last read.
	snapshot team.Snapshot
	// mended is set if the plan's pull request lacks work that its feedback asked for.
	mended bool

	emitting sync.Mutex
	report   func(Event)
}

// Run supervises a plan until it is finished or cannot go on, and returns nil only in the first case. No worker
// outlives it. Once it has begun, its last event says how it ended.
func Run(ctx context.Context, env ops.Env, req Request, report func(Event)) (err error) {
	r := &run{plan: req.Plan, env: env, report: report}
	r.reserved.release = map[string]func(){}
	r.options, err = req.check(env.Dir)
	if err != nil {
		return err
	}
	r.program, err = os.Executable()
	if err != nil {
		return err
	}
	r.env.Agent = ""
	r.env.Lease = ""
	r.env.Stdin = nil
	r.env.Elsewhere = true
	r.env.Supervised = true
	// If the repository does not open, the first operation says why.
	if git, err := ops.OpenLasting(env.Dir); err == nil {
		r.env.Git = git
		defer func() { _ = git.Close() }() // everything written is already durable
	}
	if req.Goal != "" {
		r.plan, err = r.stateGoal(ctx)
		if err != nil {
			return err
		}
	}
	form := team.FormRequest{Flows: req.Flows, Merge: req.Merge, Strict: req.Permissions == strictPermissions}
	if task, ok := strings.CutPrefix(r.plan, plan.BacklogID+"/"); ok && task != "" {
		r.plan = plan.BacklogID
		form.Task = ops.TaskID(task)
	}
	form.Plan = r.plan
	r.team, err = do(ctx, r.own(), team.TeamForm, form)
	if err != nil {
		return err
	}
	defer r.team.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.working, r.stopWorking = context.WithCancelCause(ctx)
	r.changes, err = r.env.WatchPlan(ctx, r.plan)
	if err != nil {
		return err
	}
	if err := r.refresh(ctx, nil, false); err != nil {
		return err
	}
	text := fmt.Sprintf("running with up to %s; logs are in %s", phrase.Count(r.jobs, "worker"), r.team.Dir)
	r.emit(Event{Kind: Begun, Counts: new(r.snapshot.Counts), Usage: r.snapshot.Spent, Log: r.team.Dir, Text: text})
	r.warnOfLooseBudgets()
	if r.Merge || r.team.PlanFlow != "" {
		r.reserve(ctx, "")
	}
	last := Event{Kind: Ended}
	stopTrimming := r.keepLogsTrimmed(ctx)
	err = orSignal(r.runPlan(ctx, &last))
	stopTrimming()
	if err != nil && ctx.Err() != nil {
		err = errSignal
	}
	r.conclude(context.WithoutCancel(ctx), last, err)
	return err
}

// runPlan takes the plan from wherever it stands to its end.
func (r *run) runPlan(ctx context.Context, last *Event) error {
	if r.plan == plan.BacklogID { // it is always open, and its tasks are merged one by one
		return r.schedule(ctx)
	}
	request := ops.PlanRequest{Plan: r.plan}
	awaitsApproval := r.snapshot.State == plan.Validated && r.Goal != ""
	if r.snapshot.State == plan.Draft || awaitsApproval {
		if err := r.writePlan(ctx); err != nil {
			return err
		}
	}
	if r.snapshot.State == plan.Paused {
		if _, err := do(ctx, r.own(), &plans.PlanResume, request); err != nil {
			return err
		}
	}
	if r.snapshot.State.Compare(plan.Merging) < 0 {
		if _, err := do(ctx, r.own(), withoutFetch(plans.PlanStart), request); err != nil {
			return err
		}
		if err := r.implementWithFeedback(ctx); err != nil {
			return err
		}
	}
	if r.snapshot.State == plan.Merged {
		return nil
	}
	report, err := do(ctx, r.own(), team.TeamGather, request)
	if err != nil {
		return err
	}
	last.Report = report
	if !r.Merge && !r.mended {
		return nil
	}
	return r.merge(ctx, last)
}

// implement works on the tasks, and on those that the plan's own flow sends back.
func (r *run) implement(ctx context.Context) error {
	for {
		if err := r.schedule(ctx); err != nil {
			return err
		}
		if r.team.PlanFlow == "" || r.snapshot.State != plan.Complete {
			return nil
		}
		approved, err := r.review(ctx)
		if approved || err != nil {
			return err
		}
	}
}

// conclude cleans up after a run, and emits its last event.
func (r *run) conclude(ctx context.Context, last Event, err error) {
	r.unreserve(func(string) bool { return true })
	r.leaveAgents(ctx)
	if r.team.Shared {
		// Other clones wait for writes that would otherwise ride along with a later push.
		r.own().warnOf(admin.Sync.Do(ctx, r.env, admin.SyncRequest{}).Error)
	}
	_ = r.refresh(ctx, nil, false) // the last snapshot will do
	switch {
	case err == nil:
		last.Outcome = Finished
	case ops.HasCode(err, ops.Held):
		last.Outcome = NeedsPerson
	case ops.HasCode(err, ops.OverBudget):
		last.Outcome = OverBudget
	case ops.HasCode(err, ops.Interrupted):
		last.Outcome = Interrupted
	default:
		last.Outcome = Failed
	}
	counts := r.snapshot.Counts
	last.Counts = &counts
	last.Usage = r.snapshot.Spent
	last.Needs = r.snapshot.Needs
	finished := counts.Total - counts.Unfinished()
	total := phrase.Count(counts.Total, "task")
	last.Text = fmt.Sprintf("%s is %s: %d of %s finished", r.plan, r.lastState(ctx), finished, total)
	request := team.ShortfallRequest{Plan: r.plan}
	if r.plan == plan.BacklogID {
		request.Tasks = r.begun
		finished = max(0, len(r.begun)-len(r.snapshot.Left))
		last.Text = fmt.Sprintf("%s: worked on %s, and finished %d", r.plan, phrase.Count(len(r.begun), "task"), finished)
	}
	shortfall := team.TeamShortfall.Do(ctx, r.env, request)
	r.own().warnOf(shortfall.Error)
	if shortfall.OK {
		last.Shortfall = *shortfall.Data
	}
	r.emit(last)
}

// refresh reads the plan again, and reports progress.
func (r *run) refresh(ctx context.Context, busy map[string]string, fetch bool) error {
	before := r.snapshot
	request := team.SnapshotRequest{Team: r.team, Busy: busy, Begun: r.begun, Room: r.jobs - len(busy), Fetch: fetch}
	snapshot, err := do(ctx, r.own(), team.TeamSnapshot, request)
	if err != nil {
		return err
	}
	r.snapshot = snapshot
	r.checkBudget(r.cost.observe(snapshot.Spent))
	if before.ID != "" && (snapshot.Counts != before.Counts || snapshot.Spent != before.Spent) {
		r.emit(Event{Kind: Progress, Counts: &snapshot.Counts, Usage: snapshot.Spent})
	}
	return nil
}

// lastState returns the plan's state as plan show has it: another clone's merge counts only once it has arrived here.
func (r *run) lastState(ctx context.Context) plan.State {
	if r.snapshot.State != plan.Merged {
		return r.snapshot.State
	}
	shown, err := do(ctx, r.own(), &plans.PlanShow, plans.PlanShowRequest{PlanRequest: ops.PlanRequest{Plan: r.plan}})
	if err != nil {
		return plan.Complete
	}
	return shown.State
}
