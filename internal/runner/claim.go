package runner

import (
	"context"
	"slices"
	"sync"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/ops/team"
)

// In shared mode each push costs a round trip, and keeps every other clone from pushing. So the claims for all free
// jobs go in one push, and a job's next claim goes in the push that lands its task.

// workload is what the scheduler last published for claims, which are decided on other goroutines.
type workload struct {
	// busy lists the tasks that have a job.
	busy []string
	// pressing is set if tasks that were begun earlier wait for a job, which come before new ones.
	pressing bool
}

// busyTasks implements team.ClaimRequest.Busy.
func (r *run) busyTasks() (busy []string, wanted bool) {
	load := r.workload.Load()
	return load.busy, r.startsJobs() && !load.pressing
}

// startsJobs reports whether the run still takes on work.
func (r *run) startsJobs() bool { return !r.stopping() && r.obstacle.Load() == nil }

// queueClaim begins a claim for the job's agent, and returns once that is decided or waits for a push. The function
// that it returns waits for the outcome. The request says when the claim is to be pushed.
func (j *job) queueClaim(ctx context.Context, request team.ClaimRequest) func() (*tasks.Grant, error) {
	var grant *tasks.Grant
	var err error
	queued, decided := make(chan struct{}), make(chan struct{})
	request.Team = j.team
	request.Busy = j.busyTasks
	request.Queued = sync.OnceFunc(func() { close(queued) })
	go func() {
		defer close(decided)
		grant, err = doOnce(ctx, j, team.TeamClaim, request)
	}()
	select {
	case <-queued:
	case <-decided:
	}
	return func() (*tasks.Grant, error) {
		<-decided
		return grant, err
	}
}

// claimTogether gives each job the best task that is left, as its grant. A job whose claim fails is given a task
// without a grant: it claims that by name, and the error is then that task's.
func (s *scheduler) claimTogether(ctx context.Context, jobs []*job) {
	push := make(chan struct{})
	var outcomes []func() (*tasks.Grant, error)
	for _, j := range jobs {
		outcomes = append(outcomes, j.queueClaim(ctx, team.ClaimRequest{Deciding: ctx, Push: push}))
	}
	close(push)
	var failed []*job
	for i, j := range jobs {
		var err error
		j.grant, err = outcomes[i]()
		if err != nil {
			failed = append(failed, j)
		}
	}
	left := slices.Clone(s.snapshot.Next)
	for _, j := range jobs {
		if j.grant != nil {
			j.task = j.grant.TaskID()
			left = slices.DeleteFunc(left, func(task string) bool { return task == j.task })
		}
	}
	for i := range min(len(failed), len(left)) {
		failed[i].task = left[i]
	}
}

// claimAlong lets the job's next claim wait for the push that lands its task. Once stop has returned, j.next holds
// that claim if it was granted. One that fails is left to the scheduler.
func (j *job) claimAlong(ctx context.Context) (stop func()) {
	if !j.team.Shared || j.next != nil {
		return func() {}
	}
	j.claimsAlong.Store(true)
	waiting, withdraw := context.WithCancel(ctx)
	outcome := j.queueClaim(ctx, team.ClaimRequest{Deciding: waiting, After: j.task})
	return func() {
		withdraw()
		j.next, _ = outcome()
		j.claimsAlong.Store(j.next != nil)
	}
}

// takeLease is ensureLease for a job that may have been granted its lease already.
func (j *job) takeLease(ctx context.Context) (tasks.TaskShowResult, error) {
	grant := j.grant
	if grant == nil {
		return j.ensureLease(ctx)
	}
	if j.ctx.Err() != nil || !j.startsJobs() {
		return tasks.TaskShowResult{}, errLeft
	}
	shown, err := j.readTask(ctx)
	if err != nil {
		return shown, err
	}
	j.grant = nil
	claimed, err := doOnce(ctx, j, team.Begin(grant), struct{}{})
	switch {
	case isTemporary(err):
		return j.ensureLease(ctx)
	case ops.HasCode(err, ops.LeaseLost):
		return shown, errLeft
	}
	j.workedBefore = grant.HadBranch()
	j.setLease(claimed)
	j.dir = claimed.Worktree
	return shown, err
}

// giveBack undoes the job's grant, if no work has begun under it.
func (j *job) giveBack(ctx context.Context) {
	if j.grant == nil {
		return
	}
	_, err := doOnce(context.WithoutCancel(ctx), j, team.GiveBack(j.grant), struct{}{})
	if err != nil {
		j.say(Warning, "the lease was not released: %v", err)
	}
	j.grant = nil
}
