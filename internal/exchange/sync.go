package exchange

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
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
		switch rejected, lost = r.deliver(ctx, offers); {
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

func (r *Remote) pullAll(ctx context.Context, code bool) error {
	if err := r.pull(ctx); err != nil || !code {
		return err
	}
	return r.pullCode()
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

// ErrDiverged keeps a ref from being pushed before the remote's changes to it are merged.
var ErrDiverged = errors.New("the remote has changes that are not merged here: sync without --push")

// outgoing lists the refs that are ahead of the remote, code first.
func (r *Remote) outgoing(code bool) (offers []offer, err error) {
	if code {
		if offers, err = r.ahead(codePrefix, codePrefix, r.mirror(codeMirror)); err != nil {
			return nil, err
		}
	}
	prefix, mirror := r.home()
	more, err := r.ahead(state.RefPrefix, prefix, mirror)
	return append(offers, more...), err
}

func (r *Remote) ahead(local, remote, mirror string) (offers []offer, err error) {
	ours, err := r.list(local, "")
	if err != nil {
		return nil, err
	}
	seen, err := r.list(mirror, "")
	for _, name := range ours.names() {
		ref := local + name
		if ours[name] == seen[name] || r.troubles[ref] != nil || local == codePrefix && !r.Code.Open(strings.TrimPrefix(ref, "refs/heads/")) {
			continue
		}
		if ours[name] == "" {
			r.trouble(ref, &state.DamagedError{Ref: ref, Err: errors.New("it names no commit")})
		} else if ahead, err := r.Store.Contains(ours[name], seen[name]); err != nil {
			r.trouble(ref, &state.DamagedError{Ref: ref, Err: err})
		} else if ahead {
			offers = append(offers, offer{ref: remote + name, mirror: mirror + name, commit: ours[name], seen: seen[name]})
		} else if behind, _ := r.Store.Contains(seen[name], ours[name]); !behind {
			r.trouble(ref, ErrDiverged)
		}
	}
	return offers, err
}

// deliver pushes code, and then the state that names it.
func (r *Remote) deliver(ctx context.Context, offers []offer) (map[string]rejection, error) {
	split := 0
	for split < len(offers) && strings.HasPrefix(offers[split].ref, codePrefix) {
		split++
	}
	for _, round := range [][]offer{offers[:split], offers[split:]} {
		rejected, err := r.push(ctx, round)
		for _, o := range round {
			if _, refused := rejected[o.ref]; !refused && err == nil {
				r.Report.Pushed = append(r.Report.Pushed, Moved{Ref: o.ref, From: o.seen, To: o.commit})
			}
		}
		if err != nil || len(rejected) > 0 {
			return rejected, err
		}
	}
	return nil, nil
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
