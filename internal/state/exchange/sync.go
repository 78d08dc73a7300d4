package exchange

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"lodestar/internal/state"
)

// mostStuck is how often a sync pushes again after a race, although the remote has not moved.
const mostStuck = 3

// Options narrows or widens a sync.
type Options struct{ NoPull, NoPush, Code bool }

// Sync fetches, merges and pushes. It is the one way to accept a remote that has lost history: a ref that is missing
// there is restored, never deleted here. Refs that could not be exchanged are in Troubles.
func (r *Remote) Sync(ctx context.Context, o Options) error {
	unlock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	var last []offer
	var rejected map[string]rejection
	var pushErr error
	var stuck, unanswered int
	for attempt := 0; ; attempt++ {
		if err := r.fetch(ctx, true, o.Code); err != nil {
			return err
		}
		if !o.NoPull {
			if err := r.pullAll(ctx, o.Code); err != nil || o.NoPush {
				return err
			}
		}
		offers, err := r.outgoing(o.Code)
		if err != nil || len(offers) == 0 {
			return err
		}
		// A rejection is a lost race only if the remote has moved since.
		if attempt > 0 && !anyMoved(last, offers) {
			stuck++
			givesUp := func(_ string, why rejection) bool { return !why.racing || stuck > mostStuck }
			if err := refused(rejected, givesUp); err != nil {
				return err
			}
		}
		if unanswered >= mostUnanswered {
			return pushErr
		}
		last = offers
		began := time.Now()
		rejected, pushErr = r.pushInOrder(ctx, offers)
		switch {
		case errors.Is(pushErr, state.ErrUnreachable):
			unanswered++
		case pushErr != nil, len(rejected) == 0:
			return pushErr
		}
		if err := refused(rejected, func(_ string, why rejection) bool { return why.final() }); err != nil {
			return err
		}
		if err := pause(ctx, attempt, pushTime(began, pushErr)); err != nil {
			return err
		}
	}
}

func anyMoved(before, after []offer) bool {
	seen := make(map[string]offer, len(before))
	for _, o := range before {
		seen[o.ref] = o
	}
	for _, o := range after {
		if old, ok := seen[o.ref]; !ok || old.seen != o.seen {
			return true
		}
	}
	return false
}

// pushTime returns how long a push took. One that got no answer may have waited out the timeout, which says nothing.
func pushTime(began time.Time, pushErr error) time.Duration {
	if pushErr != nil {
		return 50 * time.Millisecond
	}
	return time.Since(began)
}

// pause waits a random time that grows with the attempt, so that clones which collided spread out. unit is about
// what one push takes. Even the first wait is several of those, because hosts count the pushes that lose too.
func pause(ctx context.Context, attempt int, unit time.Duration) error {
	doublings := min(attempt+2, 6)
	longest := min(max(unit, time.Millisecond)<<doublings, 10*time.Second)
	select {
	case <-time.After(rand.N(longest)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
