package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/ops/team"
)

// fatal lists the failures that no other task would be spared.
func fatal() []ops.Code {
	return []ops.Code{
		ops.Untrusted, ops.NoIdentity, ops.ReadOnly, ops.DiskFull, ops.CorruptState, ops.NewerFormat, ops.RemoteUnavailable,
		ops.RemoteRefused, ops.RemoteRewound, ops.LaunchFailed,
	}
}

// signalLag is how long this process may take to notice a signal.
const signalLag = 200 * time.Millisecond

// settle leaves the task as the way that its job ended calls for.
func (j *job) settle(ctx context.Context, err error) {
	if err == nil {
		return
	}
	if ops.StopsRun(err) {
		j.obstacle.CompareAndSwap(nil, ops.Classify(err))
		j.say(Waiting, "no more tasks are started: %v", err)
		j.release(context.WithoutCancel(ctx), "")
		return
	}
	_, held := errors.AsType[*heldError](err)
	if is(err, fatal()...) {
		j.stop(err)
	}
	if !held && !errors.Is(err, errLeft) {
		// Ctrl-C also kills git, whose failure can arrive first. That is no reason to hold the task.
		_ = pause(j.ctx, signalLag)
	}
	why := j.stopReason(ctx)
	ctx = context.WithoutCancel(ctx)
	switch {
	case errors.Is(err, errLeft):
		j.release(ctx, "")
	case errors.Is(err, errLost) || is(err, ops.LeaseLost):
		j.say(Released, "stopped, because %v; edits are kept in %s", errLost, j.dir)
	case !held && j.working.Err() != nil:
		if j.feedback != "" {
			why += ". It had yet to put this right: " + clip(j.feedback)
		}
		j.save(ctx, why)
		j.release(ctx, "stopped and released; edits are kept in "+j.dir)
	default:
		j.putOnHold(ctx, strings.ToValidUTF8(err.Error(), "?"))
	}
}

func (j *job) stopReason(ctx context.Context) string {
	if cause := context.Cause(j.working); ctx.Err() == nil && cause != nil {
		reason, _, _ := strings.Cut(cause.Error(), ";")
		return reason
	}
	return "the run was interrupted"
}

func (j *job) putOnHold(ctx context.Context, reason string) {
	_, err := do(ctx, j, &tasks.TaskUpdate, tasks.TaskUpdateRequest{TaskRequest: j.asHolder().TaskRequest, Hold: &reason})
	switch {
	case err == nil:
		j.effort = effort{}
		j.say(Held, "held for a person: %s", reason)
	case is(err, ops.WrongStatus):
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
	if _, err := do(ctx, j, team.TeamSave, team.TeamSaveRequest{HolderRequest: j.asHolder(), Why: strings.ToValidUTF8(why, "?")}); err != nil && !is(err, ops.LeaseLost) {
		j.say(Warning, "no savepoint was written: %v", err)
	}
}

func (j *job) release(ctx context.Context, announcement string) {
	if j.lease().LeaseID == "" {
		return
	}
	_, err := do(ctx, j, &tasks.TaskRelease, tasks.TaskReleaseRequest{HolderRequest: j.asHolder()})
	if err != nil && !is(err, ops.LeaseLost, ops.NotHolder) {
		j.say(Warning, "the lease was not released: %v", err)
	} else if announcement != "" {
		j.say(Released, "%s", announcement)
	}
}

// keepLease renews the job's lease until stop is called.
func (j *job) keepLease(ctx context.Context) (stop func()) {
	const soonest = 20 * time.Millisecond
	request, expires := ops.TaskRenewRequest{HolderRequest: j.asHolder()}, j.lease().ExpiresAt
	if request.Lease == "" {
		return func() {}
	}
	keeping, cancel := context.WithCancel(ctx)
	var keeper sync.WaitGroup
	keeper.Go(func() {
		for pause(keeping, max(soonest, time.Until(expires)/2)) == nil {
			switch reply := ops.TaskRenew.Do(keeping, j.env, request); {
			case reply.OK:
				expires = reply.Data.ExpiresAt
				j.setLease(tasks.TaskClaimResult{LeaseID: request.Lease, ExpiresAt: expires})
			case is(reply.Error, ops.LeaseLost, ops.NotHolder):
				return // the scheduler tells a lease that was taken from one that the worker ended
			default:
				expires = time.Now().Add(2 * remotePoll)
			}
		}
	})
	return func() { cancel(); keeper.Wait() }
}
