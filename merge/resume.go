package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lodestar/internal/gitcmd"
)

// Resume finishes a recorded move after a crash. If New is on the target, it brings along whatever the checkouts
// still lack, also where git was stopped in the middle of a file, and returns true. Otherwise it changes no branch,
// index or file and returns false. It also returns false if later commits have undone the whole move, which is what
// committing from a checkout that has not followed does.
//
// A file that the user edited before it followed is never overwritten. Its edit may lack the merged change, so Resume
// does the rest and names it in a *DirtyError, once; calling again then succeeds. True can come with that error or any
// other: the move has landed, but a checkout needs attention. Resume runs no commit hook.
func (r Repo) Resume(ctx context.Context, move Move) (landed bool, err error) {
	for range maxAttempts {
		landed, err = r.resume(ctx, move)
		if !errors.Is(err, ErrMoved) {
			return landed, err
		}
	}
	return landed, fmt.Errorf("%w: %w", ErrBusy, ErrMoved)
}

func (r Repo) resume(ctx context.Context, move Move) (landed bool, err error) {
	s, err := r.locate(ctx, "", move.Target)
	if err != nil {
		return false, err
	}
	// Taking the locks first waits for a merge that is still running, and clears those of one that died.
	locked, release, blocked := r.lockCheckouts(ctx, s, move.Target)
	if blocked == nil {
		defer release()
	}
	changes, landed, err := r.outstanding(ctx, move)
	if err != nil || !landed {
		return false, err
	}
	if blocked != nil {
		return true, blocked
	}
	var dirty error
	for _, h := range locked {
		edited, err := h.catchUp(context.WithoutCancel(ctx), changes)
		if err != nil {
			return true, fmt.Errorf("update the files in %q: %w", h.Path, err)
		}
		r.followSubmodules(context.WithoutCancel(ctx), h, move.Old, heads+move.Target, changes)
		slices.Sort(edited)
		if len(edited) > 0 {
			dirty = errors.Join(dirty, &DirtyError{Dir: h.Path, Files: slices.Compact(edited)})
		}
	}
	return true, dirty
}

// outstanding says whether a move is on its target, and how the paths that it changed differ between Old and the tip.
func (r Repo) outstanding(ctx context.Context, move Move) (changes []gitcmd.Change, landed bool, err error) {
	_, onto, err := r.tips(ctx, "", move.Target)
	if errors.Is(err, ErrNoBranch) || err == nil && onto.commit == move.Old {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	if onto.commit != move.New {
		// A commit that never landed may have been pruned, or may exist only in another clone.
		has, err := r.git().HasCommit(ctx, move.New)
		if err != nil || !has {
			return nil, false, err
		}
		landed, err = r.git().IsAncestor(ctx, move.New, onto.commit)
		if !landed {
			return nil, false, err
		}
	}
	moved, err := r.git().Diff(ctx, move.Old, move.New)
	if err != nil || onto.commit == move.New || len(moved) == 0 {
		return moved, err == nil, err
	}
	changes, err = r.git().Diff(ctx, move.Old, onto.commit)
	changes = within(changes, moved)
	return changes, len(changes) > 0, err
}
