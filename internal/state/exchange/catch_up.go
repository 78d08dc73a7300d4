package exchange

import (
	"context"
	"fmt"
	"strings"
	"time"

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

// takeFetched brings in what another process of this clone fetched or pushed without merging it. A push leased on
// such a mirror would pass its check and erase the news.
func (r *Remote) takeFetched(ctx context.Context) error {
	r.troubles = nil
	pulled := len(r.Report.Pulled)
	if err := r.pull(ctx); err != nil || len(r.Report.Pulled) == pulled {
		return err
	}
	return r.pullCode()
}
