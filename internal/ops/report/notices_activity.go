package report

import (
	"context"

	"lodestar/gitstore"
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// runningLock is held by a plan's run. The run's own lock will not do: to try it could keep a run from starting.
func runningLock(planID string) string { return "notify/running/" + planID }

// MarkRunning tells senders that a run is at work on a plan, until done is called or this process ends.
func MarkRunning(ctx context.Context, git *gitstore.Store, planID string) (done func(), err error) {
	return git.Lock(ctx, runningLock(planID))
}

// activity is what is at work on a plan. On its way it passes through states in which a person would be needed if it
// stopped there. A sender starts when it ends, so that nothing is missed.
type activity struct {
	// running is a run, and moving a landing or a merge.
	running, moving bool
}

func activityOf(c *ops.Call, p *state.Plan) (a activity, err error) {
	a.running, err = isLocked(c, runningLock(p.ID))
	if err != nil {
		return a, err
	}
	a.moving, err = isLocked(c, "moves/"+p.ID)
	if err != nil {
		return a, err
	}
	// If the plan has changed since p was read, either may have ended just now.
	err = c.State.ViewPlan(p.ID, func(now *state.Plan) error {
		if now.Commit() != p.Commit() {
			a = activity{running: true, moving: true}
		}
		return nil
	})
	return a, err
}

func isLocked(c *ops.Call, name string) (bool, error) {
	unlock, free, err := c.State.Git.TryLock(name)
	if free {
		unlock()
	}
	return !free, err
}

// settles reports whether the activity is expected to deal with a need without a person. Needs itself leaves out what
// a run is going to verify or merge.
func (a activity) settles(p *state.Plan, need ops.Need) bool {
	switch {
	case need.Kind == ops.NeedStart:
		return a.running
	case need.Kind == ops.NeedConflict || need.Kind == ops.NeedFix:
		t, err := p.Task(need.TaskID)
		return err == nil && a.running && t.Progress.Review // the run gives it to a worker, and then asks for the review
	case !a.moving:
		return false
	case need.TaskID == "":
		return p.State() == plan.Merging
	}
	t, err := p.Task(need.TaskID)
	return err == nil && t.Progress.Landing()
}
