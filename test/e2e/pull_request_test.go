package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/forge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/giteatest"
	"lodestar/internal/testutil/gittest"
)

const proposedPlan = "## @Sessions, at last\n\n#### Step 1: Ask @keeper <b>now</b>, which fixes #1 {#a}\n"

// proposer is a clone with a complete plan or backlog task, whose user is logged in to Gitea.
type proposer struct{ dir, subject, worktree, config string }

func newProposer(t *testing.T, user *giteatest.User, dir string) proposer {
	t.Helper()
	file := filepath.Join(t.TempDir(), "p.md")
	require.NoError(t, os.WriteFile(file, []byte(proposedPlan), 0o644))
	worktree := apptest.StartPlan(t, dir, "p", file)
	apptest.Do(t, dir, "--agent", "ada", "task", "claim", "a")
	gittest.Write(t, worktree, "a.txt", "a\n")
	apptest.Do(t, worktree, "--agent", "ada", "task", "done", "a", "--commit", "--verify")
	return proposer{dir: dir, subject: "p", worktree: worktree, config: user.LogIn(t)}
}

func (p proposer) merge(t *testing.T, flags ...string) (reply ops.Reply[merges.MergeResult]) {
	t.Helper()
	cmd := apptest.Command(p.dir, append([]string{"merge", p.subject}, flags...)...)
	cmd.Env = append(os.Environ(), "XDG_CONFIG_HOME="+p.config, "HOME="+p.config, "GITEA_TOKEN=")
	out, _ := cmd.Output() // the reply says whether it failed
	require.NoError(t, json.Unmarshal(out, &reply), "%s", out)
	return reply
}

func (p proposer) propose(t *testing.T, flags ...string) merges.MergeResult {
	t.Helper()
	reply := p.merge(t, append(flags, "--pr")...)
	require.True(t, reply.OK, "%v", reply.Error)
	require.Empty(t, reply.Warnings)
	return *reply.Data
}

func TestPullRequestOnGitea(t *testing.T) {
	t.Parallel()
	server := giteatest.Start(t)
	user := server.NewUser(t)
	repo := user.NewRepo(t, "r")
	dir := apptest.Repo(t, "ada")
	gittest.Git(t, dir, "remote", "add", "origin", user.Remote(repo))
	gittest.Git(t, dir, "push", "-q", "-u", "origin", "main")
	user.API(t, "POST", "repos/"+repo+"/branch_protections", giteatest.Fields{"rule_name": "main"}, nil)
	user.API(t, "POST", "repos/"+repo+"/issues", giteatest.Fields{"title": "Unrelated"}, nil)
	clone := newProposer(t, user, dir)

	opened := clone.propose(t)
	require.Equal(t, server.URL+"/"+repo+"/pulls/2", opened.PRURL)
	require.Equal(t, "none", opened.CIStatus)
	var pr struct{ Title, Body, State string }
	user.API(t, "GET", "repos/"+repo+"/pulls/2", nil, &pr)
	require.Equal(t, "@Sessions, at last", pr.Title)
	require.Contains(t, pr.Body, "- a: Ask `@keeper` `<b>now</b>,` which fixes `#1`\n")
	const planRef = "refs/lodestar/plans/p"
	require.Contains(t, gittest.Git(t, dir, "ls-remote", "origin", planRef), gittest.Git(t, dir, "rev-parse", planRef))

	statuses := "repos/" + repo + "/statuses/" + gittest.Git(t, clone.worktree, "rev-parse", "HEAD")
	user.API(t, "POST", statuses, giteatest.Fields{"context": "test", "state": "failure"}, nil)
	user.API(t, "POST", statuses, giteatest.Fields{"context": "test", "state": "success"}, nil)
	updated := clone.propose(t, "--message", "Better\n\n\"Much\", better")
	require.Equal(t, opened.PRURL, updated.PRURL)
	require.Equal(t, "passing", updated.CIStatus)
	user.API(t, "GET", "repos/"+repo+"/pulls/2", nil, &pr)
	require.Equal(t, "Better", pr.Title)
	require.Contains(t, pr.Body, "\"Much\", better\n")
	require.Equal(t, ops.PullRequestOpen, clone.merge(t).Error.Code)

	user.Merge(t, repo, 2, "squash")
	closed := clone.merge(t)
	require.True(t, closed.OK, "%v", closed.Error)
	require.Contains(t, gittest.Git(t, dir, "ls-remote", "origin", "main"), closed.Data.Commit)
	user.API(t, "GET", "repos/"+repo+"/issues/1", nil, &pr)
	require.Equal(t, "open", pr.State)
}

