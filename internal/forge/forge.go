// Package forge opens and follows pull requests on GitHub, GitLab, and Gitea or Forgejo. It asks each through its own
// program (gh, glab or tea), which has the user's login, so that no token passes through Lodestar.
package forge

import (
	"context"
	"errors"
	"time"
)

// ErrUnavailable is wrapped by every failure to get an answer from a forge.
var ErrUnavailable = errors.New("the forge cannot be reached")

// NoClientError says that no program here can talk to the forge. It wraps ErrUnavailable.
type NoClientError struct{ Reason string }

func (e *NoClientError) Error() string { return e.Reason }

func (e *NoClientError) Unwrap() error { return ErrUnavailable }

// RefusedError says that the client has no login, or that the forge does not allow a request. It wraps ErrUnavailable.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

func (e *RefusedError) Unwrap() error { return ErrUnavailable }

// NeedsPerson reports whether err is a failure that waiting will not mend.
func NeedsPerson(err error) bool {
	return errors.As(err, new(*RefusedError)) || errors.As(err, new(*NoClientError))
}

// Forge is the host of a repository. A pull request is named by the address of its page.
type Forge interface {
	// Propose opens a pull request for a branch that has been pushed, or updates the open one. If it found one and
	// could not update it, it returns both the address and an error.
	Propose(ctx context.Context, p Proposal) (address string, err error)
	// ProposalPage returns the page on which a person can open the pull request, or "" if that is not known.
	ProposalPage(p Proposal) string
	// View asks for a pull request's present state and its checks.
	View(ctx context.Context, address string) (*PullRequest, error)
	// FailureText returns what the forge tells of a failed check: its summary, and the end of its log if it has one.
	FailureText(ctx context.Context, address string, check Check) string
	// Comments returns what people have written on a pull request, oldest first.
	Comments(ctx context.Context, address string) ([]Comment, error)
}

// Proposal is what a pull request should say. Head and Base are branches, and Body is Markdown.
type Proposal struct{ Head, Base, Title, Body string }

// State says whether a pull request is open.
type State string

// The states of a pull request.
const (
	Open   State = "OPEN"
	Merged State = "MERGED"
	Closed State = "CLOSED"
)

// PullRequest is what the forge says of one.
type PullRequest struct {
	URL   string
	State State
	// Head is the tip of its branch on the forge. Once it is merged, Head is the tip that was merged, or "" if unknown.
	Head string
	// MergeCommit is what merging it put on the target, if the forge says.
	MergeCommit struct{ ID string }
	// Checks has the latest run of each check of Head.
	Checks []Check
	// ChecksErr says why the checks could not be read. Many tokens may read a pull request, but not its checks.
	ChecksErr error
}

// Comment is a remark in a pull request's conversation, on a line of its code, or at the top of a review.
type Comment struct {
	// ID is unique within the pull request, and stays when the comment is edited.
	ID     string
	Author string
	// FromTeam is true if the author is a member or a collaborator, and no bot. Anyone may comment in public.
	FromTeam bool
	Body     string
	// Path and Line are set for a comment on code.
	Path string
	Line int
	URL  string
	Kind CommentKind
	// Resolved is true if its thread was resolved, or its review dismissed.
	Resolved bool

	Written time.Time
}

// CommentKind says where a comment was made.
type CommentKind string

// The kinds of comment. The last three are the text at the top of a review, by its verdict.
const (
	Conversation     CommentKind = "conversation"
	OnCode           CommentKind = "code"
	Review           CommentKind = "review"
	Approval         CommentKind = "approval"
	ChangesRequested CommentKind = "changes_requested"
)
