package exchange

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/state"
)

// request is one caller's wish for a decision. The caller waits for the answer, so whoever holds the request may use
// its store.
type request struct {
	ctx    context.Context
	store  *state.Store
	decide func(gitstore.Hash) (state.Decision, error)
	answer chan error
	// since is the time from which a fetch is new enough to refuse it on.
	since time.Time
	// solo keeps it apart from other requests, after a push of several was refused.
	solo bool
}

// rides reports whether the request waits for another's push.
func (req *request) rides() bool {
	until, riding := state.RidesUntil(req.ctx)
	select {
	case <-until:
		return false
	default:
		return riding
	}
}

// queue holds the requests of this process for one ref of one remote. Their callers take turns to serve all of them.
type queue struct {
	ref string

	mutex   sync.Mutex
	waiting []*request

	// turn is full while a caller serves the queue. The fields below belong to that caller.
	turn chan struct{}
	// fetched is when the last fetch began.
	fetched time.Time
	// losses and unanswered count the pushes that lost a race or got no answer, since one last won or failed for good.
	losses, unanswered int
	// noAtomic is set once the remote turned out to lack atomic pushes.
	noAtomic bool
}

type queueKey struct{ repository, remote, ref string }

// queues holds a *queue for each queueKey.
var queues sync.Map

func (r *Remote) queueFor(ref string) *queue {
	key := queueKey{r.Store.Git.CommonDir(), r.Name, ref}
	stored, _ := queues.LoadOrStore(key, &queue{ref: ref, turn: make(chan struct{}, 1)})
	return stored.(*queue)
}

// await queues a request and returns its answer. Whenever it is this caller's turn, it calls serve.
func (q *queue) await(req *request, serve func() error) error {
	q.mutex.Lock()
	q.waiting = append(q.waiting, req)
	q.mutex.Unlock()
	state.Queued(req.ctx)
	for {
		until, _ := state.RidesUntil(req.ctx)
		var turn chan struct{}
		if !req.rides() {
			until, turn = nil, q.turn
		}
		select {
		case err := <-req.answer:
			return err
		case <-req.ctx.Done():
			return q.withdraw(req, context.Cause(req.ctx))
		case <-until:
		case turn <- struct{}{}:
			q.useTurn(req, serve)
		}
	}
}

// useTurn serves the queue, unless the turn before has answered req. If that fails, the failure is req's answer.
func (q *queue) useTurn(req *request, serve func() error) {
	defer func() { <-q.turn }()
	if len(req.answer) > 0 {
		return
	}
	if err := serve(); err != nil {
		req.answer <- q.withdraw(req, err)
	}
}

// withdraw takes a request out of the queue and returns why. If it is being served, it returns its answer instead.
func (q *queue) withdraw(req *request, why error) error {
	q.mutex.Lock()
	at := slices.Index(q.waiting, req)
	if at >= 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
	}
	q.mutex.Unlock()
	if at >= 0 {
		return why
	}
	return <-req.answer
}

// take removes the requests that the next push may carry, each of which must then be answered or put back. The
// caller's own is always among them.
func (q *queue) take(own *request) (pushers, riders []*request) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	var kept []*request
	for _, req := range q.waiting {
		switch {
		case req != own && (own.solo || req.solo):
			kept = append(kept, req)
		case req.rides():
			riders = append(riders, req)
		default:
			pushers = append(pushers, req)
		}
	}
	q.waiting = kept
	return pushers, riders
}

// putBack returns requests to the head of the queue, except those whose callers have given up.
func (q *queue) putBack(requests ...*request) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, req := range slices.Backward(requests) {
		if req.ctx.Err() != nil {
			req.answer <- context.Cause(req.ctx)
		} else {
			q.waiting = slices.Insert(q.waiting, 0, req)
		}
	}
}

// whileWanted returns a context that ends when the callers of all the requests have given up, so that one caller
// cannot cut short a push that carries another's decision.
func whileWanted(ctx context.Context, requests []*request) (context.Context, func()) {
	wanted, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	var gone atomic.Int64
	var stops []func() bool
	for _, req := range requests {
		stops = append(stops, context.AfterFunc(req.ctx, func() {
			if gone.Add(1) == int64(len(requests)) {
				cancel(context.Cause(req.ctx))
			}
		}))
	}
	return wanted, func() {
		for _, stop := range stops {
			stop()
		}
		cancel(nil)
	}
}
