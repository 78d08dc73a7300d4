package ops

import (
	"errors"

	"lodestar/gitstore"
	"lodestar/internal/forge"
	"lodestar/internal/secret"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/internal/workspace"
	"lodestar/merge"
	"lodestar/plan"
	"lodestar/plan/format"
	"lodestar/worktree"
)

// IsError reports whether err is, or wraps, an error of type E.
func IsError[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Classify gives any error its code.
func Classify(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if known := classifyWorkspace(err); known != nil {
		return known
	}
	e := &Error{Code: Internal, Message: secret.Mask(err.Error()), Cause: err} // it may quote a hook
	if classifyGit(e, err) {
		return e
	}
	if busy, ok := errors.AsType[*gitstore.BusyError](err); ok {
		e.Code, e.Details.Path = Busy, busy.Path
	} else if syntax, ok := errors.AsType[*format.SyntaxError](err); ok {
		e.Code = InvalidPlan
		e.Details.Diagnostics = []plan.Diagnostic{
			{Severity: plan.Error, Code: "syntax", Line: syntax.Line, Message: syntax.Message},
		}
	} else if open, ok := errors.AsType[*plan.OpenItemsError](err); ok {
		e.Code, e.Details.Items = ChecklistOpen, ItemsOf(open.Items)
	} else if status, ok := errors.AsType[*plan.StatusError](err); ok {
		e.Code, e.Details.Status = WrongStatus, status.Status
	} else if cycle, ok := errors.AsType[*plan.CycleError](err); ok {
		e.Code, e.Details.Tasks = InvalidPlan, cycle.Path
	} else {
		e.Code = plainCode(err)
	}
	if e.Code == NoIdentity {
		e.Message += ": set both with git config"
	}
	if e.Code == DiskFull && !errors.Is(err, gitstore.ErrDiskFull) {
		e.Message = gitstore.ErrDiskFull.Error() + ": " + e.Message
	}
	if e.Code == ReadOnly {
		e.Message += "; in a sandbox that keeps .git read-only, write through Lodestar's MCP server"
	}
	return e
}

func plainCode(err error) Code {
	switch {
	// A full disk comes first, since it is the cause of whatever was left unfinished or refused.
	case workspace.OutOfSpace(err):
		return DiskFull
	case errors.Is(err, gitstore.ErrNotRepository):
		return NotARepository
	case errors.Is(err, state.ErrNotInitialized):
		return NotInitialized
	case errors.Is(err, gitstore.ErrReadOnly), state.ReadOnly(err):
		return ReadOnly
	case IsError[*merge.HookError](err), IsError[*worktree.CommitError](err):
		return CheckFailed
	case errors.Is(err, worktree.ErrNoIdentity):
		return NoIdentity
	case errors.Is(err, merge.ErrBusy), errors.Is(err, merge.ErrUnfinished), IsError[*worktree.UnreachableError](err):
		return Busy
	case errors.Is(err, merge.ErrNoBranch):
		return CodeMissing
	case errors.Is(err, exchange.ErrRewound):
		return RemoteRewound
	case IsError[*exchange.RefusedError](err), errors.Is(err, exchange.ErrDiverged):
		return RemoteRefused
	case errors.Is(err, forge.ErrUnavailable), errors.Is(err, state.ErrUnreachable):
		return RemoteUnavailable
	case IsError[*state.NewerError](err):
		return NewerFormat
	case IsError[*state.DamagedError](err), errors.Is(err, gitstore.ErrCorrupt):
		return CorruptState
	case IsError[*state.NotFoundError](err), IsError[*plan.UnknownTaskError](err):
		return NotFound
	case IsError[*state.ExistsError](err):
		return AlreadyExists
	case IsError[*plan.StateError](err):
		return WrongState
	case errors.Is(err, plan.ErrTooLarge):
		return TooLarge
	case errors.Is(err, plan.ErrNeedsReason):
		return InvalidInput
	case workspace.Interrupted(err):
		return Interrupted
	}
	return Internal
}

// classifyGit recognises the refusals of the packages that move code.
func classifyGit(e *Error, err error) bool {
	if conflict, ok := errors.AsType[*merge.ConflictError](err); ok {
		e.Code, e.Details.Files = MergeConflict, conflict.Files
	} else if unresolved, ok := errors.AsType[*worktree.UnresolvedError](err); ok {
		e.Code, e.Details.Files = MergeConflict, unresolved.Files
	} else if dirty, ok := errors.AsType[*merge.DirtyError](err); ok {
		e.Code, e.Details = DirtyWorktree, Details{Files: dirty.Files, Path: dirty.Dir}
	} else if busy, ok := errors.AsType[*merge.InProgressError](err); ok {
		e.Code, e.Details.Path = GitInProgress, busy.Dir
	} else if occupied, ok := errors.AsType[*worktree.OccupiedError](err); ok {
		e.Code, e.Details.Path = PathOccupied, occupied.Path
	}
	return e.Code != Internal
}
