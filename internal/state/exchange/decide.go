package exchange

import (
	"context"
	"errors"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/state"
)

// recent is how long an operation's own fetch is good enough to refuse on.
const recent = time.Second

// Decide implements state.Arbiter. It decides on what this clone knows, pushes by compare-and-swap, and fetches only
// if that loses or there is nothing to push. Decisions that wait in this process at the same time share a push.
func (r *Remote) Decide(ctx context.Context, ref string, decide func(gitstore.Hash) (state.Decision, error)) error {
	req := &request{ctx: ctx, store: r.Store, decide: decide, answer: make(chan error, 1), since: time.Now()}
	if time.Since(r.fetched) < recent && len(r.troubles) == 0 {
		req.since = time.Time{}
	}
	q := r.queueFor(ref)
	return q.await(req, func() error { return r.serve(ctx, q, req) })
}

// serve makes one attempt at the requests that wait. Each is answered, or put back for the next attempt. An error
// means that none was touched.
func (r *Remote) serve(ctx context.Context, q *queue, own *request) error {
	unlock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := r.takeFetched(ctx); err != nil {
		return err
	}
	b, err := r.newBatch(q.ref)
	if err != nil {
		return err
	}
	pushers, riders := q.take(own)
	b.decide(pushers)
	if b.changes > 0 {
		b.decide(riders)
	} else {
		q.putBack(riders...)
	}
	ctx, done := whileWanted(ctx, b.requests)
	defer done()
	if b.changes == 0 {
		r.confirmRefusals(ctx, q, b)
	} else {
		r.settle(ctx, q, b)
	}
	return nil
}

// confirmRefusals answers a batch that changes nothing. No push vouches for the state that it was decided on, so it
// is decided once more after a fetch.
func (r *Remote) confirmRefusals(ctx context.Context, q *queue, b *batch) {
	var doubtful []*request
	for _, req := range b.requests {
		_, branchMoved := errors.AsType[*state.BranchMovedError](b.verdicts[req])
		if branchMoved || !q.fetched.Before(req.since) {
			req.answer <- b.verdicts[req]
		} else {
			doubtful = append(doubtful, req)
		}
	}
	if len(doubtful) == 0 {
		return
	}
	if err := r.refresh(ctx, q); err != nil {
		fail(doubtful, err)
		return
	}
	q.putBack(doubtful...)
}

// refresh catches up for a queue, and fails if its ref could not be brought up to date.
func (r *Remote) refresh(ctx context.Context, q *queue) error {
	began := time.Now()
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	q.fetched = began
	return r.troubles[q.ref]
}

// settle pushes a batch. If that wins, the state it was decided on was the latest, and so its refusals stand too.
func (r *Remote) settle(ctx context.Context, q *queue, b *batch) {
	won, err := r.contend(ctx, q, b)
	if won || err != nil {
		q.losses, q.unanswered = 0, 0
	}
	if won {
		err = r.follow(context.WithoutCancel(ctx), b)
	}
	_, refused := errors.AsType[*RefusedError](err)
	switch {
	case refused && len(b.requests) > 1 && !b.requests[0].solo:
		// What is refused may be the code of only one, so each is tried by itself.
		for _, req := range b.requests {
			req.solo = !req.rides()
		}
		q.putBack(b.requests...)
	case err != nil:
		fail(b.requests, err)
	case won:
		for _, req := range b.requests {
			if errors.Is(b.verdicts[req], state.ErrNotYet) && req.rides() {
				q.putBack(req)
			} else {
				req.answer <- b.verdicts[req]
			}
		}
	default:
		q.losses++
		q.putBack(b.requests...)
	}
}

// follow moves the local refs to where the remote now has them. Branches go first, so that no reader finds a task
// landed before its code is there. A branch that cannot follow is brought along by a later exchange.
func (r *Remote) follow(ctx context.Context, b *batch) error {
	for _, o := range b.moves {
		branch := branchOf(o)
		if err := r.Code.Absorb(branch, o.commit); err != nil {
			r.warn("%s has moved on %s, but not yet here: %v", branch, r.Name, err)
		}
	}
	for _, o := range b.parcels {
		if now, err := r.Store.Tip(o.mirror); err == nil && now != o.commit {
			r.warn("the change stands, but %s did not reach %s: %v", branchOf(o), r.Name, b.parcelRefusal)
		}
	}
	return r.take(ctx, b.ref, b.tip, true)
}

func fail(requests []*request, err error) {
	for _, req := range requests {
		req.answer <- err
	}
}
