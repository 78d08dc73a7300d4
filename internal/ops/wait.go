package ops

import (
	"context"
	"time"
)

// Await calls try until it is satisfied or the patience is spent. Between tries it sleeps until a ref under prefix
// moves, or until the time that try names. However little the patience, it tries once, unless the call is cancelled.
func (c *Call) Await(prefix string, patience time.Duration, try func() (satisfied bool, retryAt time.Time)) error {
	if patience == 0 {
		try()
		return nil
	}
	if c.Env.LongestWait > 0 {
		patience = min(patience, c.Env.LongestWait)
	}
	ctx, cancel := context.WithTimeout(c.Ctx, patience)
	defer cancel()
	// Watching starts before the first try, so that no change falls between the two.
	moved, err := c.State.Git.Watch(ctx, prefix)
	if err != nil {
		return err
	}
	for first := true; c.Ctx.Err() == nil && (first || ctx.Err() == nil); first = false {
		satisfied, retryAt := try()
		if satisfied {
			return nil
		}
		var due <-chan time.Time
		if !retryAt.IsZero() {
			due = time.After(retryAt.Sub(c.Now()) + time.Millisecond)
		}
		select {
		case <-moved:
		case <-due:
		case <-ctx.Done():
		}
		c.State.Refresh()
	}
	return c.Ctx.Err()
}

// Sooner returns the earlier of two times, of which the first may not be set yet.
func Sooner(sofar, at time.Time) time.Time {
	if sofar.IsZero() || at.Before(sofar) {
		return at
	}
	return sofar
}
