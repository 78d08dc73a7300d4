package runner

import (
	"context"
	"slices"
	"sync"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/ops/team"
	"lodestar/internal/state"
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

// claimTogether gives each job the best task that is left, as its grant. A job whose claim fails is given a task
// without a grant: it claims that by name, and the error is then that task's.
func (s *scheduler) claimTogether(ctx context.Context, jobs []*job) {
	push := make(chan struct{})
	failed := make([]bool, len(jobs))
	var claims sync.WaitGroup
	for i, j := range jobs {
		begun := make(chan struct{})
		noteBegun := sync.OnceFunc(func() { close(begun) })
		request := team.ClaimRequest{Team: s.team, Deciding: ctx}
		request.Busy = func() ([]string, bool) {
			noteBegun()
			return s.busyTasks()
		}
		last := i == len(jobs)-1
		if !last {
			request.Deciding = state.Riding(ctx, push)
		}
		claims.Go(func() {
			grant, err := doOnce(ctx, j, team.TeamClaim, request)
			j.grant, failed[i] = grant, err != nil
			noteBegun()
			if last {
				close(push) // for those that its push has left behind
			}
		})
		<-begun
	}
	claims.Wait()
	left := slices.Clone(s.snapshot.Next)
	for _, j := range jobs {
		if j.grant != nil {
			j.task = j.grant.TaskID()
			left = slices.DeleteFunc(left, func(task string) bool { return task == j.task })
		}
	}
	for i, j := range jobs {
		if failed[i] && len(left) > 0 {
			j.task, left = left[0], left[1:]
		}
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
	request := team.ClaimRequest{Team: j.team, Busy: j.busyTasks, Deciding: state.Riding(waiting, nil), After: j.task}
	var rider sync.WaitGroup
	rider.Go(func() { j.next, _ = doOnce(ctx, j, team.TeamClaim, request) })
	return func() {
		withdraw()
		rider.Wait()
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
	claimed, err := doOnce(ctx, j, team.TeamBegin(grant), struct{}{})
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
	_, err := doOnce(context.WithoutCancel(ctx), j, team.TeamGiveBack(j.grant), struct{}{})
	if err != nil {
		j.say(Warning, "the lease was not released: %v", err)
	}
	j.grant = nil
}
