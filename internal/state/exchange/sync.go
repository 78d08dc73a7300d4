package exchange

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"lodestar/internal/state"
)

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
	var lost error
	for attempt, stuck, unanswered := 0, 0, 0; ; attempt++ {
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
			if err := refused(rejected, func(_ string, why rejection) bool { return !why.racing || stuck > 3 }); err != nil {
				return err
			}
		}
		if unanswered >= mostUnanswered {
			return lost
		}
		last = offers
		began := time.Now()
		rejected, lost = r.deliver(ctx, offers)
		switch {
		case errors.Is(lost, state.ErrUnreachable):
			unanswered++
		case lost != nil, len(rejected) == 0:
			return lost
		}
		if err := refused(rejected, func(_ string, why rejection) bool { return why.final() }); err != nil {
			return err
		}
		if err := pause(ctx, attempt, cost(began, lost)); err != nil {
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

// cost returns how long a push took. One that got no answer may have waited out the timeout, which says nothing.
func cost(began time.Time, lost error) time.Duration {
	if lost != nil {
		return 50 * time.Millisecond
	}
	return time.Since(began)
}

// pause waits a random time that grows with the attempt, so that clones which collided spread out. unit is about
// what one push takes. Even the first wait is several of those, because hosts count the pushes that lose too.
func pause(ctx context.Context, attempt int, unit time.Duration) error {
	select {
	case <-time.After(rand.N(min(max(unit, time.Millisecond)<<min(attempt+2, 6), 10*time.Second))):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
