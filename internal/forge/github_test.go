package forge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const onGitHub = "http://github.localhost/team/r/pull/7"

func gitHubStandIn(t *testing.T) (*standIn, Forge) {
	t.Helper()
	s := newStandIn(t, "gh")
	t.Setenv("GH_HOST", "github.localhost")
	t.Setenv("GH_TOKEN", "made-up")
	s.on("query RepositoryInfo", `{"data":{"repository":{"id":"R","name":"r","owner":{"login":"team"}}}}`)
	s.on("pullRequest(number", `{"data":{"repository":{"pullRequest":{"id":"P","number":7,"state":"OPEN"}}}}`)
	return s, find(t, "http://github.localhost/team/r.git", "http://github.localhost/me/r.git", Settings{})
}

func TestGitHubProposesFromFork(t *testing.T) {
	s, hub := gitHubStandIn(t)
	listFrom := func(owner string) {
		s.on("pullRequests(", fmt.Sprintf(`{"data":{"repository":{"pullRequests":{"nodes":[{"url":%q,"number":7,
			"state":"OPEN","headRefName":"lodestar/impl/p","isCrossRepository":true,
			"headRepositoryOwner":{"login":%q}}]}}}}`, onGitHub, owner))
	}
	listFrom("stranger")
	s.on("createPullRequest", `{"data":{"createPullRequest":{"pullRequest":{"id":"P","url":"`+onGitHub+`"}}}}`)
	address, err := hub.Propose(t.Context(), proposal)
	require.NoError(t, err)
	require.Equal(t, onGitHub, address)
	asked := s.requests()
	require.Contains(t, asked, `"headRefName":"me:lodestar/impl/p"`)
	require.Contains(t, asked, `"owner":"team"`)
	require.NotContains(t, asked, `"owner":"me"`)

	listFrom("me")
	address, err = hub.Propose(t.Context(), proposal)
	require.ErrorIs(t, err, ErrUnavailable)
	require.Equal(t, onGitHub, address, "it is known although it could not be updated")

	s.on("PATCH /repos/team/r/pulls/7", "{}")
	_, err = hub.Propose(t.Context(), proposal)
	require.NoError(t, err)
	asked = s.requests()
	require.Contains(t, asked, `{"body":"Body\n","title":"@Title, too"}`)
	require.NotContains(t, asked, "createPullRequest")
}

func TestGitHubChecks(t *testing.T) {
	s, hub := gitHubStandIn(t)
	run := func(workflow, conclusion string, minute int) string {
		return fmt.Sprintf(`{"__typename":"CheckRun","name":"test","conclusion":%q,"startedAt":"2026-01-01T00:0%d:00Z",
			"detailsUrl":"http://github.localhost/team/r/actions/runs/1/job/%[2]d",
			"checkSuite":{"workflowRun":{"workflow":{"name":%q}}}}`, conclusion, minute, workflow)
	}
	view := func(runs ...string) *PullRequest {
		s.on("statusCheckRollup", `{"data":{"repository":{"pullRequest":{"state":"OPEN","statusCheckRollup":{"nodes":[
			{"commit":{"statusCheckRollup":{"contexts":{"nodes":[`+strings.Join(runs, ",")+`]}}}}]}}}}}`)
		pr, err := hub.View(t.Context(), onGitHub)
		require.NoError(t, err)
		return pr
	}
	require.Equal(t, "passing", view(run("ci", "SUCCESS", 2), run("ci", "CANCELLED", 1)).CI())
	pr := view(run("nightly", "FAILURE", 1), run("ci", "SUCCESS", 2))
	require.Equal(t, "failing", pr.CI())
	const coloured = "\x1b[31mwant 2\x1b[0m\n##[error]exit 1\n"
	s.on("GET /repos/team/r/actions/jobs/1/logs", coloured+strings.Repeat("cleaning up\n", 1000))
	require.Equal(t, "failure\n\nwant 2\n##[error]exit 1", hub.FailureText(t.Context(), onGitHub, pr.Checks[0]))

	s.on("statusCheckRollup", `{"errors":[{"type":"FORBIDDEN","message":"Resource not accessible"}]}`)
	pr, err := hub.View(t.Context(), onGitHub)
	require.NoError(t, err)
	require.Equal(t, Open, pr.State)
	require.Equal(t, UnknownCI, pr.CI())
}

