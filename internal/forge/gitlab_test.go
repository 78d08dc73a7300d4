package forge

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// gitLabStandIn logs glab in, and returns the forge that is found by that, and the address of a merge request.
func gitLabStandIn(t *testing.T) (*standIn, Forge, string) {
	t.Helper()
	s := newStandIn(t, "glab")
	config := fmt.Sprintf("hosts:\n  %s:\n    token: stored\n    api_protocol: http\n", s.host)
	require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("GLAB_CONFIG_DIR"), "config.yml"), []byte(config), 0o600))
	site := "http://" + s.host
	return s, find(t, site+"/team/sub/r.git", site+"/me/r.git", Settings{}), site + "/team/sub/r/-/merge_requests/7"
}

const inTeam = "/api/v4/projects/team%2Fsub%2Fr"

func TestGitLabProposesFromFork(t *testing.T) {
	s, lab, want := gitLabStandIn(t)
	t.Setenv("GITLAB_TOKEN", "for-gitlab.com")
	s.on("GET /api/v4/projects/me%2Fr ", `{"id":2}`)
	s.on("GET "+inTeam+" ", `{"id":1}`)
	s.on("GET "+inTeam+"/merge_requests?", `[{"iid":6,"source_project_id":3}]`)
	s.on("POST /api/v4/projects/me%2Fr/merge_requests ", `{"web_url":"`+want+`"}`)
	address, err := lab.Propose(t.Context(), proposal)
	require.NoError(t, err)
	require.Equal(t, want, address)
	asked := s.requests()
	require.Contains(t, asked, `"source_branch":"lodestar/impl/p","target_branch":"main","target_project_id":1`)
	require.Contains(t, asked, "stored")
	require.NotContains(t, asked, "for-gitlab.com")

	s.on("GET "+inTeam+"/merge_requests?", `[{"iid":7,"source_project_id":2,"draft":true,"web_url":"`+want+`"}]`)
	s.on("PUT "+inTeam+"/merge_requests/7 ", "{}")
	address, err = lab.Propose(t.Context(), proposal)
	require.NoError(t, err)
	require.Equal(t, want, address)
	require.Contains(t, s.requests(), `{"description":"Body\n","title":"Draft: @Title, too"}`)
}

func TestGitLabChecks(t *testing.T) {
	s, lab, address := gitLabStandIn(t)
	view := func(fields string) *PullRequest {
		s.on("GET "+inTeam+"/merge_requests/7 ",
			`{"head_pipeline":{"id":5,"project_id":2,"sha":"abc","status":"failed"},`+fields+`}`)
		pr, err := lab.View(t.Context(), address)
		require.NoError(t, err)
		return pr
	}
	pr := view(`"state":"merged","sha":"abc","merge_commit_sha":null,"squash_commit_sha":"def"`)
	require.Equal(t, Merged, pr.State)
	require.Equal(t, "def", pr.MergeCommit.ID)
	require.Equal(t, UnknownCI, pr.CI())

	s.on("/projects/2/pipelines/5/jobs", `[{"id":8,"name":"test","status":"failed","failure_reason":"script_failure"},
		{"id":9,"name":"lint","status":"failed","allow_failure":true}]`)
	s.on("/projects/2/jobs/8/trace", "\x1b[31mwant 2\x1b[0m\n")
	pr = view(`"state":"opened","sha":"abc"`)
	require.Len(t, pr.Checks, 2)
	require.Equal(t, []Outcome{Failing, Passing}, []Outcome{pr.Checks[0].Outcome, pr.Checks[1].Outcome})
	require.Equal(t, "script_failure\n\nwant 2", lab.FailureText(t.Context(), address, pr.Checks[0]))
	require.Equal(t, "pending", view(`"state":"opened","sha":"newer"`).CI())
}

func TestGitLabComments(t *testing.T) {
	s, lab, address := gitLabStandIn(t)
	s.on(inTeam+"/members/all", `[{"username":"bob","access_level":30},{"username":"eve","access_level":10}]`)
	s.on(inTeam+"/merge_requests/7/discussions", `[{"notes":[{"id":1,"system":true,"body":"added 1 commit"}]},
		{"notes":[{"id":2,"body":"Here","author":{"username":"bob"},"position":{"new_path":"a.go","new_line":3}}]},
		{"notes":[{"id":3,"body":"Hi","author":{"username":"eve"},"resolved":true}]}]`)
	comments, err := lab.Comments(t.Context(), address)
	require.NoError(t, err)
	require.Equal(t, []Comment{
		{ID: "note-2", Kind: OnCode, Author: "bob", FromTeam: true, Body: "Here", Path: "a.go", Line: 3},
		{ID: "note-3", Kind: Conversation, Author: "eve", Body: "Hi", Resolved: true},
	}, gist(comments))

	_, err = lab.Comments(t.Context(), "http://other.localhost/team/r/-/merge_requests/7")
	require.ErrorContains(t, err, "this clone's forge")
}

func TestGitLabBotsAreNotOfTheTeam(t *testing.T) {
	s, lab, address := gitLabStandIn(t)
	_, err := lab.Comments(t.Context(), address)
	require.True(t, NeedsPerson(err), "%v", err)

	s.on(inTeam+"/members/all", `[{"username":"project_1_bot_4ffca2","access_level":40}]`)
	s.on("/discussions", `[{"notes":[{"id":1,"body":"Coverage fell","author":{"username":"project_1_bot_4ffca2"}}]}]`)
	comments, err := lab.Comments(t.Context(), address)
	require.NoError(t, err)
	require.Len(t, comments, 1)
	require.False(t, comments[0].FromTeam)
}
