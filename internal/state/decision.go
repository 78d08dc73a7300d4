package state

import (
	"context"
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

type ridingKey struct{}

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