func TestGitHubComments(t *testing.T) {
	s, hub := gitHubStandIn(t)
	s.on("/issues/7/comments?page=1&", "["+strings.Repeat(`{"id":9},`, pageSize-1)+`{"id":9}]`)
	s.on("/issues/7/comments?page=2&", `[{"id":1,"body":"Hi","user":{"login":"eve"},"author_association":"NONE"}]`)
	s.on("/pulls/7/reviews", `[{"id":2,"state":"PENDING","body":"Draft"},
		{"id":1,"state":"CHANGES_REQUESTED","body":"No","user":{"login":"bob"},"author_association":"MEMBER"}]`)
	s.on("/pulls/7/comments", `[{"id":4,"pull_request_review_id":2,"body":"Draft"},
		{"id":5,"in_reply_to_id":3,"body":"Here","path":"a.go","line":null,"original_line":12}]`)
	s.on("reviewThreads", `{"data":{"repository":{"pullRequest":{"reviewThreads":{"nodes":[
		{"isResolved":true,"comments":{"nodes":[{"databaseId":3}]}}]}}}}}`)
	comments, err := hub.Comments(t.Context(), onGitHub)
	require.NoError(t, err)
	require.Equal(t, []Comment{
		{ID: "comment-1", Kind: Conversation, Author: "eve", Body: "Hi"},
		{ID: "review-1", Kind: ChangesRequested, Author: "bob", FromTeam: true, Body: "No"},
		{ID: "code-5", Kind: OnCode, Body: "Here", Path: "a.go", Line: 12, Resolved: true},
	}, gist(comments))
}

func TestGitHubTokenGoesOnlyToItsHost(t *testing.T) {
	s, hub := gitHubStandIn(t)
	_, err := hub.View(t.Context(), onGitHub)
	require.NoError(t, err)
	require.Contains(t, s.requests(), "made-up")

	t.Setenv("GH_HOST", "code.localhost")
	t.Setenv("GH_ENTERPRISE_TOKEN", "made-up")
	_, _ = hub.View(t.Context(), onGitHub) // whether gh asks without a token depends on its version
	require.NotContains(t, s.requests(), "made-up")
}

func TestGitHubKnowsPrivateMembers(t *testing.T) {
	s, hub := gitHubStandIn(t)
	s.on("/pulls/7/", "[]")
	s.on("/issues/7/comments", `[{"id":1,"body":"No","user":{"login":"bob"},"author_association":"CONTRIBUTOR"},
		{"id":2,"body":"No","user":{"login":"eve"},"author_association":"CONTRIBUTOR"},
		{"id":3,"body":"No","user":{"login":"lint[bot]"},"author_association":"CONTRIBUTOR"}]`)
	s.on("/permission", `{"permission":"write"}`)
	s.on("/collaborators/eve/permission", `{"permission":"read"}`)
	comments, err := hub.Comments(t.Context(), onGitHub)
	require.NoError(t, err)
	require.Len(t, comments, 3)
	require.Equal(t, []bool{true, false, false}, []bool{comments[0].FromTeam, comments[1].FromTeam, comments[2].FromTeam})
}

func TestGitHubRefusalNeedsPerson(t *testing.T) {
	s, hub := gitHubStandIn(t)
	_, err := hub.Propose(t.Context(), proposal)
	require.ErrorContains(t, err, "403")
	require.True(t, NeedsPerson(err))

	s.on("pullRequests(", "no JSON")
	_, err = hub.Propose(t.Context(), proposal)
	require.ErrorIs(t, err, ErrUnavailable)
	require.False(t, NeedsPerson(err))
}
