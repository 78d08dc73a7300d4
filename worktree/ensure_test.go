package worktree_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/worktree"
)

func TestEnsureStartsAtTheBase(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.spec.Start = f.git(f.main, "rev-parse", "main")
	gittest.Commit(t, f.main, "later", "x")
	f.git(f.main, "config", "branch.autoSetupMerge", "always")
	f.git(f.main, "tag", branch)
	f.hook("post-checkout", "echo no luck; exit 1")

	require.Equal(t, worktree.Created{
		Path: f.dir, Outcome: worktree.OutcomeCreated, Included: []string{".env"}, Warning: "the post-checkout hook failed: no luck",
	}, f.ensure())
	f.requireWhole()
	require.Equal(t, f.spec.Start, f.tip())
	require.NotContains(t, f.read(f.repo.GitDir, "config"), "merge =")

	gittest.Write(t, f.dir, "README", "mine")
	f.spec.Start = "main"
	require.Equal(t, worktree.Created{Path: f.dir, Outcome: worktree.OutcomeAdopted}, f.ensure())
	require.Equal(t, "mine", f.read(f.dir, "README"))
}

func TestEnsureAdoptsAWorktreeElsewhere(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.git(f.main, "worktree", "add", "-b", branch, f.main+"-old")
	require.Equal(t, worktree.Created{Path: f.main + "-old", Outcome: worktree.OutcomeAdopted}, f.ensure())
	require.NoDirExists(t, f.dir)
}

func TestEnsureRecreates(t *testing.T) {
	t.Parallel()
	f := started(t)
	gittest.Write(t, f.dir, "staged", "kept")
	f.git(f.dir, "add", "staged")
	f.git(f.main, "worktree", "add", f.main+"-other")
	require.NoError(t, os.RemoveAll(f.main+"-other"))
	require.NoError(t, os.RemoveAll(filepath.Dir(f.dir)))

	f.git(f.main, "worktree", "lock", f.dir)
	_, err := f.repo.Ensure(t.Context(), f.spec)
	require.Equal(t, &worktree.UnreachableError{Branch: branch, Path: f.dir}, err)
	f.git(f.main, "worktree", "unlock", f.dir)

	require.Equal(t, worktree.OutcomeRecreated, f.ensure().Outcome)
	require.Equal(t, "kept", f.read(f.dir, "staged"))
	f.git(f.dir, "commit", "-m", "Keep")
	f.requireWhole()
	require.Contains(t, f.git(f.main, "worktree", "list"), "-other", "other missing worktrees are not pruned")
}

func TestEnsureRefuses(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	for _, name := range []string{"", "-f", "HEAD", "a..b", "main~1", "main/below"} {
		_, err := f.repo.Ensure(t.Context(), worktree.Spec{Branch: name, Start: "main", Path: f.dir})
		require.Error(t, err, name)
	}
	_, err := f.repo.Ensure(t.Context(), worktree.Spec{Branch: branch, Start: "nowhere", Path: f.dir})
	require.ErrorContains(t, err, "nowhere")

	gittest.Write(t, f.dir, "notes", "mine")
	_, err = f.repo.Ensure(t.Context(), f.spec)
	require.Equal(t, &worktree.OccupiedError{Path: f.dir}, err)
	require.Equal(t, "main", f.git(f.main, "branch", "--format=%(refname:short)"))
}

func TestEnsureAfterAKill(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	for _, point := range []string{"branched", "registered", "filled", "included"} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			f.kill("ensure", "worktree."+point)
			require.Equal(t, worktree.OutcomeCreated, f.ensure().Outcome)
			f.requireWhole()
		})
	}
	for name, damage := range map[string]func(f fixture, gitDir string){
		"while git registers": func(f fixture, gitDir string) { gittest.Write(f, gitDir, "commondir", "") },
		"while git writes files": func(f fixture, gitDir string) {
			gittest.Write(f, gitDir, "index.lock", "")
			gittest.Write(f, f.dir, "README", "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			f.kill("ensure", "worktree.registered")
			damage(f, f.git(f.dir, "rev-parse", "--absolute-git-dir"))
			f.ensure()
			f.requireWhole()
		})
	}
}

func TestInclude(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	outside := t.TempDir()
	require.NoError(t, os.Symlink(outside, filepath.Join(f.main, "linked")))
	f.git(f.main, "add", "linked")
	f.git(f.main, "commit", "-m", "Link")
	require.NoError(t, os.Remove(filepath.Join(f.main, "linked")))
	gittest.Write(t, f.main, ".worktreeinclude", ".env\nbuild/\n!build/\nbuild/tool*\nnot-ignored\nREADME\n")
	for _, name := range []string{"linked/.env", ":odd/.env", "build/tool", "build/other", "not-ignored"} {
		gittest.Write(t, f.main, name, "x")
	}
	require.NoError(t, os.Chmod(filepath.Join(f.main, "build/tool"), 0o700))
	require.NoError(t, os.Symlink("tool", filepath.Join(f.main, "build/tool-link")))

	require.Equal(t, []string{".env", ":odd/.env", "build/tool", "build/tool-link"}, f.ensure().Included)
	f.requireWhole()
	require.NoFileExists(t, filepath.Join(outside, ".env"))
	stat, err := os.Stat(filepath.Join(f.dir, "build/tool-link"))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), stat.Mode())
}

func TestManyAtOnce(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	var mu sync.Mutex
	f.repo.Lock = func(context.Context) (func(), error) { mu.Lock(); return mu.Unlock, nil }
	tip := f.git(f.main, "rev-parse", "main")
	var all sync.WaitGroup
	for i := range 6 {
		all.Go(func() {
			name := fmt.Sprint("b", i)
			_, err := f.repo.Ensure(t.Context(), worktree.Spec{Branch: name, Start: tip, Path: f.dir + name})
			assert.NoError(t, err)
			_, err = f.repo.List(t.Context())
			assert.NoError(t, err)
			removed, err := f.repo.Remove(t.Context(), worktree.Removal{Branch: name, Merged: tip})
			assert.NoError(t, err)
			assert.Equal(t, worktree.OutcomeRemoved, removed.Outcome)
		})
	}
	all.Wait()
	f.requireGone()
}

func TestScratch(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.kill("scratch", "worktree.registered")
	ctx, cancel := context.WithCancel(t.Context())
	remove, err := f.repo.Scratch(ctx, "main", f.dir, f.main)
	require.NoError(t, err)
	require.NoDirExists(t, f.dir+"-scratch", "the dead process's checkout is swept")

	_, err = f.repo.Scratch(ctx, "main", f.dir, "")
	require.ErrorAs(t, err, new(*worktree.OccupiedError), "a live one is not")
	_, err = f.repo.Scratch(ctx, "nowhere", f.dir+"2", "")
	require.Error(t, err)
	require.Equal(t, "hello\nsecret\n", f.read(f.dir, "README")+f.read(f.dir, ".env"))

	gittest.Write(t, f.dir, "litter", "x")
	cancel()
	require.NoError(t, remove())
	require.NoError(t, remove())
	f.requireGone()
}