func TestPullRequestFromForkOnGitea(t *testing.T) {
	t.Parallel()
	server := giteatest.Start(t)
	owner, user := server.NewUser(t), server.NewUser(t)
	repo := owner.NewRepo(t, "r")
	dir := apptest.Repo(t, "ada")
	gittest.Git(t, dir, "push", "-q", owner.Remote(repo), "main")
	user.API(t, "POST", "repos/"+repo+"/forks", giteatest.Fields{"name": "mine"}, nil)
	gittest.Git(t, dir, "remote", "add", "origin", user.Remote(user.Name+"/mine"))
	gittest.Git(t, dir, "remote", "add", "-f", "upstream", user.Remote(repo))
	gittest.Git(t, dir, "branch", "-u", "upstream/main")
	clone := newProposer(t, user, dir)

	for range 2 {
		require.Equal(t, server.URL+"/"+repo+"/pulls/1", clone.propose(t).PRURL)
	}
	owner.Merge(t, repo, 1, "merge")
	closed := clone.merge(t)
	require.True(t, closed.OK, "%v", closed.Error)
	require.Contains(t, gittest.Git(t, dir, "ls-remote", "upstream", "main"), closed.Data.Commit)
}

func TestACommitPushedAfterTheMergeOnGiteaIsKept(t *testing.T) {
	t.Parallel()
	user, repo, dir := protectedClone(t)
	clone := newProposer(t, user, dir)
	clone.propose(t)
	user.Merge(t, repo, 1, "squash")
	late := gittest.Commit(t, clone.worktree, "late.txt", "late\n")
	gittest.Git(t, clone.worktree, "push", "-q", "origin", "HEAD")

	refused := clone.merge(t)
	require.False(t, refused.OK)
	require.Equal(t, ops.NeedsForce, refused.Error.Code)

	// Now only the remote has it, as if someone else had pushed it.
	gittest.Git(t, clone.worktree, "reset", "-q", "--hard", "HEAD~")
	closed := clone.merge(t)
	require.True(t, closed.OK, "%v", closed.Error)
	require.Contains(t, gittest.Git(t, dir, "ls-remote", "origin", "lodestar/impl/p"), late)
}

func TestReviewOnGitea(t *testing.T) {
	server := giteatest.Start(t)
	user, stranger := server.NewUser(t), server.NewUser(t)
	repo := user.NewRepo(t, "r")
	dir := gittest.Repo(t)
	gittest.Git(t, dir, "push", "-q", user.Remote(repo), "main")
	head := gittest.Commit(t, dir, "a.txt", "one\ntwo\n")
	gittest.Git(t, dir, "push", "-q", user.Remote(repo), "main:refs/heads/work")
	find := func(remote string) forge.Forge {
		at := forge.ParseRemote(remote)
		project := forge.Project{Dir: dir, Base: at, Head: at}
		found, err := forge.Find(t.Context(), project, forge.Settings{Kind: "gitea"})
		require.NoError(t, err)
		return found
	}
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("GITEA_INSTANCE_URL", server.URL)
	t.Setenv("GITEA_TOKEN", user.Token)
	proposal := forge.Proposal{Head: "work", Base: "main", Title: "Work", Body: "12\n"}
	_, err := find("http://127.0.0.1:1/"+repo).Propose(t.Context(), proposal)
	require.ErrorAs(t, err, new(*forge.NoClientError), "the login is for another port")
	_, err = find(user.Remote(repo+"-missing")).Propose(t.Context(), proposal)
	require.ErrorContains(t, err, "404")
	require.True(t, forge.NeedsPerson(err))
	host := find(user.Remote(repo))
	address, err := host.Propose(t.Context(), proposal)
	require.NoError(t, err)

	user.API(t, "POST", "repos/"+repo+"/pulls/1/reviews", giteatest.Fields{
		"event": "COMMENT", "comments": []giteatest.Fields{{"path": "a.txt", "new_position": 2, "body": "Three"}},
	}, nil)
	user.API(t, "POST", "repos/"+repo+"/pulls/1/reviews", giteatest.Fields{"event": "PENDING", "body": "Draft"}, nil)
	stranger.API(t, "POST", "repos/"+repo+"/issues/1/comments", giteatest.Fields{"body": "Hi"}, nil)
	comments, err := host.Comments(t.Context(), address)
	require.NoError(t, err)
	var got []string
	for _, c := range comments {
		got = append(got, fmt.Sprintf("%s %s %t %s:%d %s", c.Kind, c.Author, c.FromTeam, c.Path, c.Line, c.Body))
	}
	want := []string{"code " + user.Name + " true a.txt:2 Three", "conversation " + stranger.Name + " false :0 Hi"}
	require.Equal(t, want, got)

	failure := giteatest.Fields{"context": "test", "state": "failure", "description": "want 3"}
	user.API(t, "POST", "repos/"+repo+"/statuses/"+head, failure, nil)
	pr, err := host.View(t.Context(), address)
	require.NoError(t, err)
	require.Equal(t, "failing", pr.CI())
	require.Equal(t, "want 3", host.FailureText(t.Context(), address, pr.Checks[0]))

	failure["description"] = "Has been cancelled"
	user.API(t, "POST", "repos/"+repo+"/statuses/"+head, failure, nil)
	pr, err = host.View(t.Context(), address)
	require.NoError(t, err)
	require.True(t, pr.Checks[0].Cancelled)

	user.API(t, "POST", "repos/"+repo+"/statuses/"+head, giteatest.Fields{"context": "test", "state": "warning"}, nil)
	pr, err = host.View(t.Context(), address)
	require.NoError(t, err)
	require.Equal(t, "passing", pr.CI())
}
