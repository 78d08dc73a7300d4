package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

type gitHubUser struct {
	Login string `json:"login"`
}

// gitHubComment is a comment of either kind, or a review.
type gitHubComment struct {
	ID          int64      `json:"id"`
	User        gitHubUser `json:"user"`
	Association string     `json:"author_association"`
	Body        string     `json:"body"`
	URL         string     `json:"html_url"`
	Created     time.Time  `json:"created_at"`
	// These are of a comment on code. Line is zero once the code has changed.
	Path         string `json:"path"`
	Line         int    `json:"line"`
	OriginalLine int    `json:"original_line"`
	ReplyTo      int64  `json:"in_reply_to_id"`
	Review       int64  `json:"pull_request_review_id"`
	// These are of a review.
	State     string    `json:"state"`
	Submitted time.Time `json:"submitted_at"`
}

func (c gitHubComment) comment(prefix string, kind CommentKind) Comment {
	return Comment{
		ID: fmt.Sprint(prefix, c.ID), Kind: kind, Author: c.User.Login, Body: c.Body, URL: c.URL,
		FromTeam: slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, c.Association),
		Path:     c.Path, Line: cmp.Or(c.Line, c.OriginalLine), Written: cmp.Or(c.Submitted, c.Created),
	}
}

// verdict returns the kind of a review's text, from its state on GitHub or Gitea.
func verdict(state string) CommentKind {
	switch state {
	case "APPROVED":
		return Approval
	case "CHANGES_REQUESTED", "REQUEST_CHANGES":
		return ChangesRequested
	}
	return Review
}

func (g gitHub) Comments(ctx context.Context, address string) ([]Comment, error) {
	r, err := parseRequest(address, "/pull/")
	if err != nil {
		return nil, err
	}
	from, repo := g.api(r.Host), "repos/"+r.fullName()
	remarks, err := list[gitHubComment](ctx, from, repo+"/issues/"+r.number+"/comments")
	if err != nil {
		return nil, err
	}
	reviews, err := list[gitHubComment](ctx, from, repo+"/pulls/"+r.number+"/reviews")
	if err != nil {
		return nil, err
	}
	onCode, err := list[gitHubComment](ctx, from, repo+"/pulls/"+r.number+"/comments")
	if err != nil {
		return nil, err
	}
	var comments []Comment
	for _, remark := range remarks {
		comments = append(comments, remark.comment("comment-", Conversation))
	}
	drafts := map[int64]bool{}
	for _, review := range reviews {
		if review.State == "PENDING" {
			drafts[review.ID] = true
			continue
		}
		comment := review.comment("review-", verdict(review.State))
		comment.Resolved = review.State == "DISMISSED"
		comments = append(comments, comment)
	}
	var resolved map[int64]bool
	if len(onCode) > 0 {
		resolved = g.resolvedThreads(ctx, r)
	}
	for _, remark := range onCode {
		if drafts[remark.Review] {
			continue
		}
		comment := remark.comment("code-", OnCode)
		comment.Resolved = resolved[cmp.Or(remark.ReplyTo, remark.ID)]
		comments = append(comments, comment)
	}
	comments = oldestFirst(comments)
	g.findPrivateMembers(ctx, r, comments)
	return comments, nil
}

// findPrivateMembers counts to the team the authors who may push. GitHub calls a member whose membership is private a
// mere contributor, unless the token may read the organization.
func (g gitHub) findPrivateMembers(ctx context.Context, r request, comments []Comment) {
	mayPush := map[string]bool{}
	for i, c := range comments {
		if c.FromTeam || c.Resolved || c.Author == "" || strings.HasSuffix(c.Author, "[bot]") {
			continue
		}
		if _, asked := mayPush[c.Author]; !asked {
			var answer struct{ Permission string }
			query := "repos/" + r.fullName() + "/collaborators/" + url.PathEscape(c.Author) + "/permission"
			_ = g.api(r.Host).get(ctx, query, &answer) // without an answer the author stays outside
			mayPush[c.Author] = answer.Permission == "admin" || answer.Permission == "write"
		}
		comments[i].FromTeam = mayPush[c.Author]
	}
}

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(last: 100) { nodes { isResolved comments(first: 1) { nodes { databaseId } } } } } } }`

// resolvedThreads says whether the last hundred threads are resolved, by the first comment of each. Only GraphQL tells.
// If it will not, all count as open.
func (g gitHub) resolvedThreads(ctx context.Context, r request) map[int64]bool {
	type thread struct {
		IsResolved bool
		Comments   struct{ Nodes []struct{ DatabaseID int64 } }
	}
	var answer struct {
		Data struct {
			Repository struct {
				PullRequest struct{ ReviewThreads struct{ Nodes []thread } }
			}
		}
	}
	_ = g.gh(r.Host).decode(ctx, &answer, "api", "graphql", "--hostname", r.Host, "--raw-field", "query="+threadsQuery,
		"--raw-field", "owner="+r.owner(), "--raw-field", "name="+path.Base(r.Path), "--field", "number="+r.number)
	resolved := map[int64]bool{}
	for _, thread := range answer.Data.Repository.PullRequest.ReviewThreads.Nodes {
		for _, first := range thread.Comments.Nodes {
			resolved[first.DatabaseID] = thread.IsResolved
		}
	}
	return resolved
}
