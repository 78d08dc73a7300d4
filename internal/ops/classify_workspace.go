package ops

import (
	"errors"

	"lodestar/internal/workspace"
)

// classifyWorkspace gives the errors of package workspace their codes and hints. It returns nil for any other error.
func classifyWorkspace(err error) *Error {
	if e, ok := errors.AsType[*workspace.FollowError](err); ok {
		return StoppedAfter("an interrupted command has moved "+e.Branch, e.Err)
	}
	if e, ok := errors.AsType[*workspace.MissingCommitError](err); ok {
		return Refuse(CodeMissing, "%v", e)
	}
	if e, ok := errors.AsType[*workspace.DivergedError](err); ok {
		return Refuse(MergeConflict, "%v", e)
	}
	if e, ok := errors.AsType[*workspace.UncommittedError](err); ok {
		return Refuse(DirtyWorktree, "%v", e).With(Details{Files: e.Files, Path: e.Dir})
	}
	if e, ok := errors.AsType[*workspace.SwitchedError](err); ok {
		refusal := Refuse(WrongBranch, "%v", e).With(Details{Path: e.Dir}).Try(GitCmd(e.Dir, "switch", e.Branch))
		if e.Commit == "" {
			return refusal
		}
		return refusal.Try(GitCmd(e.Dir, "merge", "--no-edit", e.Commit))
	}
	if e, ok := errors.AsType[*workspace.RefreshUndoneError](err); ok {
		return Refuse(WrongState, "%v", e).Try(
			GitCmd(e.Dir, "read-tree", "-m", "-u", e.Old, e.New),
			GitCmd(e.Dir, "commit", "-m", "Restore what the refresh brought in"))
	}
	if errors.Is(err, workspace.ErrNoTarget) {
		return Refuse(BaseMissing, "%v", workspace.ErrNoTarget)
	}
	return nil
}
