package merge

import (
	"errors"
	"fmt"
	"strings"

	"lodestar/internal/gitcmd/indexlock"
	"lodestar/worktree"
)

var (
	// ErrNoBranch means that the source or the target does not exist, has no commit yet, or is a symbolic ref.
	ErrNoBranch = errors.New("no such branch")
	// ErrNoIdentity means that git does not know whom to name as a commit's author or committer.
	ErrNoIdentity = worktree.ErrNoIdentity
	// ErrBusy means that another process holds a lock that is needed, or that the branches kept moving. Nothing changed.
	ErrBusy = indexlock.ErrBusy
	// ErrUnfinished means that the branch has moved, its checkout has not followed, and the move was not undone.
	// Resume finishes it.
	ErrUnfinished = errors.New("the branch has moved but its checkout has not followed")
)

// ErrMoved means that what an attempt was built on has changed, so that it must start again. Squash does that itself.
var ErrMoved = errors.New("the branches or their checkouts keep changing")

// lockedBy is ErrBusy for a lock file of git's.
func lockedBy(lock string) error {
	return fmt.Errorf("%w: %q exists; if no git process is running, delete it", ErrBusy, lock)
}

// ConflictError lists the files in which two branches conflict. There may be none, where git blames no one file.
type ConflictError struct{ Files []string }

func (e *ConflictError) Error() string {
	if len(e.Files) == 0 {
		return "the branches conflict"
	}
	return "the branches conflict in " + strings.Join(e.Files, ", ")
}

// DirtyError lists the uncommitted files, relative to the checkout at Dir, that are in a merge's way.
type DirtyError struct {
	Dir   string
	Files []string
}

func (e *DirtyError) Error() string {
	return fmt.Sprintf("%q has uncommitted changes in files that the merge changes: %s",
		e.Dir, strings.Join(e.Files, ", "))
}

// InProgressError means that a checkout of the target is in the middle of a rebase, a merge or the like.
type InProgressError = worktree.InProgressError

// HookError means that one of the user's hooks refused a commit. Hook is its name, or "signing" if the signer
// failed, and Output is what it printed.
type HookError struct{ Hook, Output string }

func (e *HookError) Error() string {
	what := "the " + e.Hook + " hook"
	if e.Hook == signing {
		what = "signing the commit"
	}
	return strings.TrimSuffix(what+" failed: "+e.Output, ": ")
}
