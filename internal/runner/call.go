package runner

import (
	"context"
	"time"

	"lodestar/internal/ops"
)

// own returns the job under which the supervisor acts for itself.
func (r *run) own() *job { return &job{run: r} }

// do runs an operation for a job, and passes its warnings on. It waits out a remote or a lock that is unavailable.
func do[Req, Res any](ctx context.Context, j *job, op *ops.Op[Req, Res], req Req) (res Res, err error) {
	const longestWait = 32 * time.Second
	env := j.env
	env.Agent = j.agent.AgentID
	for wait := time.Second / 2; ; wait *= 2 {
		reply := op.Do(ctx, env, req)
		for _, warning := range reply.Warnings {
			j.say(Warning, "%s", warning)
		}
		if reply.OK {
			return *reply.Data, nil
		}
		temporary := ops.HasCode(reply.Error, ops.Busy, ops.RemoteUnavailable)
		running := j.working != nil && !j.stopping()
		if !temporary || !running || wait > longestWait {
			return res, reply.Error
		}
		j.say(Warning, "%v; trying again in %s", reply.Error, wait)
		if err := pause(ctx, wait); err != nil {
			return res, err
		}
	}
}

// warnOf reports a failure that does not change what happens next.
func (j *job) warnOf(failure *ops.Error) {
	if failure != nil {
		j.say(Warning, "%v", failure)
	}
}

// pause waits for d, or returns why ctx ended first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
