package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"lodestar/merge"
	"lodestar/plan"
)

// outgoingPrefix starts the branch on which a plan's squash is made before it is pushed.
const outgoingPrefix = "lodestar-outgoing/"

// DropOutgoing removes the branch that a SquashOnto which was killed has left. The caller holds LockMoves for the plan.
func (w *Workspace) DropOutgoing(ctx context.Context, planID string) error {
	return w.Git().Run(ctx, "update-ref", "-d", BranchRefs+outgoingPrefix+planID)
}

// SquashOnto is MoveBranch for a commit that is to be pushed: it is made on the commit onto, and no branch of the
// user's moves. The caller holds LockMoves for the plan.
func (w *Workspace) SquashOnto(ctx context.Context, planID, onto string, m Mover) (*plan.Move, error) {
	m.Target = outgoingPrefix + planID
	m.Pending = nil
	remove, err := w.borrowBranch(ctx, m.Target, onto)
	if err != nil {
		return nil, err
	}
	defer remove()
	return w.MoveBranch(ctx, m)
}

// borrowBranch gives a commit a name for a while, since package merge works on branches.
func (w *Workspace) borrowBranch(ctx context.Context, branch, commit string) (remove func(), err error) {
	remove = func() {
		_ = w.Git().Run(context.WithoutCancel(ctx), "update-ref", "-d", BranchRefs+branch) // its next use overwrites it
	}
	return remove, w.Git().Run(ctx, "update-ref", BranchRefs+branch, commit)
}

// ErrDiverged means that a branch cannot be fast-forwarded.
var ErrDiverged = errors.New("it has commits of its own")

// FastForward moves a branch and its checkouts to a later commit. A branch that is missing, or has the commit, stays
// as it is. The caller holds LockMoves for the plan.
func (w *Workspace) FastForward(ctx context.Context, planID, branch, commit string) error {
	record := filepath.Join(w.state.Git.LocalDir(), "following-"+planID)
	if err := w.resumeFastForward(ctx, record); err != nil {
		return err
	}
	tip, err := w.Tip(branch)
	if err != nil {
		return err
	}
	ahead, behind, err := w.Distance(ctx, tip, commit)
	if err != nil || behind == 0 {
		return err
	}
	if ahead > 0 {
		return ErrDiverged
	}
	source := "lodestar-upstream/" + planID
	remove, err := w.borrowBranch(ctx, source, commit)
	if err != nil {
		return err
	}
	defer remove()
	_, err = w.Merger().Squash(ctx, merge.Request{
		Source: source, Target: branch, KeepHistory: true, Message: "Follow the upstream of " + branch,
		Record: func(_ context.Context, move merge.Move) error { return recordFastForward(record, move) },
	})
	if err != nil {
		return err
	}
	_ = os.Remove(record) // resuming a finished move changes nothing
	return nil
}

func recordFastForward(record string, move merge.Move) error {
	if move.New != move.Source { // someone has just committed on the branch
		return ErrDiverged
	}
	return writeMoveRecord(record, move)
}

// resumeFastForward brings along a checkout that an interrupted fast-forward left behind its branch.
func (w *Workspace) resumeFastForward(ctx context.Context, record string) error {
	move, err := readMoveRecord(record)
	if move == nil || err != nil {
		return err
	}
	if _, err := w.Merger().Resume(ctx, *move); err != nil {
		return err
	}
	return os.Remove(record)
}
