package merge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
)

// sourceTip is a branch that is merged, and the commit at which it has to stay until the target moves.
type sourceTip struct{ branch, commit string }

// apply moves the branch and brings its checkouts along, or undoes the move.
func (r Repo) apply(ctx context.Context, s location, sources []sourceTip, move Move, changes []gitcmd.Change) error {
	locked, release, err := r.lockCheckouts(ctx, s, move.Target)
	if err != nil {
		return err
	}
	defer release()
	// The user may have edited files while hooks and checks ran.
	inspections := make([]inspection, len(locked))
	for i, h := range locked {
		inspections[i], err = inspect(ctx, h.Info, changes)
		if err != nil {
			if moved := r.requireUnmoved(ctx, sources, move); moved != nil {
				return moved
			}
			return err
		}
	}
	if err := errors.Join(failpoint.Hit("merge.locked"), context.Cause(ctx)); err != nil {
		return err
	}

	ctx = context.WithoutCancel(ctx)
	if err := r.moveBranch(ctx, s, sources, move, "lodestar: merge"); err != nil {
		return err
	}
	failure := failpoint.Hit("merge.moved")
	for i := 0; failure == nil && i < len(locked); i++ {
		if err := locked[i].follow(ctx, move, inspections[i]); err != nil {
			failure = fmt.Errorf("update the files in %q: %w", locked[i].Path, err)
		}
	}
	if failure != nil {
		if err := r.undo(ctx, s, move, locked, inspections); err != nil {
			// ErrMoved must not show through, or the merge would be made a second time.
			return fmt.Errorf("%w: %w (undoing the move failed: %s)", ErrUnfinished, failure, err.Error())
		}
		return failure
	}
	for _, h := range locked {
		failure = errors.Join(failure, h.install())
	}
	failure = errors.Join(failure, failpoint.Hit("merge.followed"))
	if failure != nil {
		return fmt.Errorf("%w: %w", ErrUnfinished, failure)
	}
	for _, h := range locked {
		r.followSubmodules(ctx, h, move.Old, move.New, changes)
	}
	return nil
}

// undo restores the files before the branch, so that Resume can still finish the move if this is cut short.
func (r Repo) undo(ctx context.Context, s location, move Move, locked []*lockedIndex, inspections []inspection) error {
	for i, h := range locked {
		if err := h.revert(ctx, inspections[i]); err != nil {
			return err
		}
	}
	if err := failpoint.Hit("merge.undoing"); err != nil {
		return err
	}
	return r.moveBranch(ctx, s, nil, Move{Target: move.Target, Old: move.New, New: move.Old}, "lodestar: undo merge")
}

// moveBranch moves the target by compare-and-swap. The same transaction verifies the sources, so that a commit made
// there meanwhile is not left out.
func (r Repo) moveBranch(ctx context.Context, s location, sources []sourceTip, move Move, reason string) error {
	script := []string{"start", "update " + heads + move.Target, move.New, move.Old}
	locks := []string{heads + move.Target, "HEAD", "reftable/tables.list"}
	for _, source := range sources {
		script = append(script, "verify "+heads+source.branch, source.commit)
		locks = append(locks, heads+source.branch)
	}
	git := s.git.WithConfig("core.filesRefLockTimeout=2000", "reftable.lockTimeout=2000")
	git = git.WithFields(append(script, "commit"))
	git.OwnGroup = true
	failure := git.Run(ctx, "update-ref", "-m", reason, "-z", "--stdin")
	if failure == nil {
		return nil
	}
	// Git can fail after the transaction, so the branch has the last word.
	if _, onto, err := r.tips(ctx, "", move.Target); err == nil && onto.commit == move.New {
		return nil
	}
	if err := r.requireUnmoved(ctx, sources, move); err != nil {
		return err
	}
	for _, name := range locks {
		lock := filepath.Join(r.GitDir, name+".lock")
		if _, err := os.Lstat(lock); err == nil {
			return lockedBy(lock)
		}
	}
	return fmt.Errorf("move %s: %w", move.Target, failure)
}

// requireUnmoved returns ErrMoved if any branch has left the commit that a move was built on.
func (r Repo) requireUnmoved(ctx context.Context, sources []sourceTip, move Move) error {
	if len(sources) == 0 {
		sources = []sourceTip{{}} // only the target is read
	}
	for _, source := range sources {
		from, onto, err := r.tips(ctx, source.branch, move.Target)
		if err != nil {
			return err
		}
		if onto.commit != move.Old || from.commit != source.commit {
			return ErrMoved
		}
	}
	return nil
}
