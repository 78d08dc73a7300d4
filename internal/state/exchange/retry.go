package exchange

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"lodestar/internal/state"
)

// mostTries is how often the same thing is pushed to a remote that neither takes it nor moves. Once is not enough,
// because a server also refuses a ref that another push has locked and not yet moved.
const mostTries = 3

// isUnsettled reports whether only a look at the remote can tell what a failed push means: it may have lost a race,
// or have arrived without an answer.
func isUnsettled(pushErr error) bool {
	return isRefusal(pushErr) || errors.Is(pushErr, state.ErrUnreachable)
}

// isDeclined reports whether pushing the same again is pointless, once a look has shown that no race was lost.
func isDeclined(pushErr error) bool {
	refused, ok := errors.AsType[*RefusedError](pushErr)
	return ok && refused.declined
}

// cannotLook returns the error for a failed push after which the remote could not be asked.
func (r *Remote) cannotLook(pushErr, lookErr error) error {
	if isRefusal(pushErr) || !r.answerLost || !errors.Is(lookErr, state.ErrUnreachable) {
		return lookErr
	}
	return fmt.Errorf("%w; whether the change arrived is unknown, and the next sync will tell", lookErr)
}

// pushTime returns how long a push took. One that got no answer may have waited out the timeout, which says nothing.
func pushTime(began time.Time, pushErr error) time.Duration {
	if !isRefusal(pushErr) {
		return 50 * time.Millisecond
	}
	return time.Since(began)
}

// pause waits a random time after a failure, so that clones which collided spread out. unit is about what one push
// takes. A first failure costs no wait, since it mostly comes from old news.
func pause(ctx context.Context, failures int, unit time.Duration) error {
	if failures == 0 {
		return nil
	}
	return waitUpTo(ctx, longestPause(failures, unit))
}

// longestPause doubles with each failure in a row, since clones that all try again soon only lose to each other. After
// many failures it shrinks again, or the clones that have just won would keep the plan to themselves.
func longestPause(failures int, unit time.Duration) time.Duration {
	const manyFailures = 8
	unit = max(unit, 20*time.Millisecond)
	// However slow the remote, a clone tries again within a few of its pushes, or the plan would stand idle.
	limit := min(max(8*unit, 2*time.Second), 15*time.Second)
	if failures > manyFailures {
		return max(limit*manyFailures/time.Duration(failures), min(unit, limit))
	}
	return min(unit<<failures, limit)
}

func waitUpTo(ctx context.Context, longest time.Duration) error {
	select {
	case <-time.After(rand.N(longest)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
