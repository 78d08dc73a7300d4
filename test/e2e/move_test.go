package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

// startedPlan is a repository in which plan p, with a task for each id, has been started.
type startedPlan struct {
	*testing.T
	main, worktree string
}

func startPlanOf(t *testing.T, ids ...string) startedPlan {
	dir := apptest.Repo(t, "ada")
	text := "## Plan\n"
	for i, id := range ids {
		text += fmt.Sprintf("\n#### Step %d: Write %s {#%[2]s}\n", i+1, id)
	}
	gittest.Write(t, dir, "../p.md", text)
	return startedPlan{t, dir, apptest.StartPlan(t, dir, "p", "../p.md")}
}

func (s startedPlan) git(args ...string) string { return gittest.Git(s, s.main, args...) }

// work claims a task and writes a file of its name.
func (s startedPlan) work(id string, flags ...string) (dir string) {
	dir = apptest.Run[tasks.TaskClaimResult](s, s.main, append([]string{"task", "claim", id}, flags...)...).Worktree
	gittest.Write(s, dir, id+".txt", id+"\n")
	return dir
}

// broken runs the program once for each of the settings of failpoints that semicolons separate.
func (s startedPlan) broken(settings, dir string, args ...string) {
	for failpoints := range strings.SplitSeq(settings, ";") {
		s.breakOnce(failpoints, dir, args)
	}
}

func (s startedPlan) breakOnce(failpoints, dir string, args []string) {
	out, err := apptest.Breaking(failpoints, dir, args...).Output()
	if strings.HasSuffix(failpoints, "=kill") {
		require.ErrorContains(s, err, "killed", "%s", out)
	} else {
		require.Contains(s, string(out), "injected failure")
	}
}

// assertTidy checks that exactly these worktrees are left, with no lock and no half-removed directory. While the
// plan has its worktree it may have spares too.
func (s startedPlan) assertTidy(worktrees ...string) {
	assert.Equal(s, 1+len(worktrees), strings.Count(s.git("worktree", "list", "--porcelain"), "\nHEAD "))
	left, _ := filepath.Glob(s.main + ".worktrees/*")
	left = slices.DeleteFunc(left, func(dir string) bool { return len(worktrees) > 0 && filepath.Base(dir) == ".spare-p" })
	assert.ElementsMatch(s, worktrees, left)
	for _, pattern := range []string{"/.git/*.lock", "/.git/worktrees/*/*.lock"} {
		locks, _ := filepath.Glob(s.main + pattern)
		assert.Empty(s, locks)
	}
}

// The failpoints of moving a branch, before and after the move, and of removing a worktree. Those joined by
// semicolons share a repository, so each run also has to recover from the one before.
const (
	beforeMove = "merge.prepared;merge.committed;merge.checked;move.recorded;merge.recorded;merge.locked "
	afterMove  = "merge.moved merge.files-written merge.moved=error,merge.undoing merge.followed "
	removing   = "worktree.judged worktree.set-aside worktree.unbranched worktree.deleted "
)

func atEveryPoint(t *testing.T, points string, actions []string, test func(t *testing.T, failpoints string)) {
	for point := range strings.FieldsSeq(points) {
		for _, action := range actions {
			t.Run(point+"="+action, func(t *testing.T) {
				t.Parallel()
				test(t, strings.ReplaceAll(point, ";", "="+action+";")+"="+action)
			})
		}
	}
}

// readyToMerge completes a plan, moves main on, and leaves unrelated edits in its checkout.
func readyToMerge(t *testing.T) (s startedPlan, status string) {
	s = startPlanOf(t, "a")
	apptest.Do(t, s.work("a"), "task", "done", "a", "--commit", "--verify", "--agent", "ada")
	gittest.Commit(t, s.main, "other.txt", "other\n")
	gittest.Write(t, s.main, "other.txt", "staged\n")
	s.git("add", "other.txt")
	gittest.Write(t, s.main, "README", "unstaged\n")
	return s, s.git("status", "--porcelain")
}

