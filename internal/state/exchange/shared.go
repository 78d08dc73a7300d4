package exchange

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/state"
)

// CatchUp brings in the remote's state and code, and pushes nothing. Unlike Sync it does not accept lost history.
func (r *Remote) CatchUp(ctx context.Context) error {
	unlock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return r.catchUp(ctx)
}

func (r *Remote) catchUp(ctx context.Context) error {
	_, mirror := r.home()
	before, err := r.seen()
	if err != nil {
		return err
	}
	if err := r.fetch(ctx, false, true); err != nil {
		return err
	}
	after, err := r.list(mirror, state.RefPrefix)
	if err != nil {
		return err
	}
	r.troubles = nil
	for ref, old := range before {
		if kept, err := r.Store.Contains(after[ref], old); err != nil {
			r.trouble(ref, &state.DamagedError{Ref: ref, Err: err})
		} else if !kept {
			// The mirror goes back to what was seen, so that the loss is noticed again until someone syncs.
			r.trouble(ref, fmt.Errorf("%w: %s on %s", ErrRewound, ref, r.Name))
			if err := r.Store.Git.SetRef(context.WithoutCancel(ctx), mirror+strings.TrimPrefix(ref, state.RefPrefix), after[ref], old); err != nil {
				return err
			}
		}
	}
	r.fetched = time.Now()
	return r.pullAll(ctx, true)
}

// Decide implements state.Arbiter: it fetches, decides, and pushes by compare-and-swap, until a push wins.
func (r *Remote) Decide(ctx context.Context, ref string, decide func(base gitstore.Hash) (state.Decision, error)) error {
	unlock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if !r.caughtUp(ref) {
		if err := r.catchUp(ctx); err != nil {
			return err
		}
	}
	r.unanswered = 0
	for attempt := 0; ; attempt++ {
		if err := r.troubles[ref]; err != nil {
			return err
		}
		base, err := r.Store.Tip(ref)
		if err != nil {
			return err
		}
		decision, err := decide(base)
		if err != nil || decision.Commit == base {
			return err
		}
		won, err := r.contend(ctx, ref, decision, attempt)
		if won {
			return r.take(context.WithoutCancel(ctx), ref, decision.Commit, true)
		}
		if err != nil {
			return err
		}
	}
}

// caughtUp reports whether what this operation fetched a moment ago will do. If that is out of date, the push says so,
// unless another process has fetched since without merging: the push would then pass its check and erase the news.
func (r *Remote) caughtUp(ref string) bool {
	if time.Since(r.fetched) > time.Second || len(r.troubles) > 0 {
		return false
	}
	_, mirror := r.home()
	seen, seenErr := r.Store.Tip(mirror + strings.TrimPrefix(ref, state.RefPrefix))
	ours, oursErr := r.Store.Tip(ref)
	merged, err := r.Store.Contains(ours, seen)
	return merged && cmp.Or(seenErr, oursErr, err) == nil
}

// contend pushes a decision. If it lost to another clone, the local state has caught up when it returns.
func (r *Remote) contend(ctx context.Context, ref string, decision state.Decision, attempt int) (won bool, err error) {
	prefix, mirror := r.home()
	name := strings.TrimPrefix(ref, state.RefPrefix)
	seen, err := r.Store.Tip(mirror + name)
	if err != nil {
		return false, err
	}
	own := offer{ref: prefix + name, mirror: mirror + name, commit: decision.Commit, seen: seen, exact: true}
	// Until the remote moves, the same commit is offered again: a push that went unanswered may still arrive, and
	// must not find another decision beside it.
	for tries := 1; ; tries++ {
		offers, err := r.offersWith(own, decision.Branches)
		if err != nil {
			return false, err
		}
		began := time.Now()
		rejected, lost := r.deliver(ctx, offers)
		if slices.ContainsFunc(r.Report.Pushed, func(m Moved) bool { return m.To == own.commit }) {
			return true, nil
		}
		if lost != nil && !errors.Is(lost, state.ErrUnreachable) {
			return false, lost
		}
		if refusal := refused(rejected, func(ref string, why rejection) bool { return matters(own, ref) && why.final() }); refusal != nil {
			// A server may refuse a whole push for one ref in it, which must not keep this one out.
			if r.alone || !slices.ContainsFunc(offers, func(o offer) bool { return !matters(own, o.ref) }) {
				return false, refusal
			}
			r.alone = true
			continue
		}
		if lost != nil {
			r.unanswered++
		}
		if err := cmp.Or(pause(ctx, attempt+tries-1, cost(began, lost)), r.catchUp(ctx)); err != nil && lost != nil {
			return false, fmt.Errorf("%w; whether the change arrived is unknown, and the next sync will tell", err)
		} else if err != nil {
			return false, err
		}
		now, err := r.Store.Tip(own.mirror)
		if err != nil || r.troubles[ref] != nil {
			return false, cmp.Or(err, r.troubles[ref])
		}
		if won, err := r.Store.Contains(now, own.commit); won || err != nil {
			return won, err
		}
		if lost != nil && r.unanswered >= mostUnanswered {
			return false, lost
		}
		if now != seen {
			return false, nil
		}
		if err := r.hopeless(own, rejected, tries); err != nil {
			return false, err
		}
	}
}

// offersWith adds to a decision the code that it names, and the other state that has been waiting for a push.
func (r *Remote) offersWith(own offer, branches []string) ([]offer, error) {
	offers, err := r.outgoing(len(branches) > 0)
	for _, branch := range branches {
		err = cmp.Or(err, r.troubles["refs/heads/"+branch])
	}
	offers = slices.DeleteFunc(offers, func(o offer) bool {
		if strings.HasPrefix(o.ref, codePrefix) {
			return !slices.Contains(branches, strings.TrimPrefix(o.ref, "refs/heads/"))
		}
		return o.ref == own.ref || r.alone
	})
	for i := range offers {
		// What rides along must not bring back a ref that the remote has lost: that is for an explicit sync.
		offers[i].exact = !strings.HasPrefix(offers[i].ref, codePrefix)
	}
	return append(offers, own), err
}

// matters tells a decision and its code from what only rides along.
func matters(own offer, ref string) bool { return ref == own.ref || strings.HasPrefix(ref, codePrefix) }

// hopeless says why pushing again cannot help, given that the remote's ref seems not to have moved.
func (r *Remote) hopeless(own offer, rejected map[string]rejection, tries int) error {
	const mostRaces = 12
	if rejected[own.ref].stale {
		// The push found the ref elsewhere, and the fetch found nothing new, so it is gone.
		return fmt.Errorf("%w: %s on %s", ErrRewound, own.ref, r.Name)
	}
	return refused(rejected, func(ref string, _ rejection) bool { return matters(own, ref) && tries >= mostRaces })
}
