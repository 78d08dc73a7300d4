package runner

import (
	"context"
	"slices"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/plan"
)

// The remote of shared mode cannot call back. It is asked every remotePoll while the run has room for a job. A run
// without room learns from its own pushes, and asks only after quietPoll without one, so that a pause reaches it.
const (
	remotePoll = 3 * time.Second
	quietPoll  = 30 * time.Second
)

// errLost ends a job whose task was taken from it.
var errLost = refusal(ops.LeaseLost, "its lease was taken away")

// scheduler starts a job for each task that can be worked on. Only its own goroutine touches it.
type scheduler struct {
	*run
	jobs  map[string]*job
	ended chan *job
	// failedVerify maps a task to the evidence on which verifying it failed, so that it is not tried twice.
	failedVerify map[string]string
	// efforts has what the tasks' earlier jobs have put in.
	efforts map[string]effort
	// told has the needs that were announced.
	told []ops.Need
	// idle is set once it was announced that only others work.
	idle bool
}

// schedule runs jobs until the plan is complete or cannot go on. All of them have ended when it returns.
func (r *run) schedule(ctx context.Context) error {
	s := &scheduler{
		run: r, jobs: map[string]*job{}, ended: make(chan *job),
		failedVerify: map[string]string{}, efforts: map[string]effort{},
	}
	fetch := false
	heard := time.Now()
	for {
		if err := s.startJobs(ctx, fetch); err != nil {
			r.stop(err)
		}
		if len(s.jobs) == 0 {
			over, err := s.over()
			remoteMayKnowBetter := r.team.Shared && !fetch && !r.stopping() && (err != nil || r.plan == plan.BacklogID)
			if over && remoteMayKnowBetter {
				fetch = true
				continue
			}
			if over {
				return err
			}
		}
		if fetch {
			heard = time.Now()
		}
		poll := s.pollAfter(heard)
		changes := r.changes
		stopped := r.working.Done()
		freed := at(r.snapshot.OthersUntil)
		if r.stopping() { // only the jobs' ends are left to wait for
			changes, stopped, freed, poll = nil, nil, nil, nil
		}
		fetch = false
		select {
		case j := <-s.ended:
			s.jobEnded(ctx, j)
			heard = time.Now()
		case <-poll:
			fetch = true
		case <-changes:
		case <-freed:
		case <-stopped:
		}
	}
}

// pollAfter returns a channel that receives when the remote is to be asked again, or never outside shared mode.
func (s *scheduler) pollAfter(heard time.Time) <-chan time.Time {
	switch {
	case !s.team.Shared:
		return nil
	case s.hasRoom():
		return at(heard.Add(remotePoll))
	}
	return at(heard.Add(quietPoll))
}

// at returns a channel that receives just after t, or never for the zero time.
func at(t time.Time) <-chan time.Time {
	if t.IsZero() {
		return nil
	}
	return time.After(time.Until(t) + time.Millisecond)
}

// startJobs acts on the plan as it stands, until nothing more can be started.
func (s *scheduler) startJobs(ctx context.Context, fetch bool) error {
	for ctx.Err() == nil {
		busy := map[string]string{}
		for task, j := range s.jobs {
			busy[task] = j.lease().LeaseID
		}
		if err := s.refresh(ctx, busy, fetch); err != nil {
			return err
		}
		fetch = false
		s.snapshot.Orphans = slices.DeleteFunc(s.snapshot.Orphans, s.isNextTask)
		s.publishWorkload()
		for _, task := range s.snapshot.Lost {
			s.jobs[task].cancel(errLost)
		}
		for _, task := range s.snapshot.Reported {
			s.jobs[task].noteReported(busy[task])
		}
		if err := s.announceApproved(ctx); err != nil {
			return err
		}
		s.announceReviews()
		s.reserveFinished(ctx)
		if err := s.planStopped(s.snapshot.State); err != nil {
			return err
		}
		started, err := s.startSome(ctx)
		if !started || err != nil {
			return err
		}
	}
	return nil
}

// over says whether the run has to end now that no job runs, and why.
func (s *scheduler) over() (bool, error) {
	switch {
	case s.snapshot.State.Compare(plan.Complete) >= 0 && s.snapshot.State != plan.Abandoned:
		return true, nil
	case s.obstacle.Load() != nil:
		return true, s.obstacle.Load()
	case s.stopping():
		return true, context.Cause(s.working)
	case s.plan == plan.BacklogID && len(s.snapshot.Left) == 0:
		return true, nil
	case !s.snapshot.OthersUntil.IsZero():
		if !s.idle {
			s.idle = true
			s.own().say(Waiting, "waiting for the tasks that others work on")
		}
		return false, nil
	case s.Wait:
		s.told = s.announceNeeds(s.told)
		return false, nil
	}
	return true, s.needsPerson()
}

// announceNeeds announces the needs that are not among those told before, and returns all.
func (r *run) announceNeeds(told []ops.Need) []ops.Need {
	for _, need := range r.snapshot.Needs {
		r.announceNeed(need, told)
	}
	return r.snapshot.Needs
}

// announceNeed announces a need unless it is among those told before, and reports whether it did.
func (r *run) announceNeed(need ops.Need, told []ops.Need) bool {
	if slices.ContainsFunc(told, func(other ops.Need) bool { return other.Key == need.Key }) {
		return false
	}
	r.emit(Event{Kind: Waiting, TaskID: need.TaskID, Text: need.Reason + ": " + need.Cmd, Needs: []ops.Need{need}})
	return true
}

func (r *run) needsPerson() error {
	const mostHints = 3
	left := r.snapshot.Counts.Unfinished()
	e := refusal(ops.Held, "plan %s cannot go on without a person, with %s", r.plan, phrase.Count(left, "unfinished task"))
	if r.plan == plan.BacklogID {
		left = len(r.snapshot.Left)
		e.Message = "the run cannot go on with " + phrase.Few(r.snapshot.Left) + " without a person"
	}
	e.Details.Remaining = &left
	for _, need := range r.snapshot.Needs {
		if need.TaskID != "" {
			e.Details.Tasks = append(e.Details.Tasks, need.TaskID)
		}
		if len(e.Hints) < mostHints {
			e.Hints = append(e.Hints, ops.Next{Intent: need.Intent, Cmd: need.Cmd})
		}
	}
	if len(r.snapshot.Needs) == 0 && r.plan == plan.BacklogID {
		e.Message += ": it waits for other tasks to be finished and merged, or is not released for work"
	} else if len(r.snapshot.Needs) == 0 {
		e.Message += ": none of them is released for work"
	}
	return e
}