func (s startedPlan) assertMergedOnce(status string) {
	assert.Equal(s, "Plan\nWrite other.txt\nWrite README", s.git("log", "--format=%s", "main"))
	assert.FileExists(s, filepath.Join(s.main, "a.txt"))
	assert.Equal(s, status, s.git("status", "--porcelain"))
	again := apptest.Try[merges.MergeResult](s.main, "merge", "p")
	require.NotNil(s, again.Error)
	assert.Equal(s, ops.AlreadyMerged, again.Error.Code)
	assert.Equal(s, s.git("rev-parse", "main"), again.Error.Details.Commit)
	s.assertTidy()
}

func TestMergeIsFinishedAfterAnyFailure(t *testing.T) {
	t.Parallel()
	atEveryPoint(t, beforeMove+afterMove+"merge.cleanup merge.conclude "+removing, []string{"kill", "error"}, func(t *testing.T, failpoints string) {
		s, status := readyToMerge(t)
		s.broken(failpoints, s.main, "merge", "p")
		switch state := apptest.Run[plans.PlanShowResult](t, s.main, "plan", "show", "p").State; {
		case state == plan.Merged: // only the clean-up failed
			apptest.Do(t, s.main, "worktree", "prune")
		case state == plan.Merging && strings.HasSuffix(failpoints, "=error"):
			apptest.Do(t, s.main, "merge", "p", "--continue")
		default:
			apptest.Do(t, s.main, "merge", "p")
		}
		s.assertMergedOnce(status)
		assert.Empty(t, s.git("branch", "--list", "lodestar/*"))
	})
}

func TestAbortLooksAtTheBranch(t *testing.T) {
	t.Parallel()
	atEveryPoint(t, "merge.checked move.recorded merge.locked merge.moved merge.files-written merge.conclude", []string{"kill"}, func(t *testing.T, failpoints string) {
		s, status := readyToMerge(t)
		before := s.git("rev-parse", "main")
		s.broken(failpoints, s.main, "merge", "p")
		moved := s.git("rev-parse", "main") != before
		if aborted := apptest.Run[merges.MergeResult](t, s.main, "merge", "p", "--abort"); !moved {
			assert.Equal(t, plan.Complete, aborted.State)
			assert.Equal(t, before, s.git("rev-parse", "main"))
			assert.Equal(t, status, s.git("status", "--porcelain"))
			s.assertTidy(s.worktree)
			apptest.Do(t, s.main, "merge", "p")
		}
		s.assertMergedOnce(status)
	})
}

func TestLandingIsFinishedAfterAnyFailure(t *testing.T) {
	t.Parallel()
	points := "worktree.staged;worktree.committed;done.record;" + beforeMove + afterMove + "land.record " + removing
	atEveryPoint(t, points, []string{"kill", "error"}, func(t *testing.T, failpoints string) {
		s := startPlanOf(t, "a")
		dir := s.work("a", "--worktree")
		done := []string{"task", "done", "a", "--commit", "--verify", "--agent", "ada"}
		s.broken(failpoints, dir, done...)
		if _, err := os.Stat(dir); err != nil {
			dir = s.main
		}
		assert.Equal(t, plan.Verified, apptest.Run[tasks.TaskDoneResult](t, dir, done...).Status)
		assert.Equal(t, "Write a\nWrite README", s.git("log", "--format=%s", "lodestar/impl/p"))
		assert.Equal(t, "2", s.git("rev-list", "--count", "refs/lodestar-keep/p/tasks/a"), "the task has one commit")
		assert.FileExists(t, filepath.Join(s.worktree, "a.txt"))
		assert.Empty(t, gittest.Git(t, s.worktree, "status", "--porcelain"))
		assert.Empty(t, s.git("branch", "--list", "lodestar/task/*"))
		s.assertTidy(s.worktree)
	})
}

