package runner

import (
	"context"
	"sync"

	"lodestar/internal/ops"
	"lodestar/internal/ops/team"
)

// reservations are the tasks that the run will verify itself, and so do not wait for a person when they are done.
// The empty task stands for the plan's merge.
type reservations struct {
	sync.Mutex
	release map[string]func()
}

// reserve adds a task to the run's reservations. Without one the task is only listed too early, so the run goes on.
func (r *run) reserve(ctx context.Context, task string) {
	r.reserved.Lock()
	defer r.reserved.Unlock()
	if r.reserved.release[task] != nil {
		return
	}
	reply := team.TeamReserve.Do(ctx, r.env, ops.TaskRef{Plan: r.plan, Task: task})
	if reply.OK {
		r.reserved.release[task] = *reply.Data
	} else if ctx.Err() == nil {
		r.own().warnOf(reply.Error)
	}
}

// unreserve ends the reservations of the tasks for which ends is true.
func (r *run) unreserve(ends func(task string) bool) {
	r.reserved.Lock()
	defer r.reserved.Unlock()
	for task, release := range r.reserved.release {
		if ends(task) {
			release()
			delete(r.reserved.release, task)
		}
	}
}

// reserveFinished reserves the finished tasks that wait for a job, unless a person has been told of them already. It
// gives up those that someone else has dealt with.
func (s *scheduler) reserveFinished(ctx context.Context) {
	queued := map[string]bool{}
	for _, f := range s.snapshot.Finished {
		if !f.ForReview && s.failedVerify[f.Task] == "" && s.efforts[f.Task].waits == "" {
			queued[f.Task] = true
			s.reserve(ctx, f.Task)
		}
	}
	s.unreserve(func(task string) bool { return task != "" && s.jobs[task] == nil && !queued[task] })
}
