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

// apply moves the branch and brings its checkouts along, or undoes the move.
func (r Repo) apply(ctx context.Context, s location, source string, move Move, changes []gitcmd.Change) error {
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
			if moved := r.requireUnmoved(ctx, source, move); moved != nil {
				return moved
			}
			return err
		}
	}
	if err := errors.Join(failpoint.Hit("merge.locked"), context.Cause(ctx)); err != nil {
		return err
	}

	ctx = context.WithoutCancel(ctx)
	if err := r.moveBranch(ctx, s, source, move, "lodestar: merge"); err != nil {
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
			// errMoved must not show through, or the merge would be made a second time.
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
	return r.moveBranch(ctx, s, "", Move{Target: move.Target, Old: move.New, New: move.Old}, "lodestar: undo merge")
}

// moveBranch moves the target by compare-and-swap. The same transaction verifies the source, so that a commit made
// there meanwhile is not left out.
func (r Repo) moveBranch(ctx context.Context, s location, source string, move Move, reason string) error {
	script := []string{"start", "update " + heads + move.Target, move.New, move.Old}
	if source != "" {
		script = append(script, "verify "+heads+source, move.Source)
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
	if err := r.requireUnmoved(ctx, source, move); err != nil {
		return err
	}
	for _, name := range []string{heads + move.Target, heads + source, "HEAD", "reftable/tables.list"} {
		lock := filepath.Join(r.GitDir, name+".lock")
		if _, err := os.Lstat(lock); err == nil {
			return lockedBy(lock)
		}
	}
	return fmt.Errorf("move %s: %w", move.Target, failure)
}

// requireUnmoved returns errMoved if either branch has left the commit that a move was built on.
func (r Repo) requireUnmoved(ctx context.Context, source string, move Move) error {
	from, onto, err := r.tips(ctx, source, move.Target)
	if err == nil && (onto.commit != move.Old || from.commit != move.Source) {
		return errMoved
	}
	return err
}
