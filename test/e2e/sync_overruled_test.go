package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// rivals is two clones in local mode that have started the plan p. Where both solve a task, the first to finish wins.
type rivals struct {
	*testing.T
	hub, ada, bob string
}

func newRivals(t *testing.T) *rivals {
	t.Helper()
	t.Parallel()
	r := &rivals{T: t, hub: newHub(t)}
	r.ada = cloneHub(t, r.hub, r.hub, "ada")
	file := filepath.Join(t.TempDir(), "p.md")
	require.NoError(t, os.WriteFile(file, []byte("# P\n\n### Step 1: One {#one}\n\n### Step 2: Two {#two}\n"), 0o666))
	apptest.StartPlan(t, r.ada, "p", file)
	r.sync(r.ada)
	r.bob = cloneHub(t, r.hub, r.hub, "bob")
	apptest.Do(t, r.bob, "plan", "start", "p")
	return r
}

func (r *rivals) sync(dirs ...string) {
	r.Helper()
	for _, dir := range dirs {
		apptest.Do(r, dir, "sync", "--code")
	}
}

// claim returns where to work on a task: in a worktree of its own, or in the plan's.
func (r *rivals) claim(dir, task string, ownBranch bool) string {
	r.Helper()
	if ownBranch {
		return apptest.Run[tasks.TaskClaimResult](r, dir, "task", "claim", "p/"+task, "--worktree").Worktree
	}
	apptest.Do(r, dir, "task", "claim", "p/"+task)
	return r.planWorktree(dir)
}

func (r *rivals) planWorktree(dir string) string {
	return apptest.Run[plans.PlanStartResult](r, dir, "plan", "start", "p").Worktree
}

// write makes files, each given as NAME=CONTENT.
func (r *rivals) write(worktree string, files ...string) {
	r.Helper()
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		require.NoError(r, os.WriteFile(filepath.Join(worktree, name), []byte(content+"\n"), 0o666))
	}
}

func (r *rivals) commit(worktree string, files ...string) {
	r.Helper()
	r.write(worktree, files...)
	gittest.Git(r, worktree, "add", "-A")
	gittest.Git(r, worktree, "commit", "-q", "-m", "Work")
}

func (r *rivals) solve(dir, task string, ownBranch bool, files ...string) {
	r.Helper()
	worktree := r.claim(dir, task, ownBranch)
	r.write(worktree, files...)
	apptest.Do(r, worktree, "task", "done", "p/"+task, "--commit", "--verify", "--agent", filepath.Base(dir))
}

// merge merges the plan, and checks that main gains these files and no others.
func (r *rivals) merge(dir string, files ...string) {
	r.Helper()
	apptest.Do(r, dir, "merge", "p")
	assert.ElementsMatch(r, files, filesGained(r.T, dir, "origin/main", "main"))
}

// filesGained lists the files that differ between two commits, as NAME=CONTENT.
func filesGained(t *testing.T, dir, from, to string) []string {
	t.Helper()
	var files []string
	for name := range strings.FieldsSeq(gittest.Git(t, dir, "diff", "--no-renames", "--name-only", from, to)) {
		files = append(files, name+"="+gittest.Git(t, dir, "show", to+":"+name))
	}
	return files
}

// hint returns the first command that a refusal offers.
func (r *rivals) hint(code ops.Code, dir string, args ...string) *exec.Cmd {
	r.Helper()
	reply := apptest.Try[struct{}](dir, args...)
	require.False(r, reply.OK)
	require.Equal(r, code, reply.Error.Code, reply.Error.Message)
	require.NotEmpty(r, reply.Next, reply.Error.Message)
	cmd := exec.Command("sh", "-c", reply.Next[0].Cmd)
	cmd.Dir = dir
	return cmd
}

func TestOnlyOneSolutionReachesMain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ ownBranch, loserFirst bool }{
		"landed":                           {ownBranch: true},
		"landed, loser syncs first":        {ownBranch: true, loserFirst: true},
		"in one worktree":                  {},
		"in one worktree, the loser first": {loserFirst: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRivals(t)
			r.solve(r.ada, "one", c.ownBranch, "ada=1", "both=ada", "same=1")
			r.solve(r.bob, "one", c.ownBranch, "bob=1", "both=bob", "same=1")
			r.solve(r.bob, "two", c.ownBranch, "two=2")
			if c.loserFirst {
				r.sync(r.bob)
			}
			r.sync(r.ada, r.bob, r.ada)
			assert.NotEmpty(t, gittest.Git(t, r.hub, "log", "--full-history", "lodestar/impl/p", "--", "bob"))
			r.merge(r.bob, "ada=1", "both=ada", "same=1", "two=2")
		})
	}
}

