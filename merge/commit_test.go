package merge_test

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/merge"
)

func TestHooks(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	for name, arrange := range map[string]string{"checked out": "", "not checked out": "git switch --detach"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			f.sh(arrange)
			intact := f.editUnrelated()
			f.sh("git config core.hooksPath .hooks; echo .hooks >.git/info/exclude")
			f.hook(".hooks/pre-commit", `test "$(git diff --cached --name-only --no-renames | wc -l)" -eq 8
				git diff --quiet; test "$(cat other)" = old
				echo formatted >formatted; git add formatted; echo damage >other2; git clean -fdq`)
			f.hook(".hooks/prepare-commit-msg", `printf '\nKind: %s\n' "$2" >>"$1"`)
			f.hook(".hooks/commit-msg", `echo "Staged: $(git diff --cached --name-only -- formatted other)" >>"$1"`)
			f.hook(".hooks/post-commit", `git rev-parse HEAD >"$(dirname "$0")/announced"; exit 1`)
			f.req.Check = func(_ context.Context, c merge.Candidate) error {
				require.Equal(t, "formatted", f.git("show", c.Tree+":formatted"))
				return nil
			}

			result := f.squash()
			require.Equal(t, changedFiles+1, result.Files)
			require.Equal(t, "Land the work\n\nKind: message\nStaged: formatted\n", f.git("log", "-1", "--format=%B", "main"))
			require.Equal(t, result.New, f.sh("cat .hooks/announced"))
			require.NotContains(t, f.git("worktree", "list"), "\n")
			f.requireLanded(unrelatedEdits)
			intact()
		})
	}
}

func TestHookRefuses(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.editUnrelated()
	for _, name := range []string{"commit-msg", "prepare-commit-msg", "pre-commit"} {
		f.hook(".git/hooks/"+name, "git add -A; echo no; exit 1")
		require.Equal(t, &merge.HookError{Hook: name, Output: "no"}, f.refused())
	}
	f.sh("chmod -x .git/hooks/*")
	f.squash()
}

func TestSigning(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("no ssh-keygen")
	}
	f := setUp(t)
	f.sh(`git config commit.gpgsign yes; git config gpg.format ssh; git config user.signingKey "$PWD/../key"`)
	var refused *merge.HookError
	require.ErrorAs(t, f.refused(), &refused)
	require.Equal(t, "signing", refused.Hook)

	f.sh("ssh-keygen -t ed25519 -N '' -f ../key")
	f.squash()
	require.Contains(t, f.git("cat-file", "commit", "main"), "BEGIN SSH SIGNATURE")
}

func TestNoIdentity(t *testing.T) {
	f := setUp(t)
	f.git("config", "user.useConfigOnly", "true")
	t.Setenv("GIT_COMMITTER_EMAIL", "")
	require.NoError(t, os.Unsetenv("GIT_COMMITTER_EMAIL"))
	require.ErrorIs(t, f.refused(), merge.ErrNoIdentity)
}

func TestCommitFile(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	f := setUp(t)
	intact := f.editUnrelated()
	commit := func(path, content string) (merge.Result, error) {
		return f.repo.CommitFile(t.Context(), "main", path, []byte(content), "Add the plan")
	}
	const path = "plans/a, *.md"
	for _, content := range []string{"untracked", "modified"} {
		f.sh(`mkdir -p plans; printf %s "$2" >"$1"`, path, content)
		_, err := commit(path, "different")
		require.Equal(t, &merge.DirtyError{Dir: f.dir, Files: []string{path}}, err)
		result, err := commit(path, content)
		require.NoError(t, err)
		require.Equal(t, 1, result.Files)
		require.Equal(t, content, f.git("show", "main:"+path))
	}
	for _, bad := range []string{"", "../x", "/x", ".git/config", "was-dir", "edited/x"} {
		_, err := commit(bad, "x")
		require.Error(t, err, bad)
	}

	f.kill("moved", "VICTIM_FILE=plan.md")
	result, err := commit("plan.md", "plan\n")
	require.NoError(t, err)
	require.True(t, result.Empty)
	require.Equal(t, "4\n"+unrelatedEdits, f.sh("git rev-list --count main; git status --porcelain -uall"))
	intact()
}
