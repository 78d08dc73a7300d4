// Package indexlock decides when a checkout's index.lock may be removed. Git renames that file into place last, so
// the index is whole without a lock whose owner has died, while taking a live owner's lock loses its commit.
//
// A lock is abandoned in two cases:
//
//   - It has Lodestar's mark, and no Lodestar process has the turn at that index.
//   - This user made it, no process has it open, and no git is working in that checkout. An open file is not the only
//     sign of life: git commit closes the lock before it runs a hook or an editor.
//
// The main checkout is a person's own, and is often shared with containers and machines whose processes are out of
// sight. So there the second case holds only after Lodestar was killed between Begin and its end. On a system whose
// processes cannot be listed it never holds.
package indexlock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"lodestar/internal/gitcmd/gitfile"
)

const (
	// Patience is how long a lock is given to go away by itself.
	Patience     = 2 * time.Second
	pollInterval = 10 * time.Millisecond
	mark         = "held for lodestar\n"
	// inUseNote, in a git directory, holds the path of the checkout's .git, as a linked worktree's gitdir file does.
	inUseNote = "lodestar-index-in-use"
)

// ErrBusy means that another process holds, or may hold, a lock that is needed.
var ErrBusy = errors.New("the repository is busy")

// HeldError reports a lock that was left alone because its owner may be alive. It matches ErrBusy.
type HeldError struct {
	// Path is the lock file.
	Path string
	// PID is a live process that may own the lock, or 0 if none is known.
	PID int
}

func (e *HeldError) Error() string {
	if e.PID != 0 {
		return fmt.Sprintf("%v: %q exists, and process %d may own it; let it finish", ErrBusy, e.Path, e.PID)
	}
	return fmt.Sprintf("%v: %q exists; if no git process is running, delete it", ErrBusy, e.Path)
}

func (e *HeldError) Unwrap() error { return ErrBusy }

// Path returns the lock file of the checkout whose git directory is gitDir.
func Path(gitDir string) string { return filepath.Join(gitDir, "index.lock") }

// Clear returns nil once the checkout whose git directory is gitDir has no index.lock. It gives a lock a moment to go
// away, then removes it if it is abandoned, and otherwise returns *HeldError. Without a lock it costs one system call.
func Clear(ctx context.Context, gitDir string) error {
	gone, err := awaitRelease(ctx, Path(gitDir))
	if gone || err != nil {
		return err
	}
	turn := newTurn(gitDir)
	taken, err := turn.queue.TryLock()
	if err != nil {
		return fmt.Errorf("queue for the index: %w", err)
	}
	if !taken {
		return &HeldError{Path: Path(gitDir)}
	}
	defer turn.Release()
	return turn.removeAbandoned(ctx)
}

// Begin is Clear for a caller that is about to have git write the index of the checkout whose top is dir. It leaves a
// note until end is called, by which a lock that a kill leaves meanwhile can be cleared in the main checkout too.
func Begin(ctx context.Context, gitDir, dir string) (end func(), err error) {
	if err := Clear(ctx, gitDir); err != nil {
		return nil, err
	}
	note := filepath.Join(gitDir, inUseNote)
	if err := gitfile.WriteFile(note, []byte(filepath.Join(dir, ".git")), 0o666); err != nil {
		return nil, err
	}
	return func() { _ = os.Remove(note) }, nil // a note that stays never outweighs a live process
}

// Inspect reports whether a checkout has an abandoned lock, which Clear would remove. It returns *HeldError for any
// other lock. It does not wait, writes nothing and takes no lock, so a marked lock counts as held while it is in use.
func Inspect(ctx context.Context, gitDir string) (abandoned bool, err error) {
	found, err := read(gitDir)
	if found == nil {
		return false, err
	}
	if found.marked {
		// Without the turn, the sign of life is the git that keeps a marked lock open.
		pid, err := found.findOwner(ctx, "")
		if err != nil || pid != 0 {
			return false, &HeldError{Path: Path(gitDir), PID: pid}
		}
	}
	err = found.requireAbandoned(ctx)
	return err == nil, err
}

// awaitRelease waits up to Patience for a file to go away, and reports whether it did.
func awaitRelease(ctx context.Context, path string) (gone bool, err error) {
	deadline := time.Now().Add(Patience)
	for {
		_, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return true, nil
		}
		if err != nil || time.Now().After(deadline) {
			return false, err
		}
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}
