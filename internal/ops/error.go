package ops

import (
	"fmt"
	"slices"
	"time"

	"lodestar/internal/judge"
	"lodestar/plan"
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
	NotAdmitted      Code = "not_admitted"
	GitInProgress    Code = "git_in_progress"
	NoIdentity       Code = "no_identity"
	NeedsForce       Code = "needs_force"
	ChangesRequested Code = "changes_requested"
	PullRequestOpen  Code = "pull_request_open"
	Untrusted        Code = "untrusted"
	Held             Code = "held"
	OverBudget       Code = "over_budget"

	CheckFailed Code = "check_failed"

	Busy              Code = "busy"
	ReadOnly          Code = "read_only"
	Interrupted       Code = "interrupted"
	DiskFull          Code = "disk_full"
	RemoteRewound     Code = "remote_rewound"
	RemoteRefused     Code = "remote_refused"
	RemoteUnavailable Code = "remote_unavailable"
	LaunchFailed      Code = "launch_failed"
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
			Held, OverBudget, NotAdmitted,
		},
		5: {CheckFailed},
		6: {Busy, ReadOnly, Interrupted, RemoteUnavailable, RemoteRewound, RemoteRefused, DiskFull, LaunchFailed},
	}
}

// Exit returns the exit status for a code.
func (c Code) Exit() int {
	for status, codes := range ExitCodes() {
		if slices.Contains(codes, c) {
			return status
		}
	}
	return 1
}

// Error is a failure as callers see it.
type Error struct {
	Code    Code    `json:"code"`
	Message string  `json:"message"`
	Details Details `json:"details"`

	// Hints are the ways out. They are reported beside the error.
	Hints []Next `json:"-"`
	// Cause is the error that Classify was given.
	Cause error `json:"-"`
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
	// Results are those of the checks on Tree. Errors turned an answer back, and Flow is where that left the flow.
	Results []judge.Result `json:"results,omitempty"`
	Tree    string         `json:"tree,omitempty"`
	Errors  []string       `json:"errors,omitempty"`
	Flow    *FlowState     `json:"flow,omitempty"`
	Refs    []string       `json:"refs,omitempty"`
	URL     string         `json:"url,omitempty"`
	Output  string         `json:"output,omitempty"`
	// Hook names the git hook that refused a commit's message.
	Hook string `json:"hook,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Refuse returns an error with a code and a formatted message.
func Refuse(code Code, message string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(message, args...)}
}

// With sets the details.
func (e *Error) With(details Details) *Error {
	e.Details = details
	return e
}

// Try offers ways out.
func (e *Error) Try(next ...Next) *Error {
	e.Hints = append(e.Hints, next...)
	return e
}

// HasCode reports whether err is classified as one of the codes.
func HasCode(err error, codes ...Code) bool {
	return err != nil && slices.Contains(codes, Classify(err).Code)
}
