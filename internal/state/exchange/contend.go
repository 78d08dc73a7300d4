package exchange

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lodestar/internal/gitcmd"
	"lodestar/internal/lists"
	"lodestar/internal/state"
)

// contend pushes a batch until it has won, lost to another clone, or failed. After a loss this clone has caught up.
//
// What a failed push means is read from the remote's refs, never from its words. While they stay where they were, the
// same commit is offered again: a push that went unanswered may still arrive, and must not find another beside it.
func (r *Remote) contend(ctx context.Context, q *queue, b *batch) (won bool, err error) {
	own, err := r.stateOffer(b.ref, b.tip)
	if err != nil {
		return false, err
	}
	settings, err := r.stateOffer(state.ConfigRef, "")
	if err != nil {
		return false, err
	}
	extras, err := r.extras(own, settings)
	if err != nil {
		return false, err
	}
	code := slices.Concat(b.named, b.moves)
	if err := r.vet(ctx, code); err != nil {
		return false, err
	}
	parcels := b.parcels
	if err := r.vet(ctx, parcels); err != nil {
		parcels, b.parcelRefusal = nil, err
	}
	for tries := 1; ; tries++ {
		began := time.Now()
		pushErr := r.send(ctx, q, b, own, slices.Concat(extras, parcels))
		if !isUnsettled(pushErr) {
			return pushErr == nil, pushErr
		}
		if err := pause(ctx, q.losses+tries-1, pushTime(began, pushErr)); err != nil {
			return false, err
		}
		if arrived, err := r.lookAfter(ctx, q, own, pushErr); arrived || err != nil {
			return arrived, err
		}
		if r.overtaken(append(code, own, settings)) {
			return false, nil
		}
		if tries >= mostTries || isDeclined(pushErr) && len(extras)+len(parcels) == 0 {
			return false, r.whyStuck(ctx, own, pushErr)
		}
		// What only goes along may be what is refused, which must not keep the decision out.
		if isRefusal(pushErr) {
			extras = nil
		}
		if isRefusal(pushErr) && tries > 1 {
			parcels, b.parcelRefusal = nil, cmp.Or(b.parcelRefusal, pushErr)
		}
	}
}

// lookAfter catches up after a push that failed, and reports whether the offer arrived all the same. It gives up on a
// remote that keeps leaving pushes unanswered.
func (r *Remote) lookAfter(ctx context.Context, q *queue, own offer, pushErr error) (arrived bool, err error) {
	if err := r.refresh(ctx, q); err != nil {
		return false, r.cannotLook(pushErr, err)
	}
	arrived, err = r.hasArrived(own)
	if arrived || err != nil || isRefusal(pushErr) {
		return arrived, err
	}
	q.unanswered++
	if q.unanswered >= mostTries {
		return false, pushErr
	}
	return false, nil
}

// extras returns the other state that has been waiting for a push. The settings are always among it, if only as they
// were last seen, so that a decision made under settings that have changed since loses.
func (r *Remote) extras(own, settings offer) ([]offer, error) {
	offers, err := r.outgoing(false)
	if err != nil {
		return nil, err
	}
	offers = slices.DeleteFunc(offers, func(o offer) bool { return o.ref == own.ref })
	offers = lists.UpTo(offers, gitcmd.MostRefspecs/2) // the rest would not fit one push, and goes with the next
	for i := range offers {
		offers[i].exact = true // to bring back a ref that the remote has lost is for an explicit sync
	}
	if settings.seen != "" && indexOf(offers, settings.ref) < 0 {
		settings.commit = settings.seen
		offers = append(offers, settings)
	}
	return offers, nil
}

// send pushes a batch once: as a whole if the remote can take it so, and otherwise in steps.
func (r *Remote) send(ctx context.Context, q *queue, b *batch, own offer, extras []offer) error {
	if !q.noAtomic {
		err := r.pushAtomically(ctx, slices.Concat(b.named, b.moves, []offer{own}, extras))
		if !errors.Is(err, errNoAtomic) {
			return err
		}
		q.noAtomic = true
	}
	return r.pushInSteps(ctx, b, own, extras)
}

// hasArrived reports whether the remote's ref, as last seen, holds the commit that was offered.
func (r *Remote) hasArrived(o offer) (bool, error) {
	now, err := r.Store.Tip(o.mirror)
	if err != nil {
		return false, err
	}
	return r.Store.Contains(now, o.commit)
}

// overtaken reports whether another clone has moved one of the refs since the offers were made.
func (r *Remote) overtaken(offers []offer) bool {
	return slices.ContainsFunc(offers, func(o offer) bool {
		now, err := r.Store.Tip(o.mirror)
		return err == nil && now != o.seen && now != o.commit
	})
}

// whyStuck explains a push that keeps failing although fetching finds nothing new. A fetch does not notice a ref that
// is gone.
func (r *Remote) whyStuck(ctx context.Context, own offer, pushErr error) error {
	if own.seen == "" || !isRefusal(pushErr) {
		return pushErr
	}
	there, err := r.Look(ctx, own.ref)
	if err == nil && there[own.ref] == "" {
		return fmt.Errorf("%w: %s on %s", ErrRewound, own.ref, r.Name)
	}
	return pushErr
}