func TestRefreshIsFinishedAfterAnyFailure(t *testing.T) {
	t.Parallel()
	atEveryPoint(t, beforeMove+afterMove, []string{"kill", "error"}, func(t *testing.T, failpoints string) {
		s := startPlanOf(t, "a")
		own, base := gittest.Commit(t, s.worktree, "a.txt", "a\n"), gittest.Commit(t, s.main, "other.txt", "other\n")
		s.broken(failpoints, s.main, "plan", "refresh", "p")
		assert.Equal(t, base, apptest.Run[plans.PlanRefreshResult](t, s.main, "plan", "refresh", "p").Base)
		assert.Equal(t, own+" "+base, s.git("log", "-1", "--format=%P", "lodestar/impl/p"))
		assert.FileExists(t, filepath.Join(s.worktree, "other.txt"))
		assert.Empty(t, gittest.Git(t, s.worktree, "status", "--porcelain"))
		s.assertTidy(s.worktree)
	})
}

func TestStartIsFinishedAfterAKill(t *testing.T) {
	t.Parallel()
	atEveryPoint(t, "worktree.branched worktree.registered worktree.filled worktree.included", []string{"kill"}, func(t *testing.T, failpoints string) {
		s := startPlanOf(t, "a")
		s.broken(failpoints, s.main, "task", "claim", "a", "--worktree")
		apptest.Try[tasks.TaskDoneResult](s.main, "-C", s.worktree+".tasks/a", "task", "done", "a", "--commit", "--agent", "ada")
		assert.Equal(t, s.git("rev-parse", "main"), s.git("rev-parse", "lodestar/task/p/a"), "missing files are not committed as deleted")
		if !apptest.Try[tasks.TaskDoneResult](s.main, "task", "reject", "a", "--reason", "Empty").OK {
			apptest.Do(t, s.main, "task", "release", "a")
		}
		apptest.Do(t, s.work("a", "--worktree"), "task", "done", "a", "--commit", "--verify")
		assert.Equal(t, "README\na.txt", s.git("ls-tree", "--name-only", "lodestar/impl/p"))
		s.assertTidy(s.worktree)
	})
}

func TestParallelLandingsAndMerges(t *testing.T) {
	t.Parallel()
	ids := []string{"a", "b", "c", "d", "e"}
	s := startPlanOf(t, ids...)
	var group sync.WaitGroup
	for _, id := range ids {
		group.Go(func() {
			claim := apptest.Try[tasks.TaskClaimResult](s.main, "task", "claim", id, "--worktree")
			if assert.Nil(t, claim.Error) && assert.NoError(t, os.WriteFile(filepath.Join(claim.Data.Worktree, id+".txt"), nil, 0o644)) {
				assert.Nil(t, apptest.Try[tasks.TaskDoneResult](claim.Data.Worktree, "task", "done", id, "--commit", "--verify").Error)
			}
		})
	}
	group.Wait()
	assert.Equal(t, "5", s.git("rev-list", "--count", "main..lodestar/impl/p"))
	assert.Empty(t, gittest.Git(t, s.worktree, "status", "--porcelain"))
	s.assertTidy(s.worktree)

	codes := make([]ops.Code, 3)
	for i := range codes {
		group.Go(func() {
			if reply := apptest.Try[merges.MergeResult](s.main, "merge", "p"); !reply.OK {
				codes[i] = reply.Error.Code
			}
		})
	}
	group.Wait()
	assert.Equal(t, []ops.Code{"", ops.AlreadyMerged, ops.AlreadyMerged}, slices.Sorted(slices.Values(codes)))
	assert.Equal(t, "2", s.git("rev-list", "--count", "main"))
	assert.Equal(t, "README\na.txt\nb.txt\nc.txt\nd.txt\ne.txt", s.git("ls-files"))
	s.assertTidy()
}
