package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/ops/team"
	"lodestar/plan"
)

func (j *job) lease() tasks.TaskClaimResult {
	j.claiming.Lock()
	defer j.claiming.Unlock()
	return j.claimed
}

func (j *job) setLease(claimed tasks.TaskClaimResult) {
	j.claiming.Lock()
	defer j.claiming.Unlock()
	j.claimed = claimed
}

// noteReported notes that the worker with this lease has marked its task done, or asked a question.
func (j *job) noteReported(leaseID string) {
	j.claiming.Lock()
	defer j.claiming.Unlock()
	j.reported = leaseID
}

func (j *job) hasReported() bool {
	j.claiming.Lock()
	defer j.claiming.Unlock()
	return j.reported != "" && j.reported == j.claimed.LeaseID
}

func (j *job) asHolder() ops.HolderRequest {
	return ops.HolderRequest{TaskRequest: ops.TaskRequest{Task: j.ref()}, Lease: j.lease().LeaseID}
}

// readTask returns the job's task, and notes what its workers are chosen and briefed by.
func (j *job) readTask(ctx context.Context) (tasks.TaskShowResult, error) {
	shown, err := do(ctx, j, &tasks.TaskShow, j.asHolder().TaskRequest)
	if err != nil {
		return shown, err
	}
	j.workedBefore = shown.Branch != ""
	j.specialists = nil
	for _, label := range shown.Labels {
		if role, ok := strings.CutPrefix(label, plan.RoleLabel); ok {
			j.specialists = append(j.specialists, role)
		}
	}
	return shown, nil
}

// ensureLease makes sure that the job has the task's lease, and returns the task as it was before. It fails with
// errLeft if the task cannot be claimed, as when a worker has marked it done.
func (j *job) ensureLease(ctx context.Context) (tasks.TaskShowResult, error) {
	shown, err := j.readTask(ctx)
	if err != nil {
		return shown, err
	}
	if _, err := os.Stat(j.dir); errors.Is(err, fs.ErrNotExist) {
		j.release(ctx, "") // a new claim makes the worktree again
	}
	if j.lease().LeaseID != "" {
		_, err = do(ctx, j, &ops.TaskRenew, ops.TaskRenewRequest{HolderRequest: j.asHolder()})
		if err == nil {
			j.countRetry(ctx)
		}
		if !ops.HasCode(err, ops.LeaseLost) {
			return shown, err
		}
		j.setLease(tasks.TaskClaimResult{})
	}
	return shown, j.claim(ctx)
}

// countRetry records an attempt that goes on under the lease of one that failed.
func (j *job) countRetry(ctx context.Context) {
	if !j.retrying {
		return
	}
	j.retrying = false
	_, err := do(ctx, j, team.TeamCountRetry, ops.TaskRef{Plan: j.plan, Task: j.task})
	if err != nil && ctx.Err() == nil {
		j.say(Warning, "the attempt was not counted: %v", err)
	}
}

func (j *job) claim(ctx context.Context) error {
	if err := context.Cause(j.ctx); err != nil {
		return err
	}
	claimed, err := do(ctx, j, &tasks.TaskClaim, tasks.TaskClaimRequest{Task: j.ref(), Worktree: true})
	if ops.HasCode(err, ops.AlreadyClaimed, ops.NotClaimable, ops.NotFound) {
		return errLeft
	}
	j.retrying = false // the claim counts as the attempt
	j.setLease(claimed)
	j.dir = claimed.Worktree
	return err
}

// release ends the job's lease, if it has one, and then makes the announcement, if there is one.
func (j *job) release(ctx context.Context, announcement string) {
	if j.lease().LeaseID == "" {
		return
	}
	_, err := do(ctx, j, &tasks.TaskRelease, tasks.TaskReleaseRequest{HolderRequest: j.asHolder()})
	if err != nil && !ops.HasCode(err, ops.LeaseLost, ops.NotHolder) {
		j.say(Warning, "the lease was not released: %v", err)
	} else if announcement != "" {
		j.say(Released, "%s", announcement)
	}
}

// keepLease renews the job's lease until stop is called.
func (j *job) keepLease(ctx context.Context) (stop func()) {
	request := ops.TaskRenewRequest{HolderRequest: j.asHolder()}
	if request.Lease == "" {
		return func() {}
	}
	renewing, cancel := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() { j.renewUntilCancelled(renewing, request) })
	return func() {
		cancel()
		renewer.Wait()
	}
}

func (j *job) renewUntilCancelled(ctx context.Context, request ops.TaskRenewRequest) {
	const shortestWait = 20 * time.Millisecond
	expires := j.lease().ExpiresAt
	for {
		if err := pause(ctx, max(shortestWait, time.Until(expires)/2)); err != nil {
			return
		}
		reply := ops.TaskRenew.Do(ctx, j.env, request)
		switch {
		case reply.OK:
			expires = reply.Data.ExpiresAt
			j.setLease(tasks.TaskClaimResult{LeaseID: request.Lease, ExpiresAt: expires})
		case ops.HasCode(reply.Error, ops.LeaseLost, ops.NotHolder):
			return // the scheduler tells a lease that was taken from one that the worker ended
		default:
			expires = time.Now().Add(2 * remotePoll)
		}
	}
}
