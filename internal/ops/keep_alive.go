package ops

import (
	"context"
	"time"

	"lodestar/lease"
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
