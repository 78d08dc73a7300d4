package worktree

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// enteredWorktree makes a directory that stands for a worktree, and goes into a directory below it.
func enteredWorktree(t *testing.T) (Repo, Info) {
	t.Helper()
	repo, info := Repo{GitDir: t.TempDir()}, Info{Path: filepath.Join(t.TempDir(), "my task")}
	require.NoError(t, os.MkdirAll(filepath.Join(info.Path, "src"), 0o755))
	// Unlike t.Chdir, this keeps no directory open.
	before, err := os.Getwd()
	require.NoError(t, err)
	require.NoError(t, os.Chdir(filepath.Join(info.Path, "src")))
	t.Cleanup(func() { require.NoError(t, os.Chdir(before)) })
	return repo, info
}

func TestWindowsRemovesTheWorktreeThatThisProcessIsIn(t *testing.T) {
	repo, info := enteredWorktree(t)
	require.NoError(t, repo.setAside(info))
	require.NoError(t, removeLargeTree(aside(info)))
	require.NoDirExists(t, info.Path)
	require.NoDirExists(t, aside(info))
}

func TestWindowsKeepsTheWorktreeThatAShellIsIn(t *testing.T) {
	repo, info := enteredWorktree(t)
	shell := exec.Command("cmd.exe", "/d", "/c", "echo ready& set /p line=")
	shell.Dir = info.Path
	input, err := shell.StdinPipe()
	require.NoError(t, err)
	output, err := shell.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, shell.Start())
	require.True(t, bufio.NewScanner(output).Scan())

	removed, err := repo.remove(t.Context(), Removal{}, info, Removed{})
	require.NoError(t, input.Close())
	_ = shell.Wait() // it fails for want of a line
	require.NoError(t, err)
	require.Equal(t, OutcomeInUse, removed.Outcome)
	here, err := os.Getwd()
	require.NoError(t, err)
	require.Equal(t, filepath.Join(info.Path, "src"), here)

	require.NoError(t, repo.setAside(info))
}
