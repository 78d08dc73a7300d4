package report

import (
	"context"
	"os"
	"slices"
	"time"

	"lodestar/internal/ask"
	"lodestar/internal/ops"
	"lodestar/internal/state"
)

// Changes returns a channel that receives soon after anything that an Observer shows may have changed: a ref, an
// agent's activity, a worker's ask, or a lease that ran out. Signals are coalesced. It is closed when ctx ends.
// Until then, in shared mode, the remote's changes are fetched.
func (o *Observer) Changes(ctx context.Context) (<-chan struct{}, error) {
	// Activity is written by renaming a file, which changes its directory's time. Looking costs one system call.
	const pollEvery = 250 * time.Millisecond
	const debounce = 40 * time.Millisecond
	moved, err := o.env.Git.Watch(ctx, state.RefPrefix)
	if err != nil {
		return nil, err
	}
	activity := func() time.Time {
		if info, err := os.Stat(state.New(o.env.Git).ActivityDir()); err == nil {
			return info.ModTime()
		}
		return time.Time{}
	}
	// An ask also ends by its worker's death, which changes no file.
	asks := ask.In(o.env.Git.LocalDir()).Open
	changes := make(chan struct{}, 1)
	active, asked, expiry := activity(), asks(), o.nextExpiry(ctx)
	go func() {
		defer close(changes)
		defer ops.KeepFetching(ctx, o.env.Git)()
		tick := time.Tick(pollEvery)
		for {
			select {
			case <-ctx.Done():
				return
			case <-moved:
				time.Sleep(debounce) // writes come in bursts
			case now := <-tick:
				expired := !expiry.IsZero() && !now.Before(expiry)
				if !expired && activity().Equal(active) && slices.Equal(asks(), asked) {
					continue
				}
			}
			active, asked, expiry = activity(), asks(), o.nextExpiry(ctx)
			select {
			case changes <- struct{}{}:
			default:
			}
		}
	}()
	return changes, nil
}

// nextExpiry returns when the first live lease runs out, or the zero time.
func (o *Observer) nextExpiry(ctx context.Context) time.Time {
	// Whoever reads next is told of an error.
	first, _ := observe(ctx, o, func(c *ops.Call) (first time.Time, err error) {
		err = c.EachOpenPlan(func(p *state.Plan) error {
			for _, h := range p.LiveLeases() {
				if at := p.FreeAt(&h.Lease); first.IsZero() || at.Before(first) {
					first = at
				}
			}
			return nil
		})
		return first, err
	})
	return first
}
