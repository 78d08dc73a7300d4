// Package runner is the supervisor behind lodestar run. It keeps worker processes busy on a plan's tasks, and leaves
// every change of state to the operations.
package runner

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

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
	team team.Team
	// env is what every operation starts from.
	env ops.Env
	// program is this program's path.
	program string

	// working ends when workers have to stop, with the reason as its cause. What they have finished is still landed.
	working context.Context
	stop    context.CancelCauseFunc
	// obstacle is the first refusal that keeps further jobs from starting. Those that run go on, since their work is kept.
	obstacle atomic.Pointer[ops.Error]
	// changes signals that the plan may have changed.
	changes <-chan struct{}

	crew   crew
	purse  purse
	survey team.Survey

	emitting sync.Mutex
	report   func(Event)
}

// Run supervises a plan until it is finished or cannot go on, and returns nil only in the first case. No worker outlives
// it. Once it has begun, its last event says how it ended.
func Run(ctx context.Context, env ops.Env, req Request, report func(Event)) (err error) {
	r := &run{plan: req.Plan, env: env, report: report}
	r.options, err = req.check(env.Dir)
	if err != nil {
		return err
	}
	r.program, err = os.Executable()
	if err != nil {
		return err
	}
	r.env.Agent, r.env.Lease, r.env.Stdin, r.env.Elsewhere, r.env.Supervised = "", "", nil, true, true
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
	r.team, err = do(ctx, r.own(), team.TeamForm, team.TeamFormRequest{Plan: r.plan, Flows: req.Flows})
	if err != nil {
		return err
	}
	defer r.team.Disband()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.working, r.stop = context.WithCancelCause(ctx)
	r.changes, err = r.env.WatchPlan(ctx, r.plan)
	if err != nil {
		return err
	}
	if err := r.look(ctx, nil, false); err != nil {
		return err
	}
	r.emit(Event{Kind: Begun, Counts: new(r.survey.Counts), Usage: r.survey.Spent, Log: r.team.Dir, Text: fmt.Sprintf("running %s with up to %s; logs are in %s", r.plan, phrase.Count(r.jobs, "worker"), r.team.Dir)})
	last := Event{Kind: Ended}
	err = r.conduct(ctx, &last)
	if err != nil && ctx.Err() != nil {
		err = refusal(ops.Interrupted, "the run was interrupted; edits are kept, and running it again resumes")
	}
	r.conclude(context.WithoutCancel(ctx), last, err)
	return err
}

// conduct takes the plan from wherever it stands to its end.
func (r *run) conduct(ctx context.Context, last *Event) (err error) {
	request := ops.PlanRequest{Plan: r.plan}
	if r.survey.State == plan.Draft || r.survey.State == plan.Validated && r.Goal != "" {
		err = r.direct(ctx)
	}
	if r.survey.State == plan.Paused && err == nil {
		_, err = do(ctx, r.own(), &plans.PlanResume, request)
	}
	if r.survey.State.Compare(plan.Merging) < 0 && err == nil {
		_, err = do(ctx, r.own(), &plans.PlanStart, request)
		if err == nil {
			err = r.implement(ctx)
		}
	}
	if err != nil || r.survey.State == plan.Merged {
		return err
	}
	last.Report, err = do(ctx, r.own(), team.TeamGather, request)
	if err != nil || !r.Merge {
		return err
	}
	merged, err := do(ctx, r.own(), &plans.Merge, plans.MergeRequest{PlanRequest: request})
	last.Commit = merged.Commit
	if merged.Commit != "" {
		r.emit(Event{Kind: Merged, Commit: merged.Commit, Text: fmt.Sprintf("merged %s into %s (%s)", r.plan, merged.Target, phrase.Short(merged.Commit))})
	}
	if r.team.Shared && is(err, ops.AlreadyMerged) {
		return nil // another clone's supervisor was first
	}
	return err
}

// implement works on the tasks, and on those that the plan's own flow sends back.
func (r *run) implement(ctx context.Context) error {
	for {
		if err := r.schedule(ctx); err != nil || r.team.PlanFlow == "" || r.survey.State != plan.Complete {
			return err
		}
		if approved, err := r.review(ctx); approved || err != nil {
			return err
		}
	}
}

func (r *run) conclude(ctx context.Context, last Event, err error) {
	r.dismiss(ctx)
	if r.team.Shared {
		// Other clones wait for writes that would otherwise ride along with a later push.
		r.own().try(admin.Sync.Do(ctx, r.env, admin.SyncRequest{}).Error)
	}
	_ = r.look(ctx, nil, false) // the last survey will do
	switch {
	case err == nil:
		last.Outcome = Finished
	case is(err, ops.Held):
		last.Outcome = NeedsPerson
	case is(err, ops.OverBudget):
		last.Outcome = OverBudget
	case is(err, ops.Interrupted):
		last.Outcome = Interrupted
	default:
		last.Outcome = Failed
	}
	counts := r.survey.Counts
	last.Counts, last.Usage, last.Needs = &counts, r.survey.Spent, r.survey.Needs
	last.Text = fmt.Sprintf("%s is %s: %d of %s finished", r.plan, r.survey.State, counts.Total-counts.Unfinished(), phrase.Count(counts.Total, "task"))
	shortfall := team.TeamShortfall.Do(ctx, r.env, ops.PlanRequest{Plan: r.plan})
	r.own().try(shortfall.Error)
	if shortfall.OK {
		last.Shortfall = *shortfall.Data
	}
	r.emit(last)
}

// look surveys the plan, and reports progress.
func (r *run) look(ctx context.Context, busy map[string]string, fetch bool) error {
	before := r.survey
	survey, err := do(ctx, r.own(), team.TeamSurvey, team.TeamSurveyRequest{Team: r.team, Busy: busy, Fetch: fetch})
	if err != nil {
		return err
	}
	r.survey = survey
	r.checkBudget(r.purse.observe(survey.Spent))
	if before.ID != "" && (survey.Counts != before.Counts || survey.Spent != before.Spent) {
		r.emit(Event{Kind: Progress, Counts: &survey.Counts, Usage: survey.Spent})
	}
	return nil
}

// own returns the job under which the supervisor acts for itself.
func (r *run) own() *job { return &job{run: r} }

// do runs an operation for a job, and passes its warnings on. It waits out a remote or a lock that is unavailable.
func do[Req, Res any](ctx context.Context, j *job, op *ops.Op[Req, Res], req Req) (res Res, err error) {
	const longestWait = 32 * time.Second
	env := j.env
	env.Agent = j.agent.AgentID
	for wait := time.Second / 2; ; wait *= 2 {
		reply := op.Do(ctx, env, req)
		for _, warning := range reply.Warnings {
			j.say(Warning, "%s", warning)
		}
		if reply.OK {
			return *reply.Data, nil
		}
		if !is(reply.Error, ops.Busy, ops.RemoteUnavailable) || wait > longestWait || j.working == nil || j.working.Err() != nil {
			return res, reply.Error
		}
		j.say(Warning, "%v; trying again in %s", reply.Error, wait)
		if err := pause(ctx, wait); err != nil {
			return res, err
		}
	}
}

// try reports a failure that does not change what happens next.
func (j *job) try(failure *ops.Error) {
	if failure != nil {
		j.say(Warning, "%v", failure)
	}
}

func is(err error, codes ...ops.Code) bool {
	return err != nil && slices.Contains(codes, ops.Classify(err).Code)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
