package workspace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/failpoint"
	"lodestar/internal/state"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/worktree"
)

// withUpkeep is a repository that counts the times that gc is asked for, and never runs it.
type withUpkeep struct {
	*workspace.Workspace
	removal worktree.Removal
	// checkout is the worktree of the removal's branch.
	checkout string
	started  int
	// warn fails the test, unless it is replaced.
	warn func(format string, args ...any)
}

func newWithUpkeep(t *testing.T, autoGC string, installed int) *withUpkeep {
	t.Helper()
	dir := gittest.Repo(t)
	gittest.Git(t, dir, "config", "lodestar.autoGC", autoGC)
	tip := gittest.Commit(t, dir, ".gitignore", "node_modules/\n")
	git, err := gitstore.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, git.Close()) })
	f := &withUpkeep{removal: worktree.Removal{Branch: plan.BranchPrefix + "p", Merged: tip}, warn: t.Errorf}
	f.Workspace = workspace.New(state.New(git), workspace.Options{
		Warn:   func(format string, args ...any) { f.warn(format, args...) },
		Upkeep: func(string) { f.started++ },
	})
	made, err := f.EnsureWorktree(t.Context(), f.removal.Branch, tip)
	require.NoError(t, err)
	f.checkout = made.Path
	gittest.Write(t, f.checkout, "node_modules/index.js", "")
	for i := range installed {
		require.NoError(t, os.WriteFile(filepath.Join(f.checkout, "node_modules", fmt.Sprint(i)), nil, 0o666))
	}
	return f
}

func (f *withUpkeep) remove(t *testing.T) worktree.Outcome {
	t.Helper()
	removed, err := f.RemoveBranch(t.Context(), f.removal)
	require.NoError(t, err)
	return removed.Outcome
}

func (f *withUpkeep) requireNoCheckouts(t *testing.T) {
	t.Helper()
	left, _ := os.ReadDir(f.WorktreeRoot())
	require.Empty(t, left)
}

func TestALargeWorktreeIsLeftToUpkeepOnceItHoldsNoWork(t *testing.T) {
	t.Parallel()
	f := newWithUpkeep(t, "true", 5000)
	gittest.Write(t, f.checkout, "work.txt", "work\n")
	require.Equal(t, worktree.OutcomeDirty, f.remove(t))
	require.False(t, f.Worktrees().HasTrash())

	require.NoError(t, os.Remove(filepath.Join(f.checkout, "work.txt")))
	require.Equal(t, worktree.OutcomeRemoved, f.remove(t))
	f.requireNoCheckouts(t)
	require.True(t, f.Worktrees().HasTrash())
	require.Equal(t, 1, f.started)

	require.Equal(t, worktree.OutcomeAbsent, f.remove(t))
	require.Equal(t, 2, f.started, "an upkeep that was killed is started again")
	f.DropAllSpares(t.Context())
	require.False(t, f.Worktrees().HasTrash())
}

func TestLargeSparesAreLeftToUpkeep(t *testing.T) {
	t.Parallel()
	f := newWithUpkeep(t, "true", 5000)
	f.removal.Spares = worktree.Spares{Dir: filepath.Join(f.WorktreeRoot(), ".spare-p"), KeepIgnored: true}
	require.Equal(t, worktree.OutcomeRemoved, f.remove(t))
	require.Zero(t, f.started, "the files were kept")
	f.DropSpares(t.Context(), "p")
	f.requireNoCheckouts(t)
	require.True(t, f.Worktrees().HasTrash())
	require.Equal(t, 1, f.started)
}

func TestAWorktreeIsDeletedAtOnceIfItIsSmallOrUpkeepIsOff(t *testing.T) {
	t.Parallel()
	for _, f := range []*withUpkeep{newWithUpkeep(t, "true", 10), newWithUpkeep(t, "false", 5000)} {
		require.Equal(t, worktree.OutcomeRemoved, f.remove(t))
		f.requireNoCheckouts(t)
		require.False(t, f.Worktrees().HasTrash())
		require.Zero(t, f.started)
	}
}

func TestTheNextRemovalReportsWhatUpkeepCouldNotDelete(t *testing.T) {
	f := newWithUpkeep(t, "true", 5000)
	require.Equal(t, worktree.OutcomeRemoved, f.remove(t))
	restore := failpoint.Set("worktree.emptying-trash", func() error { return os.ErrPermission })
	warnings := 0
	f.warn = func(string, ...any) { warnings++ }
	f.EmptyTrash() // as upkeep does, unseen
	f.remove(t)
	restore()
	require.Equal(t, 2, warnings)

	f.remove(t)
	require.False(t, f.Worktrees().HasTrash())
	require.Equal(t, 1, f.started)
}
