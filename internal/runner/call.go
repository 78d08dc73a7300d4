package runner

import (
	"context"
	"time"

	"lodestar/internal/forge"
	"lodestar/internal/ops"
)

// own returns the job under which the supervisor acts for itself.
func (r *run) own() *job { return &job{run: r} }

// do runs an operation for a job. It waits out a remote or a lock that is unavailable.
func do[Req, Res any](ctx context.Context, j *job, op *ops.Op[Req, Res], req Req) (Res, error) {
	const longestWait = 32 * time.Second
	for wait := time.Second / 2; ; wait *= 2 {
		res, err := doOnce(ctx, j, op, req)
		running := j.working != nil && !j.stopping()
		if !isTemporary(err) || !running || wait > longestWait {
			return res, err
		}
		j.say(Warning, "%v; trying again in %s", err, wait)
		if err := pause(ctx, wait); err != nil {
			return res, err
		}
	}
}

// doOnce runs an operation for a job, and passes its warnings on.
func doOnce[Req, Res any](ctx context.Context, j *job, op *ops.Op[Req, Res], req Req) (res Res, err error) {
	env := j.env
	env.Agent = j.agent.AgentID
	reply := op.Do(ctx, env, req)
	for _, warning := range reply.Warnings {
		j.say(Warning, "%s", warning)
	}
	if !reply.OK {
		return res, reply.Error
	}
	return *reply.Data, nil
}

// withoutFetch returns an operation without the fetch that it begins with, for a run that has just fetched.
func withoutFetch[Req, Res any](op ops.Op[Req, Res]) *ops.Op[Req, Res] {
	op.MovesCode = false
	return &op
}

// isTemporary reports whether waiting may help. A forge that wants a login has the same code as one that is down.
func isTemporary(err error) bool {
	return ops.HasCode(err, ops.Busy, ops.RemoteUnavailable) && !forge.NeedsPerson(ops.Classify(err).Cause)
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
