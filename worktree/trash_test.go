//go:build unix

package worktree_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
	"lodestar/internal/testutil/gittest"
	"lodestar/worktree"
)

// startedLarge is started, with enough ignored files for the worktree to go to the trash.
func startedLarge(t *testing.T) fixture {
	f := started(t)
	gittest.Write(t, f.dir, "build/out", "")
	for i := range 5000 {
		require.NoError(t, os.WriteFile(filepath.Join(f.dir, "build", fmt.Sprint(i)), nil, 0o666))
	}
	return f
}

func (f fixture) removeToTrash() (worktree.Removed, error) {
	return f.repo.Remove(f.Context(), worktree.Removal{Branch: branch, Merged: f.tip(), Trash: true})
}

func (f fixture) requireRemovedToTrash() {
	f.Helper()
	removed, err := f.removeToTrash()
	require.NoError(f, err)
	require.Equal(f, worktree.OutcomeRemoved, removed.Outcome)
	f.requireGone()
}

func TestTrashDoesNotPassForAMovedWorktree(t *testing.T) {
	f := startedLarge(t)
	tip := f.tip()
	restore := failpoint.Set("worktree.deleted", func() error { return failpoint.ErrInjected })
	_, err := f.removeToTrash()
	restore()
	require.ErrorIs(t, err, failpoint.ErrInjected)
	require.True(t, f.repo.HasTrash())

	require.Equal(t, worktree.OutcomeRemoved, f.remove(tip).Outcome)
	f.requireGone()
}

func TestAShellInATrashedWorktreeCannotReachTheNextOne(t *testing.T) {
	t.Parallel()
	for _, inside := range []string{".", "build"} {
		f := startedLarge(t)
		shell := exec.Command("sh", "-c", "read go; git commit -q --allow-empty -m Stray")
		shell.Dir = filepath.Join(f.dir, inside)
		input, err := shell.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, shell.Start())
		f.requireRemovedToTrash()
		f.ensure()

		require.NoError(t, input.Close())
		require.Error(t, shell.Wait(), inside)
		require.NotContains(t, f.git(f.main, "log", "--all", "--format=%s"), "Stray")
	}
}

func TestEmptyingTheTrashFollowsNoLink(t *testing.T) {
	t.Parallel()
	f, outside := startedLarge(t), t.TempDir()
	gittest.Write(t, outside, "deep/data", "precious")
	require.NoError(t, os.Symlink(outside, filepath.Join(f.dir, "build", "link")))
	f.requireRemovedToTrash()
	require.True(t, f.repo.HasTrash())
	require.NoError(t, f.repo.EmptyTrash())
	require.False(t, f.repo.HasTrash())

	trash := filepath.Join(f.repo.GitDir, "lodestar", "trash")
	require.NoError(t, os.Remove(trash))
	require.NoError(t, os.Symlink(outside, trash))
	require.NoError(t, f.repo.EmptyTrash())
	require.Equal(t, "precious", f.read(outside, "deep", "data"))
}

func TestRemoveBesideGitWorktreePrune(t *testing.T) {
	f := started(t)
	defer failpoint.Set("worktree.unbranched", func() error {
		f.git(f.main, "worktree", "prune")
		return nil
	})()
	f.requireRemovedToTrash()
}
