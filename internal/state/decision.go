package state

import (
	"context"
	"errors"
	"fmt"

	"lodestar/gitstore"
)

// Decision is a change of a plan that is ready to be offered to the arbiter.
type Decision struct {
	Commit gitstore.Hash
	// Branches hold code that the commit names.
	Branches []string
	// Moves are made on the remote if the commit is accepted, and only then.
	Moves []BranchMove
	// Parcels go along if they can.
	Parcels []Parcel
}

// Parcel is code that no state names, for a ref below refs/heads/lodestar/ on the remote that has no local branch. It
// must be a fast-forward, and an empty Commit deletes the ref. If it is refused, its decision stands without it.
type Parcel struct {
	Ref    string
	Commit gitstore.Hash
}

// Send adds a parcel to the push that this change causes, if it causes one.
func (p *Plan) Send(parcel Parcel) { p.parcels = append(p.parcels, parcel) }

// decision returns what the arbiter needs to know of the commit that stores this change.
func (p *Plan) decision(commit gitstore.Hash) Decision {
	return Decision{Commit: commit, Branches: p.branches, Moves: p.moves, Parcels: p.parcels}
}

// BranchMove takes a branch from one commit to a descendant of it.
type BranchMove struct {
	// Branch is a short name, such as lodestar/impl/auth.
	Branch   string
	Old, New gitstore.Hash
}

// BranchMovedError refuses a decision whose branch is no longer where its move begins. Nothing was changed.
type BranchMovedError struct{ Branch string }

func (e *BranchMovedError) Error() string { return fmt.Sprintf("%s has moved meanwhile", e.Branch) }

// MoveBranch makes a branch's move part of this change, in shared mode. The local branch follows once the remote has
// accepted both. UpdatePlan returns a *BranchMovedError if the branch is not at m.Old by then.
func (p *Plan) MoveBranch(m BranchMove) {
	p.contested = true
	p.moves = append(p.moves, m)
}

// PendingTip returns where the earlier decisions of the same push move a branch. The local branch is not there yet.
func (p *Plan) PendingTip(branch string) (tip gitstore.Hash, pending bool) {
	tip, pending = p.store.PendingTips[branch]
	return tip, pending
}

// ErrNotYet keeps a riding decision that returns it waiting for a later push.
var ErrNotYet = errors.New("the decision waits for a later push")

type (
	ridingKey struct{}
	queuedKey struct{}
)

// Riding returns a context under which a decision causes no push until the channel is closed, which may be never. It
// waits for the next push that this process makes on its plan, and is decided last in it. Cancelling the context
// withdraws it, unless its push has begun.
func Riding(ctx context.Context, until <-chan struct{}) context.Context {
	return context.WithValue(ctx, ridingKey{}, until)
}

// RidesUntil returns what was given to Riding, if ctx comes from there.
func RidesUntil(ctx context.Context) (until <-chan struct{}, riding bool) {
	until, riding = ctx.Value(ridingKey{}).(<-chan struct{})
	return until, riding
}

// WhenQueued returns a context under which a decision calls fn as soon as the next push is sure to find it waiting.
func WhenQueued(ctx context.Context, fn func()) context.Context {
	return context.WithValue(ctx, queuedKey{}, fn)
}

// Queued calls what was given to WhenQueued, if ctx comes from there.
func Queued(ctx context.Context) {
	if fn, ok := ctx.Value(queuedKey{}).(func()); ok {
		fn()
	}
}
