package torture

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// fingerprint describes everything below dir, times of change included, apart from what skip names.
func fingerprint(t *testing.T, dir, skip string) map[string]string {
	t.Helper()
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == skip {
			return filepath.SkipDir
		}
		info, err := entry.Info()
		if err == nil {
			found[path] = fmt.Sprint(info.Size(), info.Mode(), info.ModTime())
		}
		return err
	}))
	return found
}

func TestOnlyMergeChangesMainAndEachChangeIsOneCommit(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	gittest.Write(t, dir, "staged", "staged\n")
	gittest.Git(t, dir, "add", "staged")
	gittest.Write(t, dir, "README", "unstaged\n")
	gittest.Write(t, dir, "untracked", "untracked\n")
	look := func() []any {
		index, err := os.ReadFile(filepath.Join(dir, ".git", "index"))
		require.NoError(t, err)
		return []any{gittest.Git(t, dir, "rev-parse", "main", "--symbolic-full-name", "HEAD"), index, fingerprint(t, dir, ".git")}
	}
	before, commits := look(), 0
	worktree := filepath.Join(dir+".worktrees", "p")
	for _, step := range []struct {
		command string
		commits int
	}{
		{"init", 1}, {"init", 0}, {"agent join --name ada", 1}, {"plan create --id p --title Plan", 1},
		{"task create --plan p --id a --title Task", 1}, {"plan validate p", 1}, {"plan start p", 1},
		{"task claim --next", 1}, {"task release a", 1}, {"task claim a", 1}, {"task renew a --ttl 1h", 1},
		{"task done a --commit --verify --agent ada", 1}, {"merge p --dry-run", 0}, {"doctor --fix", 0}, {"gc", 0},
	} {
		from := dir
		if strings.Contains(step.command, "--commit") {
			from = worktree
			gittest.Write(t, worktree, "work", "done\n")
		}
		apptest.Do(t, from, strings.Fields(step.command)...)
		require.Equal(t, before, look(), step.command)
		commits += step.commits
		require.Equal(t, strconv.Itoa(commits), gittest.Git(t, dir, "rev-list", "--count", "--glob=refs/lodestar/*"), step.command)
	}
	apptest.Do(t, dir, "merge", "p")
	require.FileExists(t, filepath.Join(dir, "work"))
	require.Equal(t, " M README\nA  staged\n?? untracked", gittest.Git(t, dir, "status", "--porcelain"))
}

func TestReadsWriteNothingAndTakeNoLock(t *testing.T) {
	eachBackend(t, func(t *testing.T, dir string, _ bool) {
		validatedPlan(t, dir)
		apptest.Do(t, dir, "plan", "start", "p")
		apptest.Do(t, dir, "task", "claim", "a")
		git, err := gitstore.Open(dir)
		require.NoError(t, err)
		defer func() { _ = git.Close() }()
		// Without the local files, a reader that made a cache or a lock file would show.
		require.NoError(t, os.RemoveAll(git.LocalDir()))
		unlock, err := git.Lock(t.Context(), "refs/lodestar/plans/p")
		require.NoError(t, err)
		defer unlock()
		before := fingerprint(t, filepath.Dir(dir), "")
		for _, read := range []string{"", "status", "plan list", "plan show p", "task list", "task next", "task show a", "doctor"} {
			apptest.Do(t, dir, strings.Fields(read)...)
			require.Equal(t, before, fingerprint(t, filepath.Dir(dir), ""), read)
		}
	})
}

func TestUncommittedAndUnmergedWorkSurvives(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t, "ada", "bob")
	validatedPlan(t, dir)
	shared := apptest.Run[plans.PlanStartResult](t, dir, "plan", "start", "p").Worktree
	first := apptest.Run[tasks.TaskClaimResult](t, dir, "task", "claim", "a", "--worktree", "--agent", "ada").Worktree
	apptest.Do(t, dir, "task", "release", "a", "--force", "--agent", "bob")
	second := apptest.Run[tasks.TaskClaimResult](t, dir, "task", "claim", "a", "--worktree", "--agent", "bob").Worktree

	// The replaced holder goes on working, unaware.
	unmerged := gittest.Commit(t, first, "late", "committed\n")
	gittest.Write(t, first, "draft", "not committed\n")
	gittest.Write(t, second, "work", "done\n")
	apptest.Do(t, second, "task", "done", "a", "--commit", "--verify", "--agent", "bob")
	gittest.Write(t, shared, "notes", "untracked\n")
	for _, command := range []string{"merge p", "doctor --fix", "gc"} {
		apptest.Do(t, dir, strings.Fields(command)...)
	}
	gittest.Git(t, dir, "gc", "-q", "--prune=now")

	require.Equal(t, unmerged, gittest.Git(t, dir, "rev-parse", "lodestar/task/p/a"))
	require.Equal(t, "?? draft", gittest.Git(t, first, "status", "--porcelain"))
	require.Equal(t, "?? notes", gittest.Git(t, shared, "status", "--porcelain"))
}

func TestPlainGitKeepsWorking(t *testing.T) {
	eachBackend(t, func(t *testing.T, dir string, _ bool) {
		addTasks(t, dir, 2)
		apptest.Do(t, dir, "gc")
		apptest.Do(t, dir, "task", "claim", "t0")
		gittest.Commit(t, dir, "later", "text\n")
		for _, command := range []string{"log --all -p", "repack -adq", "prune", "gc -q --aggressive --prune=now", "commit-graph write --reachable"} {
			gittest.Git(t, dir, strings.Fields(command)...)
		}
		require.Empty(t, gittest.Git(t, dir, "status", "--porcelain"))
		require.Equal(t, "claim t0 (ada)", gittest.Git(t, dir, "log", "-1", "--format=%s", backlogRef))
		requireSound(t, dir)

		// A copy made by git alone, under its strictest checks, has all the state.
		mirror := dir + ".git"
		gittest.Git(t, dir, "-c", "transfer.fsckObjects=true", "clone", "-q", "--mirror", "--no-local", dir, mirror)
		require.Equal(t, "ada", apptest.Run[tasks.TaskShowResult](t, mirror, "task", "show", "t0").Holder)
	})
}
