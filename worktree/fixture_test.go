package worktree_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
	"lodestar/internal/testutil/gittest"
	"lodestar/worktree"
)

const branch = "impl/auth"

// TestMain doubles as the process that the kill tests kill.
func TestMain(m *testing.M) {
	gittest.Isolate()
	if main := os.Getenv("VICTIM_DIR"); main != "" {
		failpoint.Enable()
		f, ctx := at(nil, main), context.Background()
		f.spec.Spares.Dir = os.Getenv("VICTIM_SPARES")
		switch os.Getenv("VICTIM_CALL") {
		case "ensure":
			_, _ = f.repo.Ensure(ctx, f.spec)
		case "remove":
			_, _ = f.repo.Remove(ctx, worktree.Removal{Branch: branch, Merged: os.Getenv("VICTIM_TIP"), Spares: f.spec.Spares})
		case "scratch":
			_, _ = f.repo.Scratch(ctx, "main", f.dir+"-scratch", "")
		case "commit":
			_, _, _ = worktree.Commit(ctx, f.dir, "Work")
		}
		return
	}
	os.Exit(m.Run())
}

// fixture is a repository at main, and the place for a worktree at dir.
type fixture struct {
	*testing.T
	main, dir string
	repo      worktree.Repo
	spec      worktree.Spec
}

func at(t *testing.T, main string) fixture {
	dir := filepath.Join(main+".worktrees", "café auth")
	return fixture{
		T: t, main: main, dir: dir,
		repo: worktree.Repo{GitDir: filepath.Join(main, ".git")},
		spec: worktree.Spec{Branch: branch, Start: "main", Path: dir, IncludeFrom: main},
	}
}

func setUp(t *testing.T, initArgs ...string) fixture {
	f := at(t, gittest.Repo(t, initArgs...))
	gittest.Commit(t, f.main, ".gitignore", ".env\nbuild/\n")
	gittest.Write(t, f.main, ".worktreeinclude", ".env\n")
	gittest.Write(t, f.main, ".env", "secret\n")
	return f
}

// started is setUp with the worktree made.
func started(t *testing.T, initArgs ...string) fixture {
	f := setUp(t, initArgs...)
	f.ensure()
	return f
}

func (f fixture) git(dir string, args ...string) string {
	f.Helper()
	return gittest.Git(f.T, dir, args...)
}

// stop runs a git command that is meant to stop halfway.
func (f fixture) stop(dir string, args ...string) {
	f.Helper()
	require.Error(f, gitcmd.In(dir).Run(f.Context(), args...))
}

func (f fixture) tip() string { return f.git(f.main, "rev-parse", "refs/heads/"+branch) }

func (f fixture) ensure() worktree.Created {
	f.Helper()
	created, err := f.repo.Ensure(f.Context(), f.spec)
	require.NoError(f, err)
	return created
}

func (f fixture) remove(merged string) worktree.Removed {
	f.Helper()
	removed, err := f.repo.Remove(f.Context(), worktree.Removal{Branch: branch, Merged: merged})
	require.NoError(f, err)
	return removed
}

func (f fixture) read(elem ...string) string {
	f.Helper()
	content, err := os.ReadFile(filepath.Join(elem...))
	require.NoError(f, err)
	return string(content)
}

func (f fixture) hook(name, script string) {
	path := filepath.Join(f.repo.GitDir, "hooks", name)
	require.NoError(f, os.WriteFile(path, nil, 0o755))
	// Written by a child, since a file that this process has open while it forks cannot be run.
	require.NoError(f, exec.Command("sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0"`, path, script).Run())
}

// kill runs a call in another process, which dies at a failpoint.
func (f fixture) kill(call, point string, env ...string) {
	f.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(append(os.Environ(), env...), "VICTIM_DIR="+f.main, "VICTIM_CALL="+call, "LODESTAR_FAILPOINT="+point+"=kill")
	require.Error(f, cmd.Run(), "the failpoint was not reached")
}

// requireWhole checks that the worktree is complete, clean and unlocked.
func (f fixture) requireWhole() {
	f.Helper()
	info, found, err := f.repo.Find(f.Context(), branch)
	require.NoError(f, err)
	require.True(f, found)
	require.Equal(f, worktree.Info{Path: f.dir, Branch: branch, Head: f.tip(), GitDir: info.GitDir}, info)
	require.Empty(f, f.git(f.dir, "status", "--porcelain"))
	require.Equal(f, "secret\n", f.read(f.dir, ".env"))
}

// requireGone checks that nothing is left of the branch or its worktree.
func (f fixture) requireGone() {
	f.Helper()
	require.Empty(f, f.git(f.main, "for-each-ref", "refs/heads/"+branch))
	for _, dir := range []string{filepath.Dir(f.dir), filepath.Join(f.repo.GitDir, "worktrees")} {
		entries, _ := os.ReadDir(dir)
		require.Empty(f, entries)
	}
}

// skipWithout skips the test if this git cannot make such a repository.
func skipWithout(t *testing.T, initFlag string) {
	if gitcmd.In(t.TempDir()).Run(t.Context(), "init", initFlag) != nil {
		t.Skipf("this git has no %s", initFlag)
	}
}
