package worktree_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/worktree"
)

func TestChanges(t *testing.T) {
	t.Parallel()
	f := started(t)
	f.git(f.dir, "mv", "README", "read\nme")
	gittest.Write(t, f.dir, "a/é b", "x")
	changes, err := worktree.Changes(t.Context(), filepath.Join(f.dir, "a"))
	require.NoError(t, err)
	require.Equal(t, []string{"README", "a/é b", "read\nme"}, changes)
}

func TestCommit(t *testing.T) {
	t.Parallel()
	f := started(t)
	f.git(f.main, "config", "commit.cleanup", "strip")
	gittest.Write(t, f.dir, "a/new", "x")
	require.NoError(t, os.Remove(filepath.Join(f.dir, "README")))
	const message = "# Not a comment  \n\n\n`$x`\r\n"

	commit, made, err := worktree.Commit(t.Context(), filepath.Join(f.dir, "a"), message)
	require.NoError(t, err)
	require.True(t, made)
	require.Contains(t, f.git(f.dir, "cat-file", "commit", commit)+"\n", "\n\n"+message)
	f.requireWhole()

	again, made, err := worktree.Commit(t.Context(), f.dir, message)
	require.NoError(t, err)
	require.False(t, made)
	require.Equal(t, commit, again)
}

func TestCommitRefused(t *testing.T) {
	t.Parallel()
	for output, arrange := range map[string]func(fixture){
		"lint failed": func(f fixture) { f.hook("pre-commit", "echo lint failed; exit 1") },
		"sign": func(f fixture) {
			f.git(f.main, "config", "commit.gpgsign", "true")
			f.git(f.main, "config", "gpg.program", "false")
		},
	} {
		f := started(t)
		arrange(f)
		gittest.Write(t, f.dir, "README", "staged")
		f.git(f.dir, "add", "README")
		gittest.Write(t, f.dir, "README", "edited")
		gittest.Write(t, f.dir, "new", "x")

		_, _, err := worktree.Commit(t.Context(), f.dir, "Work")
		var refused *worktree.CommitError
		require.ErrorAs(t, err, &refused)
		require.Contains(t, refused.Output, output)
		require.Equal(t, "MM README\n?? new", f.git(f.dir, "status", "--porcelain"))
		require.Equal(t, "staged", f.git(f.dir, "show", ":README"))
	}
}

func TestCommitConcludesAMerge(t *testing.T) {
	t.Parallel()
	f := started(t)
	theirs := gittest.Commit(t, f.main, "README", "theirs\n")
	gittest.Commit(t, f.dir, "README", "ours\n")
	f.stop(f.dir, "rebase", "main")
	_, _, err := worktree.Commit(t.Context(), f.dir, "Merge")
	require.Equal(t, &worktree.InProgressError{Dir: f.dir, Operation: "rebase"}, err)
	f.git(f.dir, "rebase", "--abort")

	f.stop(f.dir, "merge", "main")
	_, _, err = worktree.Commit(t.Context(), f.dir, "Merge")
	require.Equal(t, &worktree.UnresolvedError{Files: []string{"README"}}, err)

	gittest.Write(t, f.dir, "README", "ours\n")
	_, made, err := worktree.Commit(t.Context(), f.dir, "Merge")
	require.NoError(t, err)
	require.True(t, made, "also when the resolution changes nothing")
	require.Equal(t, theirs, f.git(f.dir, "rev-parse", "HEAD^2"))
}

func TestCommitAfterAKill(t *testing.T) {
	t.Parallel()
	for _, point := range []string{"staged", "committed"} {
		f := started(t)
		gittest.Write(t, f.dir, "new", "x")
		f.kill("commit", "worktree."+point)
		_, _, err := worktree.Commit(t.Context(), f.dir, "Work")
		require.NoError(t, err)
		require.Equal(t, "1", f.git(f.dir, "rev-list", "--count", "main..HEAD"))
	}
}

func TestCommitWithoutIdentity(t *testing.T) {
	f := started(t)
	f.git(f.main, "config", "user.useConfigOnly", "true")
	t.Setenv("GIT_AUTHOR_EMAIL", "")
	require.NoError(t, os.Unsetenv("GIT_AUTHOR_EMAIL"))
	gittest.Write(t, f.dir, "new", "x")
	_, _, err := worktree.Commit(t.Context(), f.dir, "Work")
	require.ErrorIs(t, err, worktree.ErrNoIdentity)
	require.Equal(t, "?? new", f.git(f.dir, "status", "--porcelain"))
}
