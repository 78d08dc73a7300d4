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
	user, repo, dir := protectedClone(t)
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

// protectedClone returns a clone of a new repository whose main takes no push.
func protectedClone(t *testing.T) (user *giteatest.User, repo, dir string) {
	t.Helper()
	user = giteatest.Start(t).NewUser(t)
	repo = user.NewRepo(t, "r")
	dir = apptest.Repo(t, "ada")
	gittest.Git(t, dir, "remote", "add", "origin", user.Remote(repo))
	gittest.Git(t, dir, "push", "-q", "-u", "origin", "main")
	user.API(t, "POST", "repos/"+repo+"/branch_protections", giteatest.Fields{"rule_name": "main"}, nil)
	return user, repo, dir
}

func TestABranchThatTheForgeMergedAndDeletedIsNotPushedAgain(t *testing.T) {
	t.Parallel()
	const branch = "lodestar/impl/p"
	for _, how := range []string{"proposed", "shared", "by hand"} {
		t.Run(how, func(t *testing.T) {
			user, repo, dir := protectedClone(t)
			if how == "shared" {
				apptest.Do(t, dir, "config", "set", "sync.mode", "shared")
			}
			clone := newProposer(t, user, dir)
			if how == "by hand" {
				apptest.Do(t, dir, "sync", "--code")
				user.API(t, "POST", "repos/"+repo+"/pulls", giteatest.Fields{"head": branch, "base": "main", "title": "P"}, nil)
			} else {
				clone.propose(t)
			}
			user.Merge(t, repo, 1, "squash")
			user.API(t, "DELETE", "repos/"+repo+"/branches/"+branch, nil, nil)

			apptest.Do(t, dir, "sync", "--code")
			require.Empty(t, gittest.Git(t, dir, "ls-remote", "origin", branch))
			merged := clone.merge(t)
			require.True(t, merged.OK, "%v", merged.Error)
			require.Equal(t, gittest.Git(t, dir, "rev-parse", "origin/main"), merged.Data.Commit)
			require.Empty(t, gittest.Git(t, dir, "ls-remote", "origin", "refs/heads/lodestar/*"))
		})
	}
}

func TestABacklogTaskReachesAProtectedMain(t *testing.T) {
	t.Parallel()
	user, repo, dir := protectedClone(t)
	apptest.Do(t, dir, "config", "set", "merge.via", "pr")
	finish := func(id string) proposer {
		apptest.Do(t, dir, "task", "add", "Write "+id, "--id", id)
		apptest.Do(t, dir, "--agent", "ada", "task", "claim", id, "--worktree")
		worktree := gittest.Git(t, dir, "for-each-ref", "--format=%(worktreepath)", "refs/heads/lodestar/")
		gittest.Write(t, worktree, id+".txt", id+"\n")
		apptest.Do(t, worktree, "--agent", "ada", "task", "done", id, "--commit")
		return proposer{dir: dir, subject: "backlog/" + id, config: user.LogIn(t)}
	}

	first := finish("a")
	require.Contains(t, first.merge(t, "--push").Next[0].Cmd, "merge backlog/a --pr")
	opened := first.propose(t)
	require.Contains(t, opened.PRURL, "/pulls/1")
	require.Equal(t, opened.PRURL, first.merge(t).Data.PRURL)
	suggestion := giteatest.Fields{"branch": opened.Pushed, "content": "cmV2aWV3ZWQK", "message": "Suggestion"}
	user.API(t, "POST", "repos/"+repo+"/contents/reviewed.txt", suggestion, nil)
	require.Equal(t, opened.PRURL, first.propose(t).PRURL)
	user.Merge(t, repo, 1, "squash")
	merged := first.merge(t)
	require.True(t, merged.OK, "%v", merged.Error)
	require.Equal(t, plan.Merged, merged.Data.State)
	require.Equal(t, gittest.Git(t, dir, "rev-parse", "main"), merged.Data.Commit)
	require.Equal(t, []string{opened.Pushed}, merged.Data.RemovedFromRemote)

	// A reviewer rewrites the second task's file, and the forge deletes the branch before this clone has seen that.
	second := finish("b")
	branch := second.propose(t).Pushed
	blob := gittest.Git(t, dir, "rev-parse", branch+":b.txt")
	user.API(t, "PUT", "repos/"+repo+"/contents/b.txt",
		giteatest.Fields{"branch": branch, "sha": blob, "content": "cmV2aWV3ZWQK"}, nil)
	user.Merge(t, repo, 2, "squash")
	user.API(t, "DELETE", "repos/"+repo+"/branches/"+branch, nil, nil)
	require.Contains(t, second.merge(t).Error.Message, "--as")
	named := second.merge(t, "--as", "origin/main")
	require.True(t, named.OK, "%v", named.Error)
	require.Equal(t, plan.Merged, named.Data.State)
	require.Empty(t, gittest.Git(t, dir, "ls-remote", "origin", branch))
}
