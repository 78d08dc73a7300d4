package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/ops/team"
	"lodestar/internal/phrase"
)

// This file carries out what team.Decide says about a failure.

// feedback is what the next worker is told of earlier attempts.
type feedback struct {
	// work is what is wrong with the work. It still has to be put right when a later worker fails.
	work string
	// worker is how the last worker failed.
	worker string
}

func (f feedback) String() string {
	if f.work != "" && f.worker != "" {
		return f.work + "\n\nThen " + f.worker
	}
	return f.work + f.worker
}

// decidedError ends a job whose failure has been decided on already.
type decidedError struct {
	action team.Action
	cause  error
}

func (e *decidedError) Error() string { return e.cause.Error() }
func (e *decidedError) Unwrap() error { return e.cause }

// holdError ends a job whose task has to wait for a person.
func holdError(reason string) error {
	return &decidedError{action: team.Hold, cause: errors.New(reason)}
}

// isHold reports whether a job has ended with the decision to hold its task.
func isHold(err error) bool {
	decided, ok := errors.AsType[*decidedError](err)
	return ok && decided.action == team.Hold
}

func (j *job) decide(failure team.Failure) team.Decision {
	attempts := team.Attempts{Failed: j.failures, Limit: j.team.Attempts}
	if j.Attempts != nil {
		attempts.Limit = *j.Attempts
	}
	return team.Decide(failure, attempts)
}

// fail records a failed attempt. It returns nil if another follows, and otherwise the error that ends the job.
func (j *job) fail(failure team.Failure, next feedback) error {
	decision := j.decide(failure)
	j.retrying = decision.Attempts.Failed > j.failures
	j.failures = decision.Attempts.Failed
	switch decision.Action {
	case team.Retry:
		j.feedback = next
		j.say(Retry, "%s", decision.Reason)
		return nil
	case team.Hold:
		return holdError(decision.Reason)
	default:
		return &decidedError{action: decision.Action, cause: refusal(ops.LaunchFailed, "%s", decision.Reason)}
	}
}

// gaveUp reports whether an error means that the worker ended its own lease.
func (j *job) gaveUp(err error) bool {
	return ops.HasCode(err, ops.LeaseLost, ops.NotHolder) && j.ctx.Err() == nil
}

func (j *job) failGivenUp() error {
	const problem = "the worker gave the task up"
	return j.fail(team.Failure{Kind: team.WorkerGaveUp, Problem: problem}, feedback{worker: problem})
}

// end saves, releases or holds the task, as the error that ended its job calls for.
func (j *job) end(ctx context.Context, err error) {
	if err == nil {
		return
	}
	uncancelled := context.WithoutCancel(ctx)
	if errors.Is(err, errLeft) {
		j.release(uncancelled, "")
		return
	}
	switch j.actionAfter(ctx, err) {
	case team.StartNoMore:
		j.obstacle.CompareAndSwap(nil, ops.Classify(err))
		j.say(Waiting, "no more tasks are started: %v", err)
		j.release(uncancelled, "")
	case team.Leave:
		j.say(Released, "stopped, because %v; edits are kept in %s", errLost, j.dir)
	case team.StopRun:
		j.stop(err)
		why := j.stopReason(ctx)
		if pending := j.feedback.String(); pending != "" {
			why += ". It had yet to put this right: " + clip(pending)
		}
		j.save(uncancelled, why)
		j.release(uncancelled, "stopped and released; edits are kept in "+j.dir)
	default:
		j.putOnHold(uncancelled, strings.ToValidUTF8(err.Error(), "?"))
	}
}

// actionAfter returns what the policy does about the error that ended a job.
func (j *job) actionAfter(ctx context.Context, err error) team.Action {
	if decided, ok := errors.AsType[*decidedError](err); ok {
		return decided.action
	}
	failure := team.FailureOf(err)
	if failure.Kind == team.Unexpected {
		// An error that comes of the run's stopping says nothing about the task.
		j.stopIfPlanStopped(ctx)
		if j.stopping() {
			failure.Kind = team.Interrupted
		}
	}
	return j.decide(failure).Action
}

// refusals returns a line to add to the reason for a hold, if a host has refused anything.
func (j *job) refusals() string {
	if len(j.refused) == 0 {
		return ""
	}
	return "\nThe worker was refused: " + phrase.Few(j.refused)
}

func (j *job) putOnHold(ctx context.Context, reason string) {
	reason += j.refusals()
	request := tasks.TaskUpdateRequest{TaskRequest: j.asHolder().TaskRequest, Hold: &reason}
	_, err := do(ctx, j, &tasks.TaskUpdate, request)
	switch {
	case err == nil:
		j.effort = effort{}
		j.say(Held, "held for a person: %s", reason)
	case j.isThrough(ctx): // someone else has dealt with it meanwhile
	case ops.HasCode(err, ops.WrongStatus):
		j.say(Waiting, "done, and waits for a person: %s", reason)
	default:
		// Left ready, the task would be started again and again.
		j.stop(fmt.Errorf("hold %s after %s: %w", j.task, reason, err))
	}
}

// save leaves a savepoint, if the lease still stands.
func (j *job) save(ctx context.Context, why string) {
	if j.task == "" || j.lease().LeaseID == "" {
		return
	}
	request := team.SaveRequest{HolderRequest: j.asHolder(), Why: strings.ToValidUTF8(why, "?")}
	_, err := do(ctx, j, team.TeamSave, request)
	if err != nil && !ops.HasCode(err, ops.LeaseLost) {
		j.say(Warning, "the progress was not saved: %v", err)
	}
}
