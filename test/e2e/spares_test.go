package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/merges"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func (s startedPlan) sparesDir() string { return filepath.Join(s.main+".worktrees", ".spare-p") }

func TestSetUpRunsWarmAndTheMergeIsJudgedClean(t *testing.T) {
	t.Parallel()
	s := startPlanOf(t, "a", "b")
	gittest.Write(t, s.main, ".git/info/exclude", "node_modules/\n")
	gittest.Write(t, s.main, "../checks.yaml", "checks:\n  - {name: needs, run: test -f node_modules/undeclared}\n")
	apptest.Do(t, s.main, "config", "import", "../checks.yaml")
	apptest.Do(t, s.main, "config", "set", "worktree.reuse", "true")
	const setUp = `test -d node_modules || { mkdir node_modules; touch node_modules/a; echo >>"$LODESTAR_MAIN.cold"; }`
	apptest.Do(t, s.main, "config", "set", "worktree.setup", setUp)

	first := s.work("a", "--worktree")
	gittest.Write(t, first, "node_modules/undeclared", "")
	apptest.Do(t, first, doneAndVerify("a")...)
	require.NoDirExists(t, first)
	require.Equal(t, 2, strings.Count(s.git("worktree", "list", "--porcelain"), "\nHEAD "))
	require.Equal(t, 1, apptest.Run[admin.WorktreeListResult](t, s.main, "worktree", "list").Total)
	require.Empty(t, apptest.Run[admin.DoctorResult](t, s.main, "doctor").Findings)

	apptest.Do(t, s.work("b", "--worktree"), doneAndVerify("b")...)
	cold, err := os.ReadFile(s.main + ".cold")
	require.NoError(t, err)
	require.Len(t, cold, 1)

	refused := apptest.Try[merges.MergeResult](s.main, "merge", "p")
	require.NotNil(t, refused.Error)
	require.Equal(t, ops.CheckFailed, refused.Error.Code)
}

func TestSparesGoWithTheirPlan(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"merge p", "plan abandon p", "gc", "uninstall --yes"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			s := startPlanOf(t, "a")
			apptest.Do(t, s.work("a", "--worktree"), doneAndVerify("a")...)
			apptest.Do(t, s.main, "gc", "--auto")
			require.DirExists(t, s.sparesDir())
			apptest.Do(t, s.main, strings.Fields(command)...)
			require.NoDirExists(t, s.sparesDir())
		})
	}
}

func TestAPassAmongReusedFilesDoesNotCountOnceReuseIsOff(t *testing.T) {
	t.Parallel()
	s := startPlanOf(t, "a", "b")
	gittest.Write(t, s.main, ".git/info/exclude", "node_modules/\n")
	apptest.Do(t, s.main, "config", "set", "checks", "[{name: needs, run: test -f node_modules/undeclared}]")
	apptest.Do(t, s.main, "config", "set", "worktree.reuse", "true")
	first := s.work("a", "--worktree")
	gittest.Write(t, first, "node_modules/undeclared", "")
	apptest.Do(t, first, doneAndVerify("a")...)
	apptest.Do(t, s.work("b", "--worktree"), doneAndVerify("b")...)

	apptest.Do(t, s.main, "config", "set", "worktree.reuse", "false")
	refused := apptest.Try[merges.MergeResult](s.main, "merge", "p")
	require.NotNil(t, refused.Error)
	require.Equal(t, ops.CheckFailed, refused.Error.Code)
}

func TestWhatAnEarlierTaskLeftIsNoWorkOfOneThatStopsIgnoringIt(t *testing.T) {
	t.Parallel()
	s := startPlanOf(t, "a", "b")
	apptest.Do(t, s.main, "config", "set", "worktree.reuse", "true")
	first := s.work("a", "--worktree")
	gittest.Write(t, first, ".gitignore", "*.log\ndist/\n")
	for _, name := range []string{"debug.log", "dist/stale", "dist/rebuilt"} {
		gittest.Write(t, first, name, "of a\n")
	}
	apptest.Do(t, first, doneAndVerify("a")...)

	second := s.work("b", "--worktree")
	require.FileExists(t, filepath.Join(second, "dist", "stale"))
	for _, name := range []string{".gitignore", "dist/rebuilt", "dist/copied"} {
		gittest.Write(t, second, name, "of b\n")
	}
	longAgo := time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes(filepath.Join(second, "dist", "copied"), longAgo, longAgo))
	apptest.Do(t, second, doneAndVerify("b")...)
	require.NoDirExists(t, second)
	apptest.Do(t, s.main, "merge", "p")
	want := []string{".gitignore", "README", "a.txt", "b.txt", "dist/copied", "dist/rebuilt"}
	require.Equal(t, want, strings.Fields(s.git("ls-tree", "-r", "--name-only", "main")))
}
