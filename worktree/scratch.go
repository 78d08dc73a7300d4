package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"lodestar/internal/gitcmd/gitfile"
)

const reasonScratch = "lodestar: scratch checkout"

// Scratch makes a detached checkout of a commit at path, with its submodules and the files that includeFrom's
// .worktreeinclude names. It runs no post-checkout hook. The function it returns deletes the checkout with everything
// in it, also after ctx is cancelled.
// A scratch checkout whose process died is deleted by the next Scratch or Remove.
//
// It returns *OccupiedError if path holds anything else. On failure it leaves nothing behind.
func (r Repo) Scratch(ctx context.Context, commit, path, includeFrom string) (remove func() error, err error) {
	info, inUse, err := r.registerScratch(ctx, commit, path)
	if err != nil {
		return nil, fmt.Errorf("add scratch checkout: %w", err)
	}
	remove = sync.OnceValue(func() error {
		unlock, err := r.lock(context.WithoutCancel(ctx))
		if err != nil {
			return errors.Join(err, inUse.Unlock())
		}
		defer unlock()
		return errors.Join(inUse.Unlock(), r.dropScratch(info))
	})
	err = r.fill(ctx, info)
	if err == nil {
		err = r.familyOf(info.Path).fillSubmodules(ctx)
	}
	if err == nil {
		_, err = copyIncluded(ctx, includeFrom, info)
	}
	if err != nil {
		return nil, fmt.Errorf("fill scratch checkout: %w", errors.Join(err, remove()))
	}
	return remove, nil
}

// scratchLock is held while a scratch checkout is in use. The kernel frees it when its process dies.
func scratchLock(info Info) *flock.Flock {
	return gitfile.NewLock(filepath.Join(info.GitDir, "lodestar-in-use"))
}

func (r Repo) registerScratch(ctx context.Context, commit, path string) (Info, *flock.Flock, error) {
	unlock, err := r.lock(ctx)
	if err != nil {
		return Info{}, nil, err
	}
	defer unlock()
	r.sweepScratch()
	path, err = r.vacant(path, "")
	if err != nil {
		return Info{}, nil, err
	}
	if strings.HasPrefix(commit, "-") {
		return Info{}, nil, fmt.Errorf("%q is not a commit", commit)
	}
	info, err := r.register(ctx, path, reasonScratch, commit, "--detach")
	inUse := scratchLock(info)
	if err == nil {
		err = inUse.Lock()
	}
	if err != nil {
		r.sweepScratch()
	}
	return info, inUse, err
}

// sweepScratch deletes abandoned scratch checkouts. One that resists is left for the next time.
func (r Repo) sweepScratch() {
	for _, info := range r.registered() {
		if readLine(info.GitDir, "locked") != reasonScratch {
			continue
		}
		inUse := scratchLock(info)
		if free, _ := inUse.TryLock(); free && inUse.Unlock() == nil {
			_ = r.dropScratch(info)
		}
	}
}

func (r Repo) dropScratch(info Info) error {
	if info.Path == "" {
		return r.unregister(info)
	}
	// Whatever else has come to be at that path is not ours to delete.
	if belongsTo(info.Path, info.GitDir) {
		if err := os.Rename(info.Path, aside(info)); err != nil {
			return err
		}
	}
	return r.discard(info)
}
