package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/exchange"
	"lodestar/internal/forge"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
	"lodestar/plan/format"
	"lodestar/worktree"
)

// Code names the kind of a failure.
type Code string

// The error codes. ExitCodes groups them.
const (
	Internal     Code = "internal"
	CorruptState Code = "corrupt_state"
	NewerFormat  Code = "newer_format"

	Usage         Code = "usage"
	InvalidInput  Code = "invalid_input"
	InvalidPlan   Code = "invalid_plan"
	TooLarge      Code = "too_large"
	Ambiguous     Code = "ambiguous"
	CursorInvalid Code = "cursor_invalid"

	NotFound       Code = "not_found"
	NotInitialized Code = "not_initialized"
	NotARepository Code = "not_a_repository"
	BaseMissing    Code = "base_missing"
	CodeMissing    Code = "code_missing"

	AlreadyClaimed   Code = "already_claimed"
	AlreadyExists    Code = "already_exists"
	AlreadyMerged    Code = "already_merged"
	NotClaimable     Code = "not_claimable"
	NothingReady     Code = "nothing_ready"
	NotHolder        Code = "not_holder"
	LeaseLost        Code = "lease_lost"
	ChecklistOpen    Code = "checklist_open"
	WrongStatus      Code = "wrong_status"
	WrongState       Code = "wrong_state"
	PlanNotValidated Code = "plan_not_validated"
	PlanIncomplete   Code = "plan_incomplete"
	MergeConflict    Code = "merge_conflict"
	DirtyWorktree    Code = "dirty_worktree"
	WrongBranch      Code = "wrong_branch"
	SharedWorktree   Code = "shared_worktree"
	PathOccupied     Code = "path_occupied"
	GitInProgress    Code = "git_in_progress"
	NoIdentity       Code = "no_identity"
	NeedsForce       Code = "needs_force"
	ChangesRequested Code = "changes_requested"
	PullRequestOpen  Code = "pull_request_open"
	Untrusted        Code = "untrusted"

	CheckFailed Code = "check_failed"

	Busy              Code = "busy"
	ReadOnly          Code = "read_only"
	Interrupted       Code = "interrupted"
	RemoteRewound     Code = "remote_rewound"
	RemoteRefused     Code = "remote_refused"
	RemoteUnavailable Code = "remote_unavailable"
)

// ExitCodes lists the codes of each exit status.
func ExitCodes() [7][]Code {
	return [7][]Code{
		1: {Internal, CorruptState, NewerFormat},
		2: {Usage, InvalidInput, InvalidPlan, TooLarge, Ambiguous, CursorInvalid},
		3: {NotFound, NotInitialized, NotARepository, BaseMissing, CodeMissing},
		4: {
			AlreadyClaimed, AlreadyExists, AlreadyMerged, NotClaimable, NothingReady, NotHolder, LeaseLost, ChecklistOpen,
			WrongStatus, WrongState, PlanNotValidated, PlanIncomplete, MergeConflict, DirtyWorktree, WrongBranch,
			SharedWorktree, PathOccupied, GitInProgress, NoIdentity, NeedsForce, ChangesRequested, Untrusted, PullRequestOpen,
		},
		5: {CheckFailed},
		6: {Busy, ReadOnly, Interrupted, RemoteUnavailable, RemoteRewound, RemoteRefused},
	}
}

// Exit returns the exit status for a code.
func (c Code) Exit() int {
	for status, codes := range ExitCodes() {
		for _, code := range codes {
			if code == c {
				return status
			}
		}
	}
	return 1
}

// Error is a failure as callers see it.
type Error struct {
	Code    Code    `json:"code"`
	Message string  `json:"message"`
	Details Details `json:"details"`

	next []Next
}