func TestWorkBuiltOnAnOverruledSolutionStopsTheMerge(t *testing.T) {
	r := newRivals(t)
	r.solve(r.ada, "one", true, "ada=1")
	r.solve(r.bob, "one", true, "bob=1", "more=1")
	r.solve(r.bob, "two", true, "bob=2")
	r.sync(r.ada, r.bob, r.ada)
	require.Error(t, r.hint(ops.NotAdmitted, r.ada, "merge", "p").Run(), "the revert conflicts")
	worktree := r.planWorktree(r.ada)
	gittest.Git(t, worktree, "add", "bob")
	gittest.Git(t, worktree, "commit", "-q", "--no-edit")
	r.merge(r.ada, "ada=1", "bob=2")
}

func TestASolutionThatWinsAfterAllComesBack(t *testing.T) {
	r := newRivals(t)
	for _, dir := range []string{r.ada, r.bob} {
		worktree := r.claim(dir, "one", false)
		r.write(worktree, filepath.Base(dir)+"=1", "both="+filepath.Base(dir))
		apptest.Do(t, worktree, "task", "done", "p/one", "--commit", "--agent", filepath.Base(dir))
	}
	r.sync(r.bob, r.ada)
	apptest.Do(t, r.bob, "task", "verify", "p/one")
	r.sync(r.bob, r.ada)
	r.solve(r.ada, "two", true, "two=2")
	r.merge(r.ada, "bob=1", "both=bob", "two=2")
}

func TestEveryAttemptOfTheLoserGoesAndTheWinnersStay(t *testing.T) {
	r := newRivals(t)
	for _, dir := range []string{r.ada, r.bob} {
		r.solve(dir, "one", true, filepath.Base(dir)+"=1")
		apptest.Do(t, dir, "task", "reopen", "p/one")
		r.solve(dir, "one", true, filepath.Base(dir)+"=2", filepath.Base(dir)+"-more=1")
	}
	r.solve(r.ada, "two", true, "two=2")
	r.sync(r.ada, r.bob)
	r.merge(r.bob, "ada=2", "ada-more=1", "two=2")
}

func TestOneSolutionLandedTwiceStays(t *testing.T) {
	r := newRivals(t)
	worktree := r.claim(r.ada, "one", true)
	r.write(worktree, "ada=1")
	apptest.Do(t, worktree, "task", "done", "p/one", "--commit")
	r.sync(r.ada, r.bob)
	r.solve(r.bob, "two", true, "two=2")
	apptest.Do(t, r.ada, "task", "verify", "p/one")
	apptest.Do(t, r.bob, "task", "verify", "p/one")
	r.sync(r.bob, r.ada)
	r.merge(r.ada, "ada=1", "two=2")
}

func TestCommitsOfAnUnfinishedLoserAreTakenOut(t *testing.T) {
	r := newRivals(t)
	r.solve(r.ada, "one", true, "ada=1")
	r.solve(r.ada, "two", true, "two=2")
	worktree := r.claim(r.bob, "one", false)
	r.commit(worktree, "bob=1")
	r.commit(worktree, "bob=2")
	r.sync(r.bob, r.ada, r.bob, r.ada)
	r.merge(r.ada, "ada=1", "two=2")
}

func TestALosersBranchThatWasPushedFirstIsNotTaken(t *testing.T) {
	r := newRivals(t)
	worktree := r.claim(r.ada, "one", true)
	r.commit(r.claim(r.bob, "one", true), "bob=1")
	r.sync(r.bob, r.ada, r.bob)
	require.NoFileExists(t, filepath.Join(worktree, "bob"))

	r.write(worktree, "ada=1")
	apptest.Do(t, worktree, "task", "done", "p/one", "--commit")
	require.NoError(t, r.hint(ops.MergeConflict, r.ada, "sync", "--code").Run())
	r.sync(r.ada, r.bob)
	apptest.Do(t, r.bob, "task", "verify", "p/one")
	r.solve(r.bob, "two", true, "two=2")
	r.merge(r.bob, "ada=1", "two=2")
	for _, dir := range []string{r.ada, r.bob} {
		assert.NotEmpty(t, gittest.Git(t, dir, "log", "--branches=lodestar-overruled", "--", "bob"))
	}
}
