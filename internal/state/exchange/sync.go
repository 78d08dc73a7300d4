package exchange

import (
	"context"
	"slices"
	"time"
)

// Options narrows or widens a sync.
type Options struct{ NoPull, NoPush, Code bool }

// Sync fetches, merges and pushes. It is the one way to accept a remote that has lost history: a ref that is missing
// there is restored, never deleted here. Refs that could not be exchanged are in RefErrors.
func (r *Remote) Sync(ctx context.Context, o Options) error {
	unlock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	var last []offer
	var pushErr error
	var stuck int
	for attempt := 1; ; attempt++ {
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
		// A refusal is a lost race only if the remote has moved since.
		lostRace := isRefusal(pushErr) && anyMoved(last, offers)
		if pushErr != nil && !lostRace {
			stuck++
			if stuck >= mostTries || isDeclined(pushErr) {
				return pushErr
			}
		}
		last = offers
		began := time.Now()
		pushErr = r.pushCodeFirst(ctx, offers)
		if !isUnsettled(pushErr) {
			return pushErr
		}
		if err := pause(ctx, attempt, pushTime(began, pushErr)); err != nil {
			return err
		}
	}
}

// pushCodeFirst pushes code, and only if all of that arrived the state that names it.
func (r *Remote) pushCodeFirst(ctx context.Context, offers []offer) error {
	code := slices.DeleteFunc(slices.Clone(offers), func(o offer) bool { return !o.code })
	if err := r.push(ctx, code...); err != nil {
		return err
	}
	return r.push(ctx, slices.DeleteFunc(slices.Clone(offers), func(o offer) bool { return o.code })...)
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
