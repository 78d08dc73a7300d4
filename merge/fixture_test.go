package merge_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
	"lodestar/internal/testutil/gittest"
	"lodestar/merge"
)

// TestMain doubles as the process that the kill tests kill.
func TestMain(m *testing.M) {
	gittest.Isolate()
	if main := os.Getenv("VICTIM_DIR"); main != "" {
		failpoint.Enable()
		f := at(nil, main)
		f.req.Record = func(_ context.Context, move merge.Move) error { return json.NewEncoder(os.Stdout).Encode(move) }
		if file := os.Getenv("VICTIM_FILE"); file != "" {
			_, _ = f.repo.CommitFile(context.Background(), "main", file, []byte("plan\n"), "Add the plan")
		} else {
			_, _ = f.repo.Squash(context.Background(), f.req)
		}
		return
	}
	os.Exit(m.Run())
}

// fixture is a repository with main checked out, and a branch named work that is not.
type fixture struct {
	*testing.T
	dir  string
	repo merge.Repo
	req  merge.Request
}

func at(t *testing.T, dir string) fixture {
	return fixture{
		T: t, dir: dir,
		repo: merge.Repo{GitDir: filepath.Join(dir, ".git")},
		req:  merge.Request{Source: "work", Target: "main", Message: "Land the work"},
	}
}

// changedFiles is how many paths the branch of setUp changes.
const changedFiles = 8

// setUp makes a branch that edits, deletes and adds files, and turns a file into a directory and the reverse.
func setUp(t *testing.T, initArgs ...string) fixture {
	parent, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	f := at(t, filepath.Join(parent, "café repo"))
	gittest.Git(t, parent, append([]string{"init", "-b", "main", f.dir}, initArgs...)...)
	f.sh(`mkdir was-dir
		for name in edited deleted was-file was-dir/file other other2; do echo old >$name; done
		echo '*.log' >.gitignore
		git add . && git commit -m Begin && git switch -c work
		rm -r deleted was-file was-dir && mkdir new was-file
		for name in new/added was-file/file was-dir forced.log; do echo new >$name; done
		seq 3000 >edited
		git add -f . && git commit -m Work && git switch main`)
	return f
}

// sh runs a script in the main checkout, and returns its output.
func (f fixture) sh(script string, args ...string) string {
	f.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = f.dir, gitcmd.Environ()
	out, err := cmd.CombinedOutput()
	require.NoError(f, err, "%s", out)
	return strings.TrimSuffix(string(out), "\n")
}

func (f fixture) git(args ...string) string {
	f.Helper()
	return gittest.Git(f.T, f.dir, args...)
}

func (f fixture) hook(name, script string) {
	f.sh(`mkdir -p "$(dirname "$1")"; printf '#!/bin/sh -e\n%s\n' "$2" >"$1"; chmod +x "$1"`, name, script)
}

// commitOn adds a file to a branch by way of another worktree.
func (f fixture) commitOn(branch, name string) {
	f.sh(`git worktree add ../side "$1"; cd ../side; echo late >"$2"; git add .; git commit -m Late; git worktree remove .`, branch, name)
}

func (f fixture) squash() merge.Result {
	f.Helper()
	result, err := f.repo.Squash(f.Context(), f.req)
	require.NoError(f, err)
	return result
}

// refused runs a squash that must fail and change nothing.
func (f fixture) refused() error {
	f.Helper()
	before := f.snapshot()
	_, err := f.repo.Squash(f.Context(), f.req)
	require.Error(f, err)
	require.Equal(f, before, f.snapshot())
	return err
}

func (f fixture) resume(move merge.Move) bool {
	f.Helper()
	landed, err := f.repo.Resume(f.Context(), move)
	require.NoError(f, err)
	return landed
}

// kill merges in another process, which dies at a failpoint, and returns the intent that it had recorded.
func (f fixture) kill(point string, env ...string) (move merge.Move) {
	f.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(append(os.Environ(), env...), "VICTIM_DIR="+f.dir, "LODESTAR_FAILPOINT=merge."+point+"=kill")
	out, err := cmd.Output()
	require.Error(f, err, "the failpoint was not reached")
	if len(out) > 0 {
		require.NoError(f, json.Unmarshal(out, &move))
	}
	f.sh(`while [ -e .git/index.lock ]; do sleep 0.01; done`) // plain git must not be locked out
	return move
}

// snapshot captures the refs, the worktrees, the index and every file.
func (f fixture) snapshot() map[string]string {
	state := map[string]string{".git": f.sh("git for-each-ref; git worktree list; git ls-files -sv; find .git -name '*.lock'")}
	require.NoError(f, fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		content, _ := os.ReadFile(filepath.Join(f.dir, name))
		state[name] = entry.Type().String() + string(content)
		return err
	}))
	return state
}

// requireLanded checks that main holds the work as one commit, and that its checkout differs only by status.
func (f fixture) requireLanded(status string) {
	f.Helper()
	require.Equal(f, "1", f.git("rev-list", "--count", "--grep=Land the work", "main"))
	require.Empty(f, f.git("diff", "--name-only", "main", "work", "--", "edited", "deleted", "new", "was-file", "was-dir"))
	require.Equal(f, status, f.git("status", "--porcelain", "-uall"))
	require.Empty(f, f.sh(`git stash list; find "$1" -name '*.lock' -o -name lodestar-index`, f.repo.GitDir))
}

// unrelatedEdits is what editUnrelated shows in git status.
const unrelatedEdits = "MM other\n M other2\n?? new/mine"

// editUnrelated makes staged, unstaged and untracked edits, and returns a check that they are intact.
func (f fixture) editUnrelated() (check func()) {
	f.sh(`echo staged >other; git add other; echo edited >other; printf 'a\r\nb' >other2; mkdir -p new; echo mine >new/mine`)
	const show = "git show :other; cat other other2 new/mine"
	before := f.sh(show)
	return func() { require.Equal(f, before, f.sh(show)) }
}
