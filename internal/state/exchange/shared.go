package exchange

import (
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
	_, mirror := r.statePrefixes()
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
		kept, err := r.Store.Contains(after[ref], old)
		if err != nil {
			r.noteTrouble(ref, &state.DamagedError{Ref: ref, Err: err})
			continue
		}
		if kept {
			continue
		}
		r.noteTrouble(ref, fmt.Errorf("%w: %s on %s", ErrRewound, ref, r.Name))
		// The mirror goes back to what was seen, so that the loss is noticed again until someone syncs.
		mirrorRef := mirror + strings.TrimPrefix(ref, state.RefPrefix)
		if err := r.Store.Git.SetRef(context.WithoutCancel(ctx), mirrorRef, after[ref], old); err != nil {
			return err
		}
	}
	r.fetched = time.Now()
	return r.pullAll(ctx, true)
}

// Decide implements state.Arbiter: it fetches, decides, and pushes by compare-and-swap, until a push wins.
func (r *Remote) Decide(ctx context.Context, ref string, decide func(gitstore.Hash) (state.Decision, error)) error {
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
		won, err := r.pushDecision(ctx, ref, decision, attempt)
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
	_, mirror := r.statePrefixes()
	seen, err := r.Store.Tip(mirror + strings.TrimPrefix(ref, state.RefPrefix))
	if err != nil {
		return false
	}
	ours, err := r.Store.Tip(ref)
	if err != nil {
		return false
	}
	merged, err := r.Store.Contains(ours, seen)
	return err == nil && merged
}

// pushDecision pushes a decision. If it lost to another clone, the local state has caught up when it returns.
func (r *Remote) pushDecision(ctx context.Context, ref string, decision state.Decision, attempt int) (bool, error) {
	prefix, mirror := r.statePrefixes()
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
		rejected, pushErr := r.pushInOrder(ctx, offers)
		if slices.ContainsFunc(r.Report.Pushed, func(m Moved) bool { return m.To == own.commit }) {
			return true, nil
		}
		if pushErr != nil && !errors.Is(pushErr, state.ErrUnreachable) {
			return false, pushErr
		}
		isFinal := func(ref string, why rejection) bool { return isRequired(own, ref) && why.final() }
		if refusal := refused(rejected, isFinal); refusal != nil {
			// A server may refuse a whole push for one ref in it, which must not keep this one out.
			if r.alone || !slices.ContainsFunc(offers, func(o offer) bool { return !isRequired(own, o.ref) }) {
				return false, refusal
			}
			r.alone = true
			continue
		}
		if pushErr != nil {
			r.unanswered++
		}
		err = r.catchUpAfterPause(ctx, attempt+tries-1, pushTime(began, pushErr))
		if err != nil && pushErr != nil {
			return false, fmt.Errorf("%w; whether the change arrived is unknown, and the next sync will tell", err)
		}
		if err != nil {
			return false, err
		}
		now, err := r.Store.Tip(own.mirror)
		if err != nil {
			return false, err
		}
		if err := r.troubles[ref]; err != nil {
			return false, err
		}
		if won, err := r.Store.Contains(now, own.commit); won || err != nil {
			return won, err
		}
		if pushErr != nil && r.unanswered >= mostUnanswered {
			return false, pushErr
		}
		if now != seen {
			return false, nil
		}
		if err := r.whyNotRetry(own, rejected, tries); err != nil {
			return false, err
		}
	}
}

func (r *Remote) catchUpAfterPause(ctx context.Context, attempt int, unit time.Duration) error {
	if err := pause(ctx, attempt, unit); err != nil {
		return err
	}
	return r.catchUp(ctx)
}

// offersWith adds to a decision the code that it names, and the other state that has been waiting for a push.
func (r *Remote) offersWith(own offer, branches []string) ([]offer, error) {
	offers, err := r.outgoing(len(branches) > 0)
	if err != nil {
		return nil, err
	}
	for _, branch := range branches {
		if err := r.troubles["refs/heads/"+branch]; err != nil {
			return nil, err
		}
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
	return append(offers, own), nil
}

// isRequired tells a decision and its code from what only rides along.
func isRequired(own offer, ref string) bool {
	return ref == own.ref || strings.HasPrefix(ref, codePrefix)
}

// whyNotRetry says why pushing again cannot help, given that the remote's ref seems not to have moved.
func (r *Remote) whyNotRetry(own offer, rejected map[string]rejection, tries int) error {
	const mostRaces = 12
	if rejected[own.ref].stale {
		// The push found the ref elsewhere, and the fetch found nothing new, so it is gone.
		return fmt.Errorf("%w: %s on %s", ErrRewound, own.ref, r.Name)
	}
	return refused(rejected, func(ref string, _ rejection) bool { return isRequired(own, ref) && tries >= mostRaces })
}
