package merge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/gitcmd/indexlock"
	"lodestar/worktree"
)

// lockedIndex is a checkout whose index is locked. Changes go to a draft, which install makes the index in one step.
//
// The lock is taken before the branch moves: a commit made between the move and the update of the index would
// silently revert the merge.
type lockedIndex struct {
	worktree.Info
	// git works on the draft, out of reach of Ctrl-C.
	git     gitcmd.Git
	draft   string
	release func()
}

func lockCheckout(ctx context.Context, info worktree.Info) (_ *lockedIndex, err error) {
	turn, err := indexlock.AwaitTurn(ctx, info.GitDir)
	if err != nil {
		return nil, fmt.Errorf("lock the index of %q: %w", info.Path, err)
	}
	defer func() {
		if err != nil {
			turn.Release()
		}
	}()
	h := &lockedIndex{Info: info, draft: filepath.Join(info.GitDir, "lodestar-index")}
	h.git = inCheckout(info).WithEnv("GIT_INDEX_FILE=" + h.draft)
	h.git.OwnGroup = true
	if err := turn.ClearPrivate(ctx, h.draft); err != nil {
		return nil, err
	}
	unlock, err := lockIndex(ctx, info, turn)
	if err != nil {
		return nil, err
	}
	h.release = func() {
		_ = os.Remove(h.draft) // gone already if it was installed
		unlock()
		turn.Release()
	}
	return h, nil
}

// begin makes the draft a copy of the index.
func (h *lockedIndex) begin() error {
	index := filepath.Join(h.GitDir, "index")
	stat, err := os.Stat(index)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(h.draft)
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(index)
	if err != nil {
		return err
	}
	if err := gitfile.WriteFile(h.draft, content, stat.Mode().Perm()); err != nil {
		return err
	}
	// With a newer time, git would trust the cached state of files edited just as the index was written.
	return os.Chtimes(h.draft, stat.ModTime(), stat.ModTime())
}

func (h *lockedIndex) install() error { return os.Rename(h.draft, filepath.Join(h.GitDir, "index")) }

// lockCheckouts locks every checkout of a target, and returns ErrMoved if those are no longer the ones in s.
func (r Repo) lockCheckouts(
	ctx context.Context, s location, target string,
) (locked []*lockedIndex, release func(), err error) {
	release = func() {
		for _, h := range locked {
			h.release()
		}
	}
	for _, info := range s.checkouts {
		h, err := lockCheckout(ctx, info)
		if err != nil {
			release()
			return nil, nil, err
		}
		locked = append(locked, h)
	}
	if err := r.requireSameCheckouts(ctx, s, target); err != nil {
		release()
		return nil, nil, err
	}
	return locked, release, nil
}

// requireSameCheckouts keeps a checkout that has switched to another branch from being given this one's files.
func (r Repo) requireSameCheckouts(ctx context.Context, s location, target string) error {
	now, err := r.locate(ctx, "", target)
	if err != nil {
		return err
	}
	if now.blocked != nil {
		return now.blocked
	}
	if !s.sameCheckouts(now) {
		return ErrMoved
	}
	return nil
}
