package worktree

import (
	"errors"
	"fmt"
)

// ErrNoIdentity means that git does not know whom to name as a commit's author or committer.
var ErrNoIdentity = errors.New("git has no user.name and user.email to commit with")

// errInUse means that Windows refuses to move a worktree.
var errInUse = errors.New("another process is in the worktree or has a file of it open")

// OccupiedError means that the path wanted for a worktree holds something else, which was left alone.
type OccupiedError struct{ Path string }

func (e *OccupiedError) Error() string {
	return fmt.Sprintf("%q already exists and is not the branch's worktree", e.Path)
}

// UnreachableError means that a branch is checked out in a worktree that may still exist but cannot be reached: a
// locked one whose directory is gone, as on an unplugged drive, one that cannot be read, or a main checkout whose
// place git does not record.
type UnreachableError struct {
	Branch, Path string
	// Moved means that the worktree is known to exist, and that git has not been told where.
	Moved bool
}

func (e *UnreachableError) Error() string {
	if e.Moved {
		return fmt.Sprintf("the worktree of %s was moved from %q and may hold uncommitted work: "+
			"run lodestar worktree list in it to reconnect it, or git worktree remove with the old path to give it up",
			e.Branch, e.Path)
	}
	return fmt.Sprintf("%s is checked out in a worktree that cannot be reached (git lists it as %q)", e.Branch, e.Path)
}

// InProgressError means that a checkout is in the middle of an operation, named as in Info.Operation.
type InProgressError struct{ Dir, Operation string }

func (e *InProgressError) Error() string {
	return fmt.Sprintf("git %s is in progress in %q", e.Operation, e.Dir)
}
