package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

type giteaStatus struct {
	ID          int64     `json:"id"`
	Context     string    `json:"context"`
	Status      string    `json:"status"`
	Description string    `json:"description"`
	URL         string    `json:"target_url"`
	Created     time.Time `json:"created_at"`
}

func (s giteaStatus) check() Check {
	check := Check{Name: s.Context, Outcome: Failing, Summary: s.Description, URL: s.URL, started: s.Created}
	switch s.Status {
	case "success", "skipped", "warning":
		check.Outcome = Passing
	case "pending":
		check.Outcome = Pending
	default:
		check.Cancelled = s.Description == "Has been cancelled" // Gitea Actions has no status for that
	}
	return check
}

// checks returns the latest of each of a commit's statuses.
func (g gitea) checks(ctx context.Context, r request, commit string) ([]Check, error) {
	path := "repos/" + r.fullName() + "/commits/" + url.PathEscape(commit) + "/statuses"
	statuses, err := list[giteaStatus](ctx, g.fetch, path)
	// Their times are whole seconds.
	slices.SortFunc(statuses, func(a, b giteaStatus) int { return cmp.Compare(a.ID, b.ID) })
	return latestRuns(statuses), err
}

func (g gitea) FailureText(ctx context.Context, address string, check Check) string {
	r, err := g.ownRequest(address, giteaMarker)
	if err != nil {
		return failureText(check, nil)
	}
	return failureText(check, g.actionsLog(ctx, r, check))
}

// actionsLog returns the log of the job of Gitea Actions that a check links to, or nil. The API wants the job's id,
// which the link lacks, so the job is looked for among those that failed.
func (g gitea) actionsLog(ctx context.Context, r request, check Check) []byte {
	link := regexp.MustCompile(`/actions/runs/(\d+)/jobs/(\d+)$`).FindStringSubmatch(check.URL)
	if link == nil {
		return nil
	}
	type item struct {
		ID  int64  `json:"id"`
		URL string `json:"html_url"`
	}
	var recent struct{ Jobs []item }
	actions := "repos/" + r.fullName() + "/actions/jobs"
	if err := g.get(ctx, actions+"?status=failure&limit="+strconv.Itoa(pageSize), &recent); err != nil {
		return nil
	}
	for _, job := range recent.Jobs {
		if strings.HasSuffix(job.URL, link[0]) {
			log, _ := g.fetch(ctx, fmt.Sprintf("%s/%d/logs", actions, job.ID)) // the summary must do without it
			return log
		}
	}
	return nil
}

type giteaUser struct {
	Login string `json:"login"`
}

// giteaComment is a comment of either kind, or a review.
type giteaComment struct {
	ID      int64     `json:"id"`
	User    giteaUser `json:"user"`
	Body    string    `json:"body"`
	URL     string    `json:"html_url"`
	Created time.Time `json:"created_at"`
	// These are of a comment on code. OldLine is set instead of Line for a line that was removed.
	Path     string     `json:"path"`
	Line     int        `json:"position"`
	OldLine  int        `json:"original_position"`
	Resolver *giteaUser `json:"resolver"`
	// These are of a review.
	State     string    `json:"state"`
	Dismissed bool      `json:"dismissed"`
	OnCode    int       `json:"comments_count"`
	Submitted time.Time `json:"submitted_at"`
}

func (c giteaComment) comment(prefix string, kind CommentKind) Comment {
	return Comment{
		ID: fmt.Sprint(prefix, c.ID), Kind: kind, Author: c.User.Login, Body: c.Body, URL: c.URL,
		Path: c.Path, Line: cmp.Or(c.Line, c.OldLine), Resolved: c.Dismissed || c.Resolver != nil,
		Written: cmp.Or(c.Submitted, c.Created),
	}
}

func (g gitea) Comments(ctx context.Context, address string) ([]Comment, error) {
	r, err := g.ownRequest(address, giteaMarker)
	if err != nil {
		return nil, err
	}
	repo := "repos/" + r.fullName()
	comments, err := g.reviewComments(ctx, repo+"/pulls/"+r.number+"/reviews")
	if err != nil {
		return nil, err
	}
	var remarks []giteaComment
	if err := g.get(ctx, repo+"/issues/"+r.number+"/comments", &remarks); err != nil {
		return nil, err
	}
	for _, remark := range remarks {
		comments = append(comments, remark.comment("comment-", Conversation))
	}
	// Those who can be assigned are those who may write. Only an administrator may ask for a user's permission.
	var team []giteaUser
	if err := g.get(ctx, repo+"/assignees", &team); err != nil {
		return nil, err
	}
	for i := range comments {
		comments[i].FromTeam = slices.Contains(team, giteaUser{Login: comments[i].Author})
	}
	return oldestFirst(comments), nil
}

// reviewComments returns the text of the reviews that were submitted, and their comments on code.
func (g gitea) reviewComments(ctx context.Context, path string) ([]Comment, error) {
	reviews, err := list[giteaComment](ctx, g.fetch, path)
	if err != nil {
		return nil, err
	}
	var comments []Comment
	for _, review := range reviews {
		if review.State == "PENDING" {
			continue
		}
		comments = append(comments, review.comment("review-", verdict(review.State)))
		if review.OnCode == 0 {
			continue
		}
		var onCode []giteaComment
		if err := g.get(ctx, fmt.Sprintf("%s/%d/comments", path, review.ID), &onCode); err != nil {
			return nil, err
		}
		first := len(comments)
		for _, remark := range onCode {
			comments = append(comments, remark.comment("code-", OnCode))
		}
		resolveReplies(comments[first:])
	}
	return comments, nil
}

// resolveReplies marks a review's comments on one line as resolved if one is. Gitea marks only the first of a thread,
// and keeps the replies in the review that began it.
func resolveReplies(comments []Comment) {
	for i, c := range comments {
		resolvesThread := func(first Comment) bool {
			return first.Resolved && first.Path == c.Path && first.Line == c.Line
		}
		if slices.ContainsFunc(comments, resolvesThread) {
			comments[i].Resolved = true
		}
	}
}
