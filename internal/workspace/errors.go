package workspace

import (
	"errors"
	"fmt"

	"lodestar/internal/phrase"
)

// ErrNoTarget means that nothing says which branch plans merge into.
var ErrNoTarget = errors.New("cannot tell which branch to merge into: " +
	"name it with plan validate --target, or with the setting target")

// MissingCommitError means that this clone lacks a commit whose files are needed.
type MissingCommitError struct{ Commit string }

func (e *MissingCommitError) Error() string {
	return fmt.Sprintf("this clone lacks %s, which is to be checked", phrase.Short(e.Commit))
}

// UncommittedError lists the changes in the worktree at Dir that a landing or a merge would leave behind.
type UncommittedError struct {
	Dir   string
	Files []string
}

func (e *UncommittedError) Error() string {
	return e.Dir + " has uncommitted changes, which would be left out: commit or discard them"
}

// SwitchedError means that the worktree at Dir was switched from Branch to Head, and has work there that Branch lacks.
// Commit is the newest commit of that work, if any of it is committed.
type SwitchedError struct{ Dir, Branch, Head, Commit string }

func (e *SwitchedError) Error() string {
	return fmt.Sprintf("%s is on %s, and its work is not on %s: switch back and bring that work over",
		e.Dir, e.Head, e.Branch)
}

// FollowError means that an interrupted command has moved Branch, and that its checkout could not follow.
type FollowError struct {
	Branch string
	Err    error
}

func (e *FollowError) Error() string {
	return fmt.Sprintf("an interrupted command has moved %s: %v", e.Branch, e.Err)
}

func (e *FollowError) Unwrap() error { return e.Err }

// RefreshUndoneError means that a commit on Branch, whose worktree is Dir, has taken back the refresh from Old to New.
// Git counts the target as merged, so no further refresh would mend it, and merging the plan would revert the target's
// own commits.
type RefreshUndoneError struct{ Branch, Dir, Old, New string }

func (e *RefreshUndoneError) Error() string {
	return fmt.Sprintf("a commit on %s has undone what an interrupted refresh brought in, "+
		"and merging would undo it on the target too: put it back first", e.Branch)
}
