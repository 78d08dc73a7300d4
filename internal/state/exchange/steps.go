package exchange

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/state"
	"lodestar/plan"
)

// sidePrefix holds, on a remote without atomic pushes, the code of moves that are being decided. Such a ref is named
// by the state commit that decides and the branch that is to move: <sidePrefix><commit>/<branch>.
const sidePrefix = codePrefix + "moving/"

// pushInSteps pushes a batch to a remote that takes each ref by itself: code to side refs, then the state, and then the
// branches. Wherever that is cut short, state names no code that is missing, and no branch has a move that lost.
func (r *Remote) pushInSteps(ctx context.Context, b *batch, own offer, extras []offer) error {
	var sides, removals []offer
	for _, o := range b.moves {
		side := sidePrefix + string(own.commit) + "/" + branchOf(o)
		sides = append(sides, offer{ref: side, commit: o.commit})
		removals = append(removals, offer{ref: side})
	}
	if err := r.push(ctx, slices.Concat(b.named, sides)...); err != nil {
		return err
	}
	pushErr := r.push(ctx, append([]offer{own}, extras...)...)
	if pushErr != nil && !isRefusal(pushErr) {
		b.inDoubt = true
		return pushErr
	}
	arrived, err := r.hasArrived(own)
	if err != nil {
		return err
	}
	if !arrived {
		if !b.inDoubt {
			_ = r.push(ctx, removals...) // a side ref that is left over does no harm
		}
		return pushErr
	}
	b.parcelRefusal = cmp.Or(b.parcelRefusal, pushErr)
	if err := r.push(ctx, b.moves...); err != nil {
		r.warn("the change stands, but its branch on %s follows only with the next push: %v", r.Name, err)
		return nil
	}
	_ = r.push(ctx, removals...)
	return nil
}

// completeMove brings a local branch to the commit of a fetched side ref, if the state that decides on it has won.
// The branch's next push then completes the move on the remote.
func (r *Remote) completeMove(side string, commit gitstore.Hash) error {
	decision, branch, _ := strings.Cut(strings.TrimPrefix(side, sidePrefix), "/")
	ref := branchRefs + branch
	if !strings.HasPrefix(ref, codePrefix) {
		return nil
	}
	// The commit of a decision that lost is unknown here, or in no plan's history.
	tip, _ := r.Store.Tip(state.PlanPrefix + plan.OfBranch(branch))
	if won, _ := r.Store.Contains(tip, gitstore.Hash(decision)); !won {
		return nil
	}
	return r.pullBranch(ref, commit)
}
