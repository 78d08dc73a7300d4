package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/giteatest"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

func TestASquashThatAProtectedMainRefusesBecomesAPullRequest(t *testing.T) {
	t.Parallel()
	user := giteatest.Start(t).NewUser(t)
	repo := user.NewRepo(t, "r")
	dir := apptest.Repo(t, "ada")
	gittest.Git(t, dir, "remote", "add", "origin", user.Remote(repo))
	gittest.Git(t, dir, "push", "-q", "-u", "origin", "main")
	user.API(t, "POST", "repos/"+repo+"/branch_protections", giteatest.Fields{"rule_name": "main"}, nil)
	clone := newProposer(t, user, dir)

	require.True(t, clone.merge(t).OK)
	refused := clone.merge(t, "--push")
	require.False(t, refused.OK)
	require.Equal(t, ops.RemoteRefused, refused.Error.Code)
	require.Contains(t, refused.Error.Message, "protected branch main")
	require.Contains(t, refused.Next[0].Cmd, "merge p --pr")

	proposed := clone.merge(t, "--pr")
	require.True(t, proposed.OK, "%v", proposed.Error)
	require.Equal(t, plan.Complete, proposed.Data.State)
	require.False(t, clone.merge(t).OK, "the squash on the local main does not settle an open pull request")

	const branch = "lodestar/impl/p"
	suggestion := giteatest.Fields{"branch": branch, "content": "cmV2aWV3ZWQK", "message": "Suggestion"}
	user.API(t, "POST", "repos/"+repo+"/contents/reviewed.txt", suggestion, nil)
	user.Merge(t, repo, 1, "squash")

	merged := clone.merge(t)
	require.True(t, merged.OK, "%v", merged.Error)
	require.Equal(t, gittest.Git(t, dir, "rev-parse", "origin/main"), merged.Data.Commit)
	require.Empty(t, gittest.Git(t, dir, "ls-remote", "origin", branch))
	apptest.Do(t, dir, "plan", "show", "p", "--require", "merged")
}
