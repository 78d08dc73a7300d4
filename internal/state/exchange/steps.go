package exchange

import (
	"cmp"
	"context"
	"errors"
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
	var sides []offer
	for _, o := range b.moves {
		side, err := r.codeOffer(sidePrefix+string(own.commit)+"/"+branchOf(o), o.commit)
		if err != nil {
			return err
		}
		side.code = false // the pre-push hook has seen it as a move of the branch
		sides = append(sides, side)
	}
	first := slices.Concat(b.named, sides)
	// Beside the state, settings that have changed would be refused alone. Before it, they stop the decision.
	prefix, _ := r.statePrefixes()
	settings := indexOf(extras, prefix+strings.TrimPrefix(state.ConfigRef, state.RefPrefix))
	if settings >= 0 && len(first) > 0 {
		first = append(first, extras[settings])
		extras = slices.Delete(slices.Clone(extras), settings, settings+1)
	}
	pushErr := r.push(ctx, first...)
	if pushErr == nil {
		pushErr = r.push(ctx, append([]offer{own}, extras...)...)
	}
	if pushErr != nil && !isRefusal(pushErr) {
		b.inDoubt = true
		return pushErr
	}
	arrived, err := r.hasArrived(own)
	if err != nil {
		return err
	}
	if arrived {
		b.parcelRefusal = cmp.Or(b.parcelRefusal, pushErr)
		r.finishMoves(ctx, b)
		return nil
	}
	if !b.inDoubt {
		r.removeSides(ctx, sides)
	}
	return pushErr
}

// finishMoves settles the side refs of a plan whose batch has just won: its own, and those that killed pushes left.
// All that are known here were made before that win, so each one's decision is in the batch's history or never will be.
func (r *Remote) finishMoves(ctx context.Context, b *batch) {
	known, err := r.list(r.mirror(codeMirror)+strings.TrimPrefix(sidePrefix, codePrefix), sidePrefix)
	if err != nil {
		r.warn("the change stands, but its branch on %s follows only with the next push: %v", r.Name, err)
		return
	}
	var settled []offer
	for _, ref := range known.names() {
		decision, branch := parseSide(ref)
		if state.PlanPrefix+plan.OfBranch(branch) != b.ref {
			continue
		}
		if err := r.moveIfWon(ctx, b.tip, decision, branch, known[ref]); err != nil {
			r.warn("the change stands, but %s on %s follows only with the next push: %v", branch, r.Name, err)
			continue
		}
		if side, err := r.codeOffer(ref, known[ref]); err == nil {
			settled = append(settled, side)
		}
	}
	r.removeSides(ctx, settled)
}

// moveIfWon brings the remote's branch to a commit, if the history of tip has the decision to do so.
func (r *Remote) moveIfWon(
	ctx context.Context, tip, decision gitstore.Hash, branch string, commit gitstore.Hash,
) error {
	won, err := r.Store.Contains(tip, decision)
	if errors.Is(err, gitstore.ErrNotFound) { // it never left the clone that made it
		return nil
	}
	if err != nil || !won {
		return err
	}
	move, err := r.codeOffer(branchRefs+branch, commit)
	if err != nil {
		return err
	}
	move.code = false // the remote has the commit already
	moved, err := r.Store.Contains(move.seen, commit)
	if err != nil || moved || !r.Code.Open(branch) {
		return err
	}
	return r.push(ctx, move)
}

// removeSides takes side refs off the remote. One that stays does no harm, and goes after the next decision.
func (r *Remote) removeSides(ctx context.Context, sides []offer) {
	removals := make([]offer, len(sides))
	for i, side := range sides {
		removals[i] = offer{ref: side.ref, mirror: side.mirror, seen: side.commit}
	}
	_ = r.push(ctx, removals...)
}

func parseSide(ref string) (decision gitstore.Hash, branch string) {
	commit, branch, _ := strings.Cut(strings.TrimPrefix(ref, sidePrefix), "/")
	return gitstore.Hash(commit), branch
}

// completeMove brings a local branch to the commit of a fetched side ref, if the state that decides on it has won.
// The branch's next push then completes the move on the remote.
func (r *Remote) completeMove(side string, commit gitstore.Hash) error {
	decision, branch := parseSide(side)
	ref := branchRefs + branch
	if !strings.HasPrefix(ref, codePrefix) {
		return nil
	}
	// The commit of a decision that lost is unknown here, or in no plan's history.
	tip, _ := r.Store.Tip(state.PlanPrefix + plan.OfBranch(branch))
	if won, _ := r.Store.Contains(tip, decision); !won {
		return nil
	}
	return r.pullBranch(ref, commit)
}
