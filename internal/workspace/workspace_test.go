package workspace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/state"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

// forked is a repository with two commits that have one parent. The first, ours, is checked out on a branch.
type forked struct {
	*workspace.Workspace
	dir, base, ours, theirs string
	warnings                []string
}

func newForked(t *testing.T, branch string) *forked {
	t.Helper()
	f := &forked{dir: gittest.Repo(t)}
	f.base = gittest.Commit(t, f.dir, "base.txt", "base\n")
	f.theirs = gittest.Commit(t, f.dir, "theirs.txt", "theirs\n")
	gittest.Git(t, f.dir, "switch", "-c", branch, f.base)
	f.ours = gittest.Commit(t, f.dir, "ours.txt", "ours\n")
	git, err := gitstore.Open(f.dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, git.Close()) })
	require.NoError(t, os.MkdirAll(git.LocalDir(), 0o777))
	warn := func(format string, args ...any) { f.warnings = append(f.warnings, fmt.Sprintf(format, args...)) }
	f.Workspace = workspace.New(state.New(git), workspace.Options{Warn: warn})
	return f
}

func TestIsAncestorTellsAFailureFromNo(t *testing.T) {
	t.Parallel()
	f := newForked(t, "work")
	missing := strings.Repeat("1", len(f.base))
	for ancestor, want := range map[string]bool{f.base: true, f.ours: true, f.theirs: false, missing: false, "": false} {
		got, err := f.IsAncestor(t.Context(), ancestor, f.ours)
		require.NoError(t, err, ancestor)
		assert.Equal(t, want, got, ancestor)
	}
	_, err := f.IsAncestor(t.Context(), f.base, missing)
	assert.Error(t, err)
}

func TestAbsorbMergesIntoAPlanBranchAndItsCheckout(t *testing.T) {
	t.Parallel()
	branch := plan.BranchPrefix + "p"
	f := newForked(t, branch)
	require.NoError(t, f.Absorb(t.Context(), branch, f.theirs))
	assert.FileExists(t, filepath.Join(f.dir, "ours.txt"))
	assert.FileExists(t, filepath.Join(f.dir, "theirs.txt"))
	assert.Empty(t, gittest.Git(t, f.dir, "status", "--porcelain"))
	assert.Empty(t, gittest.Git(t, f.dir, "branch", "--list", "lodestar-incoming"))
}

func TestAbsorbDoesNotMixTwoSolutionsOfATask(t *testing.T) {
	t.Parallel()
	branch := plan.TaskBranchPrefix + "p/t"
	f := newForked(t, branch)
	var diverged *workspace.DivergedError
	require.ErrorAs(t, f.Absorb(t.Context(), branch, f.theirs), &diverged)
	assert.Equal(t, f.ours, gittest.Git(t, f.dir, "rev-parse", branch))
}

func TestSetupRunsUntilItHasSucceededOnce(t *testing.T) {
	t.Parallel()
	f := newForked(t, "work")
	require.NoError(t, f.RunSetup(t.Context(), f.dir, "exit 3", false))
	require.Len(t, f.warnings, 1)
	assert.Contains(t, f.warnings[0], "exit status 3")

	require.NoError(t, f.RunSetup(t.Context(), f.dir, "git tag first", false))
	require.NoError(t, f.RunSetup(t.Context(), f.dir, "git tag second", false))
	assert.Equal(t, "first", gittest.Git(t, f.dir, "tag"))
}
