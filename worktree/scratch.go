package worktree

import (
	"context"
	"errors"
	"fmt"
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
	return r.ScratchFrom(ctx, Spares{}, commit, path, includeFrom)
}

// ScratchFrom is Scratch for a checkout that is made from a spare if there is one, and becomes one when it is removed.
func (r Repo) ScratchFrom(
	ctx context.Context, spares Spares, commit, path, includeFrom string,
) (remove func() error, err error) {
	unlock, err := r.lock(ctx)
	if err != nil {
		return nil, fmt.Errorf("add scratch checkout: %w", err)
	}
	info, inUse, err := r.registerScratch(ctx, commit, path)
	if err != nil {
		unlock()
		return nil, fmt.Errorf("add scratch checkout: %w", err)
	}
	from := spares.take(info)
	unlock()
	remove = sync.OnceValue(func() error {
		unlock, err := r.lock(context.WithoutCancel(ctx))
		if err != nil {
			return errors.Join(err, inUse.Unlock())
		}
		defer unlock()
		return errors.Join(inUse.Unlock(), r.dropScratch(ctx, info, spares))
	})
	err = r.fill(ctx, info, spares, from)
	if err == nil {
		err = r.familyOf(info.Path).fillSubmodules(ctx)
	}
	if err == nil {
		_, err = copyIncluded(ctx, includeFrom, info)
	}
	if err == nil && from != nil {
		// No hook has run here, so Provide need not look through the files to learn what was there before set-up.
		err = writeFields(info.GitDir, beforeSetUpFile, from.ignored)
	}
	if err != nil {
		spares = Spares{} // half a checkout is not kept
		return nil, fmt.Errorf("fill scratch checkout: %w", errors.Join(err, remove()))
	}
	return remove, nil
}

// scratchLock is held while a scratch checkout is in use. The kernel frees it when its process dies.
func scratchLock(info Info) *flock.Flock {
	return gitfile.NewLock(filepath.Join(info.GitDir, "lodestar-in-use"))
}

func (r Repo) registerScratch(ctx context.Context, commit, path string) (Info, *flock.Flock, error) {
	r.sweepScratch(ctx)
	path, err := r.vacant(path, "")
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
		r.sweepScratch(ctx)
	}
	return info, inUse, err
}

// sweepScratch deletes abandoned scratch checkouts. One that resists is left for the next time.
func (r Repo) sweepScratch(ctx context.Context) {
	for _, info := range r.registered() {
		if readLine(info.GitDir, "locked") != reasonScratch {
			continue
		}
		inUse := scratchLock(info)
		if free, _ := inUse.TryLock(); free && inUse.Unlock() == nil {
			_ = r.dropScratch(ctx, info, Spares{})
		}
	}
}

func (r Repo) dropScratch(ctx context.Context, info Info, spares Spares) error {
	if info.Path == "" {
		return r.unregister(info)
	}
	// Whatever else has come to be at that path is not ours to delete.
	if belongsTo(info.Path, info.GitDir) {
		if err := r.setAside(info); err != nil {
			return err
		}
		spares.keep(ctx, info)
	}
	return r.discard(info)
}
