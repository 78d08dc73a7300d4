package worktree_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/worktree"
)

func TestOperations(t *testing.T) {
	t.Parallel()
	for name, initArgs := range map[string][]string{"files": nil, "reftable": {"--ref-format=reftable"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, flag := range initArgs {
				skipWithout(t, flag)
			}
			f := started(t, initArgs...)
			gittest.Commit(t, f.main, "README", "theirs\n")
			gittest.Commit(t, f.dir, "README", "ours\n")
			patch := f.git(f.main, "format-patch", "-1", "-o", t.TempDir())
			expect := func(operation string) {
				info, found, err := f.repo.Find(t.Context(), branch)
				require.NoError(t, err)
				require.True(t, found, operation)
				require.Equal(t, operation, info.Operation)
			}
			for _, args := range [][]string{
				{"rebase", "main"}, {"rebase", "--apply", "main"}, {"merge", "main"}, {"cherry-pick", "main"}, {"revert", "main"}, {"am", patch},
			} {
				f.stop(f.dir, args...)
				expect(args[0])
				require.Equal(t, worktree.OutcomeBusy, f.remove(f.tip()).Outcome)
				f.git(f.dir, args[0], "--abort")
			}
			expect("")
			f.git(f.dir, "bisect", "start", "HEAD", "HEAD~2")
			expect("bisect")
		})
	}
}

func TestLayouts(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--object-format=sha256", "--ref-format=reftable"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			skipWithout(t, flag)
			started(t, flag).workAndRemove()
		})
	}
	t.Run("settings", func(t *testing.T) {
		t.Parallel()
		f := setUp(t)
		for _, key := range strings.Fields("extensions.worktreeConfig worktree.useRelativePaths core.splitIndex submodule.recurse") {
			f.git(f.main, "config", key, "true")
		}
		f.ensure()
		f.workAndRemove()
	})
	t.Run("bare", func(t *testing.T) {
		t.Parallel()
		f := setUp(t)
		f.git(f.main, "clone", "--bare", ".", f.main+".git")
		f.main += ".git"
		f.repo.GitDir = f.main
		f.ensure()
		require.Equal(t, worktree.Info{Path: f.main, GitDir: f.main, Main: true, Bare: true}, f.first())
		f.workAndRemove()
	})
	t.Run("submodule", func(t *testing.T) {
		t.Parallel()
		f := setUp(t)
		f.addSubmodule(f.main)
		f.repo.GitDir = filepath.Join(f.main, ".git", "modules", "sub")
		require.Equal(t, filepath.Join(f.main, "sub"), f.first().Path)
		require.False(t, f.first().Missing)
	})
	t.Run("separate git directory", func(t *testing.T) {
		t.Parallel()
		f := setUp(t)
		f.repo.GitDir = f.main + ".git"
		f.git(f.main, "init", "--separate-git-dir", f.repo.GitDir)
		require.True(t, f.first().Missing)
		f.repo.MainDir = f.main
		require.Equal(t, f.main, f.first().Path)
	})
}

func TestInsideAHook(t *testing.T) {
	f := setUp(t)
	index := f.read(f.repo.GitDir, "index")
	t.Setenv("GIT_DIR", f.repo.GitDir)
	t.Setenv("GIT_WORK_TREE", f.main)
	t.Setenv("GIT_INDEX_FILE", filepath.Join(f.repo.GitDir, "index"))
	f.ensure()
	t.Chdir(f.dir)
	f.workAndRemove()
	require.Equal(t, index, f.read(f.repo.GitDir, "index"))
}

func (f fixture) first() worktree.Info {
	all, err := f.repo.List(f.Context())
	require.NoError(f, err)
	return all[0]
}

func (f fixture) workAndRemove() {
	f.requireWhole()
	gittest.Write(f, f.dir, "work", "x")
	commit, made, err := worktree.Commit(f.Context(), f.dir, "Work")
	require.NoError(f, err)
	require.True(f, made)
	require.Equal(f, worktree.Removed{Path: f.dir, Tip: commit, Outcome: worktree.OutcomeRemoved}, f.remove(commit))
	f.requireGone()
}

func (f fixture) addSubmodule(dir string) string {
	f.git(dir, "-c", "protocol.file.allow=always", "submodule", "add", gittest.Repo(f), "sub")
	f.git(dir, "commit", "-m", "Add a submodule")
	return filepath.Join(dir, "sub")
}
