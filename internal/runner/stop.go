package runner

import (
	"context"
	"errors"

	"lodestar/internal/ops"
	"lodestar/internal/ops/team"
	"lodestar/plan"
)

// interruption ends a run that can be resumed. The reason alone goes into the tasks' savepoints.
type interruption struct{ reason, advice string }

func (e *interruption) Error() string { return e.reason + "; " + e.advice }
func (e *interruption) Unwrap() error { return refusal(ops.Interrupted, "%s", e.Error()) }

var errSignal = &interruption{reason: "the run was interrupted", advice: "edits are kept, and running it again resumes"}

// orSignal returns errSignal for an error that a signal caused, and any other as it is. Ctrl-C also reaches git and its
// hooks, whose end can be known before the run's context is cancelled.
func orSignal(err error) error {
	if team.IsInterruption(err) && !ops.IsError[*interruption](err) {
		return errSignal
	}
	return err
}

// stop tells all workers to stop. The first cause is the one that the run ends with.
func (r *run) stop(cause error) { r.stopWorking(orSignal(cause)) }

// stopping reports whether workers have been told to stop.
func (r *run) stopping() bool { return r.working.Err() != nil }

// stopReason says why workers have been told to stop, for a savepoint.
func (r *run) stopReason(ctx context.Context) string {
	if ctx.Err() != nil {
		return errSignal.reason
	}
	cause := context.Cause(r.working)
	if interrupted, ok := errors.AsType[*interruption](cause); ok {
		return interrupted.reason
	}
	return cause.Error()
}

// planStopped returns an error if someone has paused or abandoned the plan.
func (r *run) planStopped(state plan.State) error {
	if state != plan.Paused && state != plan.Abandoned {
		return nil
	}
	reason := "plan " + r.plan + " is " + string(state)
	return &interruption{reason: reason, advice: "edits are kept in the tasks' worktrees"}
}

// stopIfPlanStopped reads the plan itself, since a job can meet a pause before the scheduler has seen it.
func (j *job) stopIfPlanStopped(ctx context.Context) {
	if j.stopping() {
		return
	}
	now, err := do(ctx, j, team.TeamSnapshot, team.SnapshotRequest{Team: j.team})
	if err != nil {
		j.stop(err) // as the scheduler does with a plan that it cannot read
		return
	}
	if err := j.planStopped(now.State); err != nil {
		j.stop(err)
	}
}