// Details holds what a program needs to act on an error.
type Details struct {
	Holder      string            `json:"holder,omitempty"`
	HolderID    string            `json:"holder_id,omitempty"`
	ExpiresAt   time.Time         `json:"expires_at,omitzero"`
	Status      plan.Status       `json:"status,omitempty"`
	State       plan.State        `json:"state,omitempty"`
	Reason      string            `json:"reason,omitempty"`
	BlockedBy   []string          `json:"blocked_by,omitempty"`
	Remaining   *int              `json:"remaining,omitempty"`
	Tasks       []string          `json:"tasks,omitempty"`
	Items       []Item            `json:"items,omitempty"`
	Candidates  []string          `json:"candidates,omitempty"`
	Diagnostics []plan.Diagnostic `json:"diagnostics,omitempty"`
	Files       []string          `json:"files,omitempty"`
	Path        string            `json:"path,omitempty"`
	Commit      string            `json:"commit,omitempty"`
	Refs        []string          `json:"refs,omitempty"`
	URL         string            `json:"url,omitempty"`
	Output      string            `json:"output,omitempty"`
}

func (e *Error) Error() string { return e.Message }

func refuse(code Code, message string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(message, args...)}
}

func (e *Error) with(details Details) *Error {
	e.Details = details
	return e
}

// try offers ways out.
func (e *Error) try(next ...Next) *Error {
	e.next = append(e.next, next...)
	return e
}

func hasCode(err error, codes ...Code) bool {
	for _, code := range codes {
		if err != nil && Classify(err).Code == code {
			return true
		}
	}
	return false
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Classify gives any error its code.
func Classify(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	e := &Error{Code: Internal, Message: err.Error()}
	if classifyGit(e, err) {
		return e
	}
	if busy, ok := errors.AsType[*gitstore.BusyError](err); ok {
		e.Code, e.Details.Path = Busy, busy.Path
	} else if syntax, ok := errors.AsType[*format.SyntaxError](err); ok {
		e.Code = InvalidPlan
		e.Details.Diagnostics = []plan.Diagnostic{{Severity: plan.Error, Code: "syntax", Line: syntax.Line, Message: syntax.Message}}
	} else if open, ok := errors.AsType[*plan.OpenItemsError](err); ok {
		e.Code, e.Details.Items = ChecklistOpen, items(open.Items)
	} else if status, ok := errors.AsType[*plan.StatusError](err); ok {
		e.Code, e.Details.Status = WrongStatus, status.Status
	} else if cycle, ok := errors.AsType[*plan.CycleError](err); ok {
		e.Code, e.Details.Tasks = InvalidPlan, cycle.Path
	} else {
		e.Code = plainCode(err)
	}
	if e.Code == ReadOnly {
		e.Message += "; in a sandbox that keeps .git read-only, write through Lodestar's MCP server"
	}
	return e
}

func plainCode(err error) Code {
	switch {
	case errors.Is(err, gitstore.ErrNotRepository):
		return NotARepository
	case errors.Is(err, state.ErrNotInitialized):
		return NotInitialized
	case errors.Is(err, gitstore.ErrReadOnly), state.ReadOnly(err):
		return ReadOnly
	case errors.Is(err, exchange.ErrRewound):
		return RemoteRewound
	case is[*exchange.RefusedError](err), errors.Is(err, exchange.ErrDiverged):
		return RemoteRefused
	case errors.Is(err, forge.ErrUnavailable), errors.Is(err, state.ErrUnreachable):
		return RemoteUnavailable
	case is[*state.NewerError](err):
		return NewerFormat
	case is[*state.DamagedError](err), errors.Is(err, gitstore.ErrCorrupt):
		return CorruptState
	case is[*state.NotFoundError](err), is[*plan.UnknownTaskError](err):
		return NotFound
	case is[*state.ExistsError](err):
		return AlreadyExists
	case is[*plan.StateError](err):
		return WrongState
	case errors.Is(err, plan.ErrTooLarge):
		return TooLarge
	case errors.Is(err, plan.ErrNeedsReason):
		return InvalidInput
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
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
	} else if is[*merge.HookError](err) || is[*worktree.CommitError](err) {
		e.Code = CheckFailed
	} else if errors.Is(err, worktree.ErrNoIdentity) {
		e.Code = NoIdentity
		e.Message += ": set both with git config"
	} else if errors.Is(err, merge.ErrBusy) || errors.Is(err, merge.ErrUnfinished) || is[*worktree.UnreachableError](err) {
		e.Code = Busy
	} else if errors.Is(err, merge.ErrNoBranch) {
		e.Code = CodeMissing
	}
	return e.Code != Internal
}
