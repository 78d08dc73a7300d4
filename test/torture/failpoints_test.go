package torture

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// requireBroken runs a command that has to stop at a point, and to say why unless it is killed.
func requireBroken(t *testing.T, dir, point, action string, args ...string) {
	t.Helper()
	out, ok := breakAt(t, dir, point+"="+action, args...)
	require.False(t, ok, "%s=%s: %s", point, action, out)
	want := map[string]string{"error": "injected failure", "enospc": "the disk is full", "kill": "^$"}[action]
	require.Regexp(t, want, out, point)
}

func TestAWriteBrokenAtEachPointIsWholeOrAbsent(t *testing.T) {
	eachBackend(t, func(t *testing.T, dir string, native bool) {
		points := []string{"queued", "object-write", "object-dir-sync", "ref-rename", "ref-dir-sync"}
		if native {
			points = append(points, "ref-stage", "object-sync", "object-rename", "ref-link", "ref-locked")
		}
		addTasks(t, dir, 1)
		for _, point := range points {
			for _, action := range []string{"error", "enospc", "kill"} {
				before := gittest.Git(t, dir, "rev-parse", backlogRef)
				requireBroken(t, dir, point, action, "task", "claim", "t0")
				claim := apptest.Try[tasks.TaskClaimResult](dir, "task", "claim", "t0")
				if point == "ref-dir-sync" { // the ref had moved
					require.NotNil(t, claim.Error, action)
					require.Equal(t, ops.AlreadyClaimed, claim.Error.Code, action)
				} else {
					require.Nil(t, claim.Error, "%s=%s", point, action)
				}
				require.Equal(t, before, gittest.Git(t, dir, "rev-parse", backlogRef+"^"), "%s=%s", point, action)
				apptest.Do(t, dir, "task", "release", "t0")
			}
		}
		requireSound(t, dir)
	})
}

func TestPackingBrokenAtEachPointLosesNothing(t *testing.T) {
	t.Parallel()
	dir, listed := apptest.Repo(t), 0
	for _, point := range []string{"pack-written", "pack-joined", "pack-remove", "pack-prune"} {
		for _, action := range []string{"error", "kill"} {
			// Packs are joined only now and then.
			for tries, ok := 0, true; ok; tries++ {
				require.Less(t, tries, 20, "%s was never reached", point)
				listed++
				apptest.Do(t, dir, "task", "create", "--title", "Task")
				_, ok = breakAt(t, dir, point+"="+action, "gc")
			}
			require.Equal(t, listed, apptest.Run[tasks.TaskListResult](t, dir, "task", "list").Total)
			requireSound(t, dir)
		}
	}
}

// Each case takes a plan from its start to its merge. Every command first runs with the failpoint, and then again as a
// user would. The short run takes a sample: the worktree and merge packages test each point by themselves.
func TestAJobBrokenAtEachPointIsFinishedByRunningItAgain(t *testing.T) {
	t.Parallel()
	var cases []string
	for _, point := range []string{
		"worktree.branched", "worktree.registered", "worktree.filled", "worktree.included", "worktree.staged", "worktree.committed",
		"worktree.judged", "worktree.set-aside", "worktree.unbranched", "worktree.deleted",
		"worktree.spare-stored", "worktree.spare-taken", "worktree.spare-switched",
		"done.record", "move.recorded", "land.record",
		"merge.prepared", "merge.committed", "merge.checked", "merge.recorded", "merge.locked", "merge.moved", "merge.files-written",
		"merge.followed", "merge.moved=error,merge.undoing", "merge.cleanup", "merge.conclude",
	} {
		cases = append(cases, point+"=error", point+"=kill")
	}
	if *scale == 1 {
		random(0).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
		cases = cases[:6]
	}
	for _, failpoints := range cases {
		t.Run(failpoints, func(t *testing.T) {
			t.Parallel()
			dir, hit := apptest.Repo(t, "ada"), false
			gittest.Commit(t, dir, ".worktreeinclude", ".env\n")
			base := gittest.Commit(t, dir, ".gitignore", ".env\n")
			gittest.Write(t, dir, ".env", "secret\n")
			gittest.Write(t, dir, "README", "edited and not committed\n")
			validatedPlan(t, dir)
			broke := func(args ...string) bool {
				out, ok := breakAt(t, dir, failpoints, args...)
				hit = hit || !ok || strings.Contains(out, "injected failure")
				return !ok
			}
			run := func(args ...string) {
				if broke(args...) {
					apptest.Do(t, dir, args...)
				}
			}
			run("plan", "start", "p")
			if strings.HasPrefix(failpoints, "worktree.spare-") {
				// The merge takes a spare only if it has a check to run.
				apptest.Do(t, dir, "config", "set", "checks", "[{name: work, run: test -f work}]")
				apptest.Do(t, dir, "config", "set", "worktree.reuse", "true")
			}
			if broke("task", "claim", "a", "--worktree") {
				apptest.Do(t, dir, "task", "release", "a")
				apptest.Do(t, dir, "task", "claim", "a", "--worktree")
			}
			own := filepath.Join(dir+".worktrees", "p.tasks", "a")
			require.FileExists(t, filepath.Join(own, ".env"))
			gittest.Write(t, own, "work", "done\n")
			run("-C", own, "task", "done", "a", "--commit")
			run("task", "verify", "a")
			require.Equal(t, "1", gittest.Git(t, dir, "rev-list", "--count", base+"..lodestar/impl/p"))
			run("merge", "p")

			// A spare that fails is done without, and nothing is said of it.
			silent := strings.HasPrefix(failpoints, "worktree.spare-") && strings.HasSuffix(failpoints, "=error")
			require.True(t, hit || silent, "the point was never reached")
			require.Equal(t, base, gittest.Git(t, dir, "rev-parse", "main^"))
			require.Equal(t, " M README", gittest.Git(t, dir, "status", "--porcelain"))
			work, err := os.ReadFile(filepath.Join(dir, "work"))
			require.NoError(t, err)
			require.Equal(t, "done\n", string(work))
			requireSound(t, dir)
		})
	}
}
