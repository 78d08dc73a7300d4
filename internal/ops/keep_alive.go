package ops

import (
	"context"
	"time"

	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/plan"
)

// KeepAlive renews a lease until stop is called. If the lease is lost, the context ends and stop says so.
func (c *Call) KeepAlive(ref TaskRef, held *lease.Lease) (_ context.Context, stop func() error) {
	ctx, cancel := context.WithCancel(c.Ctx)
	lost := make(chan error, 1)
	if held == nil {
		return ctx, func() error { cancel(); return nil }
	}
	env := Env{Git: c.State.Git, Elsewhere: true, Clock: c.Env.Clock}
	request := TaskRenewRequest{HolderRequest: HolderRequest{TaskRequest{ref.String()}, held.ID}}
	go func() {
		defer close(lost)
		for wait := held.Expires.Sub(c.Now()) - held.TTL/2; ; wait = max(held.TTL/3, 10*time.Millisecond) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
			}
			// Any other failure may pass, and the fence after the checks has the last word.
			if reply := TaskRenew.Do(c.Ctx, env, request); !reply.OK && reply.Error.Code == LeaseLost {
				lost <- reply.Error
				cancel()
				return
			}
		}
	}()
	return ctx, func() error { cancel(); return <-lost }
}

func LeaseLength(text string) (time.Duration, error) {
	ttl, err := Duration("ttl", text)
	if err == nil && text != "" && ttl < time.Millisecond {
		err = Refuse(InvalidInput, "ttl %q leaves no time to work", text)
	}
	return ttl, err
}

// TaskRenewRequest extends a lease.
type TaskRenewRequest struct {
	HolderRequest
	TTL string `json:"ttl,omitempty" value:"DURATION" jsonschema:"a new length for the lease, such as 1h"`
}

// TaskRenewResult is the extended lease.
type TaskRenewResult struct {
	TaskID    string    `json:"task_id"`
	Plan      string    `json:"plan"`
	LeaseID   string    `json:"lease_id"`
	ExpiresAt time.Time `json:"expires_at"`
}

// TaskRenew extends a lease.
var TaskRenew = Op[TaskRenewRequest, TaskRenewResult]{Info{
	Name: "task.renew", Effect: Writes, Summary: "Extend a lease",
	Explain: `Any write by the holder extends the lease, so this is for long stretches without one.
A lease that ran out can be renewed if nobody has taken the task. On lease_lost, stop working on it.`,
}, runTaskRenew}

func runTaskRenew(c *Call, req TaskRenewRequest) (res TaskRenewResult, err error) {
	ttl, err := LeaseLength(req.TTL)
	if err != nil {
		return res, err
	}
	h, err := c.AsHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	_, err = h.Write("renew", func(p *state.Plan, t *plan.Task) error {
		held := t.Progress.Lease
		held.Extend(p.Now())
		if ttl > 0 {
			held.Resize(p.Now(), ttl)
		}
		res = TaskRenewResult{t.ID, p.ID, held.ID, held.Expires}
		return nil
	})
	return res, err
}
