package runner

import (
	"context"
	"maps"
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/ops/team"
)

// hasRoom reports whether another job may start.
func (s *scheduler) hasRoom() bool { return s.startsJobs() && len(s.jobs) < s.options.jobs }

// untried returns a task that is done and has not been judged as it stands, or nil.
func (s *scheduler) untried() *team.Finished {
	for _, f := range s.snapshot.Finished {
		if s.failedVerify[f.Task] != f.Evidence && s.jobs[f.Task] == nil {
			return &f
		}
	}
	return nil
}

// publishWorkload tells claims which tasks have a job, and whether others wait for one.
func (s *scheduler) publishWorkload() {
	pressing := len(s.snapshot.Orphans) > 0 || s.untried() != nil
	s.workload.Store(&workload{busy: slices.Collect(maps.Keys(s.jobs)), pressing: pressing})
}

// isNextTask reports whether a lease without a job may have come with a landing whose job is about to end.
func (s *scheduler) isNextTask(lease ops.Claim) bool {
	for _, j := range s.jobs {
		if j.claimsAlong.Load() && j.agent.AgentID == lease.AgentID {
			return true
		}
	}
	return false
}

// startSome starts the most pressing jobs, if there is room, and reports whether there were any.
func (s *scheduler) startSome(ctx context.Context) (bool, error) {
	if !s.hasRoom() {
		return false, nil
	}
	if len(s.snapshot.Orphans) > 0 {
		orphan := s.snapshot.Orphans[0]
		adopt := func(j *job, ctx context.Context) error { return j.adopt(ctx, orphan) }
		return true, s.startOn(ctx, orphan.TaskID, adopt)
	}
	if f := s.untried(); f != nil {
		s.failedVerify[f.Task] = f.Evidence
		return true, s.startOn(ctx, f.Task, (*job).verify)
	}
	if len(s.snapshot.Next) == 0 {
		return false, nil
	}
	return true, s.startNext(ctx)
}

func (s *scheduler) startOn(ctx context.Context, task string, work func(*job, context.Context) error) error {
	j, err := s.newJob(ctx, task)
	if err != nil {
		return err
	}
	s.start(ctx, j, work)
	return nil
}

// startNext claims as many of the ready tasks as there is room for, and starts their jobs.
func (s *scheduler) startNext(ctx context.Context) (err error) {
	var jobs []*job
	for range s.snapshot.Next {
		var j *job
		j, err = s.newJob(ctx, "")
		if err != nil {
			break
		}
		jobs = append(jobs, j)
	}
	if err == nil {
		s.claimTogether(ctx, jobs)
	}
	for _, j := range jobs {
		if j.task == "" { // others have taken what was ready
			j.freeAgent(ctx)
			continue
		}
		s.start(ctx, j, (*job).complete)
	}
	return err
}

// start runs a job on a goroutine of its own.
func (s *scheduler) start(ctx context.Context, j *job, work func(*job, context.Context) error) {
	s.jobs[j.task] = j
	s.publishWorkload()
	if !slices.Contains(s.begun, j.task) {
		s.begun = append(s.begun, j.task)
	}
	s.idle = false
	j.effort = s.efforts[j.task]
	j.ctx, j.cancel = context.WithCancelCause(s.working)
	go func() {
		defer j.cancel(nil)
		err := work(j, ctx)
		j.giveBack(ctx)
		j.end(ctx, err)
		// Freeing the agent is a write, which has watchers look again at what waits.
		j.unreserve(func(reserved string) bool { return reserved == j.task })
		j.freeAgent(ctx)
		s.ended <- j
	}()
}

// jobEnded keeps what the task's next job has to know, and starts the task that was claimed with its landing.
func (s *scheduler) jobEnded(ctx context.Context, j *job) {
	delete(s.jobs, j.task)
	s.efforts[j.task] = j.effort
	if j.tried != "" {
		s.failedVerify[j.task] = j.tried
	}
	if j.next == nil {
		return
	}
	next := &job{run: s.run, task: j.next.TaskID(), agent: j.agent, grant: j.next}
	if s.jobs[next.task] != nil { // a job was started for it while the claim was on its way
		next.giveBack(ctx)
		next.freeAgent(ctx)
		return
	}
	s.start(ctx, next, (*job).complete)
}
