package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/team"
	"lodestar/internal/phrase"
	"lodestar/plan"
)

// remotePoll is how often the remote is asked in shared mode, since it cannot call back.
const remotePoll = 3 * time.Second

// errLost ends a job whose task was taken from it.
var errLost = errors.New("its lease was taken away")

// scheduler starts a job for each task that can be worked on. Only its own goroutine touches it.
type scheduler struct {
	*run
	jobs  map[string]*job
	ended chan *job
	// tried has, for tasks that are done, the evidence on which verifying them has come to nothing.
	tried map[string]string
	// efforts has what the tasks' earlier jobs have put in.
	efforts map[string]effort
	// told has the needs that were announced.
	told []ops.Need
	// idle is set once it was announced that only others work.
	idle bool
}

// schedule runs jobs until the plan is complete or cannot go on. All of them have ended when it returns.
func (r *run) schedule(ctx context.Context) error {
	s := &scheduler{run: r, jobs: map[string]*job{}, ended: make(chan *job), tried: map[string]string{}, efforts: map[string]effort{}}
	var poll <-chan time.Time
	if r.team.Shared {
		poll = time.Tick(remotePoll)
	}
	for fetch := false; ; {
		if err := s.fill(ctx, fetch); err != nil {
			r.stop(err)
		}
		if len(s.jobs) == 0 {
			if over, err := s.over(); over && (fetch || !r.team.Shared || r.stopping()) {
				return err
			} else if fetch = over; over {
				continue // the remote may know better
			}
		}
		changes, stopped, freed := r.changes, r.working.Done(), at(r.survey.OthersUntil)
		if r.stopping() {
			changes, stopped, freed, poll = nil, nil, nil, nil
		}
		fetch = false
		select {
		case j := <-s.ended:
			delete(s.jobs, j.task)
			s.efforts[j.task] = j.effort
		case <-poll:
			fetch = true
		case <-changes:
		case <-freed:
		case <-stopped:
		}
	}
}

// stopping reports whether workers have been told to stop.
func (r *run) stopping() bool { return r.working.Err() != nil }

func at(t time.Time) <-chan time.Time {
	if t.IsZero() {
		return nil
	}
	return time.After(time.Until(t) + time.Millisecond)
}

// fill acts on the plan as it stands, until nothing more can be started.
func (s *scheduler) fill(ctx context.Context, fetch bool) error {
	for ctx.Err() == nil {
		busy := map[string]string{}
		for task, j := range s.jobs {
			busy[task] = j.lease().LeaseID
		}
		if err := s.look(ctx, busy, fetch); err != nil {
			return err
		}
		fetch = false
		for _, task := range s.survey.Lost {
			s.jobs[task].cancel(errLost)
		}
		if err := s.halted(); err != nil {
			return err
		}
		if started, err := s.startOne(ctx); !started || err != nil {
			return err
		}
	}
	return nil
}

// halted returns an error if the last survey found that someone has stopped the plan.
func (r *run) halted() error {
	if state := r.survey.State; state == plan.Paused || state == plan.Abandoned {
		return refusal(ops.Interrupted, "plan %s is %s; edits are kept in the tasks' worktrees", r.plan, state)
	}
	return nil
}

// startOne starts the most pressing job, if there is one and room for it.
func (s *scheduler) startOne(ctx context.Context) (bool, error) {
	obstructed := s.obstacle.Load() != nil
	if s.stopping() || obstructed || len(s.jobs) >= s.options.jobs {
		return false, nil
	}
	task, work := s.survey.Next, (*job).complete
	untried := slices.IndexFunc(s.survey.Finished, func(f team.Finished) bool { return s.tried[f.Task] != f.Evidence })
	switch {
	case len(s.survey.Orphans) > 0:
		orphan := s.survey.Orphans[0]
		task, work = orphan.TaskID, func(j *job, ctx context.Context) error { return j.adopt(ctx, orphan) }
	case untried >= 0:
		f := s.survey.Finished[untried]
		task, work, s.tried[f.Task] = f.Task, (*job).verify, f.Evidence
	case task == "":
		return false, nil
	}
	j, err := s.hire(ctx, task)
	if err != nil {
		return false, err
	}
	s.jobs[task], j.effort, s.idle = j, s.efforts[task], false
	j.ctx, j.cancel = context.WithCancelCause(s.working)
	go func() {
		defer j.cancel(nil)
		j.settle(ctx, work(j, ctx))
		j.retire(ctx)
		s.ended <- j
	}()
	return true, nil
}

// over says whether the run has to end now that no job runs, and why.
func (s *scheduler) over() (bool, error) {
	switch {
	case s.survey.State.Compare(plan.Complete) >= 0 && s.survey.State != plan.Abandoned:
		return true, nil
	case s.obstacle.Load() != nil:
		return true, s.obstacle.Load()
	case s.stopping():
		return true, context.Cause(s.working)
	case !s.survey.OthersUntil.IsZero():
		if !s.idle {
			s.idle = true
			s.own().say(Waiting, "waiting for the tasks that others work on")
		}
		return false, nil
	case s.Wait:
		s.told = s.tell(s.told)
		return false, nil
	}
	return true, s.heldUp()
}

// tell announces the needs that are not among those told before, and returns all.
func (r *run) tell(told []ops.Need) []ops.Need {
	for _, need := range r.survey.Needs {
		if !slices.Contains(told, need) {
			r.emit(Event{Kind: Waiting, TaskID: need.TaskID, Text: need.Reason + ": " + need.Cmd, Needs: []ops.Need{need}})
		}
	}
	return r.survey.Needs
}

func (r *run) heldUp() error {
	left := r.survey.Counts.Unfinished()
	e := refusal(ops.Held, "plan %s cannot go on without a person, with %s", r.plan, phrase.Count(left, "unfinished task"))
	e.Details.Remaining = &left
	for _, need := range r.survey.Needs {
		if need.TaskID != "" {
			e.Details.Tasks = append(e.Details.Tasks, need.TaskID)
		}
	}
	if len(r.survey.Needs) == 0 {
		e.Message += ": none of them is released for work"
	}
	return e
}
