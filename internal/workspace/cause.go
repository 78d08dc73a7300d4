package workspace

import (
	"context"
	"errors"
	"syscall"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/worktree"
)

// OutOfSpace reports a write that found the disk full, whether it was ours or that of a git that we started.
func OutOfSpace(err error) bool {
	if commit, ok := errors.AsType[*worktree.CommitError](err); ok {
		return gitcmd.SaysNoSpace(commit.Output)
	}
	return errors.Is(err, gitstore.ErrDiskFull) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// DiskFull reports whether the repository's file system has next to no room left.
func (w *Workspace) DiskFull() bool { return gitcmd.DiskFull(w.state.Git.CommonDir()) }

// Interrupted reports work that was cut short: its context ended, or a signal stopped a git that it had started.
func Interrupted(err error) bool {
	contextEnded := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	return contextEnded || errors.Is(err, gitcmd.ErrInterrupted)
}
