package review_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/review"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/testutil/opstest"
	"lodestar/internal/workspace"
)

// diffRepo is a started plan p with three independent tasks, and an agent who works on them.
type diffRepo struct {
	opstest.Caller
	planDir string
}

func newDiffRepo(t *testing.T) diffRepo {
	t.Parallel()
	person := opstest.New(t, "ada")
	gittest.Commit(t, person.Dir, "list", numbered(nil))
	return diffRepo{person, person.StartPlan("p", "# Plan\n### Step 1: One\n### Step 2: Two\n### Step 3: Three\n")}
}

// numbered returns twenty lines, some of which are replaced.
func numbered(replaced map[int]string) string {
	var text strings.Builder
	for i := 1; i <= 20; i++ {
		line, ok := replaced[i]
		if !ok {
			line = fmt.Sprint("line ", i)
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

func (r diffRepo) claim(task string, ownWorktree bool) string {
	r.Advance(time.Second)
	return opstest.Do(r.As("ada"), &tasks.TaskClaim, tasks.TaskClaimRequest{Task: task, Worktree: ownWorktree}).Worktree
}

func (r diffRepo) done(task, dir string, commit bool) {
	var req landings.TaskDoneRequest
	req.Task, req.Commit = task, commit
	opstest.Do(r.As("ada").In(dir), &landings.TaskDone, req)
}

func (r diffRepo) verify(task string) {
	var req landings.TaskVerifyRequest
	req.Task = task
	opstest.Do(r.Caller, &landings.TaskVerify, req)
}

func (r diffRepo) reject(task string) {
	opstest.Do(r.Caller, &tasks.TaskReject, tasks.TaskRejectRequest{TaskRequest: ops.TaskRequest{Task: task}, Reason: "no"})
}

// land does a whole task that writes one file.
func (r diffRepo) land(task, file, content string) {
	dir := r.claim(task, true)
	gittest.Write(r.T, dir, file, content)
	r.done(task, dir, true)
	r.verify(task)
}

func (r diffRepo) merge(name string) {
	var req merges.MergeRequest
	req.Plan = name
	opstest.Do(r.Caller, &landings.Merge, req)
}

func (r diffRepo) diff(of string) review.DiffResult {
	r.T.Helper()
	return opstest.Do(r.Caller, &review.Diff, review.DiffRequest{Of: of})
}

func (r diffRepo) sinceReview() review.DiffResult {
	r.T.Helper()
	return opstest.Do(r.Caller, &review.Diff, review.DiffRequest{Of: "step-1", SinceReview: true})
}

// changedLines joins the lines that a patch adds and removes.
func changedLines(res review.DiffResult) string {
	var lines []string
	for line := range strings.Lines(res.Patch) {
		isHeader := strings.HasPrefix(line, "+++") || strings.HasPrefix(line, "---")
		if !isHeader && (line[0] == '+' || line[0] == '-') {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return strings.Join(lines, " ")
}

func TestDiffOfATaskIsTheSameAtEveryStage(t *testing.T) {
	r := newDiffRepo(t)
	assert.Empty(t, r.diff("step-1").Files)
	dir := r.claim("step-1", true)
	gittest.Commit(t, dir, "a", "committed\n")
	gittest.Write(t, dir, "b", "staged\n")
	gittest.Git(t, dir, "add", "b")
	gittest.Write(t, dir, "c", "untracked\n")
	gittest.Write(t, dir, "list", numbered(map[int]string{1: "unstaged"}))
	const want = "+committed +staged +untracked -line 1 +unstaged"

	index := filepath.Join(gittest.Git(t, dir, "rev-parse", "--absolute-git-dir"), "index")
	before, err := os.ReadFile(index)
	require.NoError(t, err)
	refs := gittest.Git(t, dir, "for-each-ref")
	objects := gittest.Git(t, dir, "count-objects")
	gittest.Write(t, filepath.Dir(index), "index.lock", "")
	assert.Equal(t, want, changedLines(r.diff("step-1")))
	assert.True(t, r.diff("step-1").Uncommitted)
	assert.Equal(t, objects, gittest.Git(t, dir, "count-objects"))
	require.NoError(t, os.Remove(index+".lock"))
	after, err := os.ReadFile(index)
	require.NoError(t, err)
	assert.Equal(t, before, after)
	assert.Equal(t, refs, gittest.Git(t, dir, "for-each-ref"))

	r.land("step-2", "other", "other\n")
	gittest.Commit(t, r.Dir, "upstream", "upstream\n")
	gittest.Git(t, dir, "commit", "-qam", "More")
	gittest.Git(t, dir, "merge", "--no-commit", "lodestar/impl/p")
	assert.Equal(t, want, changedLines(r.diff("step-1")), "during a merge")
	gittest.Git(t, dir, "commit", "--no-edit")
	gittest.Git(t, dir, "merge", "--no-edit", "main")
	assert.Equal(t, want, changedLines(r.diff("step-1")), "after merging the plan and the target")
	r.done("step-1", dir, true)
	assert.Equal(t, want, changedLines(r.diff("step-1")), "done")
	assert.False(t, r.diff("step-1").Uncommitted)
	assert.Equal(t, "+other", changedLines(r.diff("p")))
	r.verify("step-1")
	assert.Equal(t, want, changedLines(r.diff("step-1")), "landed")
	assert.Equal(t, want+" +other", changedLines(r.diff("p")))

	r.done("step-3", r.claim("step-3", true), false)
	r.verify("step-3")
	r.merge("p")
	gittest.Git(t, r.Dir, "gc", "-q", "--prune=now")
	assert.Equal(t, want, changedLines(r.diff("p/step-1")), "merged")
	assert.Equal(t, want+" +other", changedLines(r.diff("p")))
	assert.Empty(t, r.diff("step-3").Files)
}

func TestDiffInThePlansWorktreeLeavesOtherTasksOut(t *testing.T) {
	r := newDiffRepo(t)
	dir := r.planDir
	r.claim("step-1", false)
	gittest.Commit(t, dir, "list", numbered(map[int]string{1: "one"}))
	gittest.Commit(t, dir, "a", "first\n")
	r.done("step-1", dir, false)
	r.claim("step-2", false)
	assert.Empty(t, r.diff("step-2").Files)
	gittest.Commit(t, dir, "list", numbered(map[int]string{1: "one", 10: "two"}))
	r.done("step-2", dir, false)
	r.reject("step-1")
	const first = "+first -line 1 +one"
	assert.Equal(t, first, changedLines(r.diff("step-1")), "rejected")

	r.claim("step-1", false)
	r.land("step-3", "other", "other\n")
	gittest.Write(t, dir, "a", "second\n")
	const second = "+second -line 1 +one"
	assert.Equal(t, second, changedLines(r.diff("step-1")), "being reworked")
	assert.Equal(t, "-first +second", changedLines(r.sinceReview()))
	r.done("step-1", dir, true)
	assert.Equal(t, "-first +second", changedLines(r.sinceReview()))
	r.verify("step-1")
	r.verify("step-2")
	r.merge("p")
	assert.Equal(t, second, changedLines(r.diff("step-1")), "merged")
	assert.Equal(t, "-line 10 +two", changedLines(r.diff("step-2")))
}

func TestDiffLeavesOutTheEditsThatAnotherTaskLeftBehind(t *testing.T) {
	r := newDiffRepo(t)
	r.claim("step-1", false)
	gittest.Write(t, r.planDir, "left", "left\n")
	r.done("step-1", r.planDir, false)
	assert.Equal(t, "+left", changedLines(r.diff("step-1")))
	r.claim("step-2", false)
	gittest.Write(t, r.planDir, "own", "own\n")
	assert.Equal(t, "+own", changedLines(r.diff("step-2")))
	assert.Equal(t, "+left +own", changedLines(r.diff("p")))
}

func TestDiffSinceReviewFollowsARebase(t *testing.T) {
	r := newDiffRepo(t)
	dir := r.claim("step-1", true)
	gittest.Write(t, dir, "list", numbered(map[int]string{1: "one"}))
	r.done("step-1", dir, true)
	never := opstest.Try(r.Caller, &review.Diff, review.DiffRequest{Of: "step-1", SinceReview: true})
	assert.Equal(t, "-line 1 +one", changedLines(*never.Data))
	assert.Len(t, never.Warnings, 1)
	r.reject("step-1")
	assert.Empty(t, r.sinceReview().Files)

	r.land("step-2", "list", numbered(map[int]string{10: "two"}))
	r.claim("step-1", true)
	gittest.Git(t, dir, "rebase", "lodestar/impl/p")
	gittest.Write(t, dir, "list", numbered(map[int]string{1: "one", 10: "two", 20: "more"}))
	r.done("step-1", dir, true)
	assert.Equal(t, "-line 20 +more", changedLines(r.sinceReview()))
	assert.Equal(t, "-line 1 +one -line 20 +more", changedLines(r.diff("step-1")))

	// Where the other work conflicts with what was reviewed, the task's whole change to the file is shown.
	r.reject("step-1")
	r.land("step-3", "list", numbered(map[int]string{1: "three", 10: "two"}))
	r.claim("step-1", true)
	gittest.Git(t, dir, "merge", "--no-edit", "-X", "ours", "lodestar/impl/p")
	r.done("step-1", dir, false)
	r.verify("step-1")
	conflicted := opstest.Try(r.Caller, &review.Diff, review.DiffRequest{Of: "step-1", SinceReview: true})
	assert.Equal(t, "-three +one -line 20 +more", changedLines(*conflicted.Data))
	assert.Len(t, conflicted.Warnings, 1)
}

func TestDiffOfAReopenedTaskHasBothLandings(t *testing.T) {
	r := newDiffRepo(t)
	r.land("step-1", "a", "first\n")
	r.land("step-2", "other", "other\n")
	opstest.Do(r.Caller, &tasks.TaskReopen, tasks.TaskReasonRequest{TaskRequest: ops.TaskRequest{Task: "step-1"}})
	assert.Equal(t, "+first", changedLines(r.diff("step-1")))
	r.land("step-1", "b", "second\n")
	assert.Equal(t, "+first +second", changedLines(r.diff("step-1")))
}

func TestDiffOfAParentJoinsItsChildren(t *testing.T) {
	r := newDiffRepo(t)
	var children []string
	for _, title := range []string{"A", "B", "C"} {
		req := tasks.TaskCreateRequest{Title: title}
		req.Plan, req.Parent = "p", new("step-1")
		children = append(children, opstest.Do(r.Caller, &tasks.TaskCreate, req).ID)
	}
	gittest.Write(t, r.claim(children[0], true), "c", "unfinished\n")
	r.land(children[2], "a", "first\n")
	r.land("step-2", "other", "other\n")
	r.land(children[1], "a", "second\n")
	assert.Equal(t, "+second +unfinished", changedLines(r.diff("step-1")))
}

func TestDiffOfBacklogTasks(t *testing.T) {
	r := newDiffRepo(t)
	own := "backlog/" + opstest.Do(r.Caller, &tasks.TaskCreate, tasks.TaskCreateRequest{Title: "Own"}).ID
	here := "backlog/" + opstest.Do(r.Caller, &tasks.TaskCreate, tasks.TaskCreateRequest{Title: "Here"}).ID
	dir := r.claim(own, true)
	gittest.Write(t, dir, "a", "own\n")
	r.done(own, dir, true)

	r.claim(here, false)
	gittest.Git(t, r.Dir, "switch", "-qc", "feature")
	gittest.Commit(t, r.Dir, "b", "committed\n")
	gittest.Write(t, r.Dir, "c", "edited\n")
	assert.Equal(t, "+committed +edited", changedLines(r.diff(here)))
	r.done(here, r.Dir, true)
	r.reject(here)
	assert.Equal(t, "+committed +edited", changedLines(r.diff(here)), "rejected")
	r.claim(here, false)
	r.done(here, r.Dir, false)
	gittest.Git(t, r.Dir, "switch", "-q", "main")
	r.merge(own)
	assert.Equal(t, "+committed +edited", changedLines(r.diff(here)))
	assert.Equal(t, "+own", changedLines(r.diff(own)))
	opstest.Refused(r.Caller, ops.InvalidInput, &review.Diff, review.DiffRequest{Of: "backlog"})
}

func TestDiffSaysWhatACloneLacks(t *testing.T) {
	r := newDiffRepo(t)
	r.land("step-1", "a", "first\n")
	r.claim("step-2", true)
	clone := r.In(filepath.Join(t.TempDir(), "clone"))
	gittest.Git(t, r.Dir, "clone", "-q", "--no-local", "--single-branch", r.Dir, clone.Dir)
	opstest.Do(clone, &admin.Init, struct{}{})
	for _, of := range []string{"p", "step-1", "step-2"} {
		refusal := opstest.Refused(clone, ops.CodeMissing, &review.Diff, review.DiffRequest{Of: of})
		assert.Contains(t, refusal.Hints[0].Cmd, "sync --code")
	}
}

func TestDiffListsFilesAndBoundsThePatch(t *testing.T) {
	r := newDiffRepo(t)
	dir := r.claim("step-1", true)
	gittest.Git(t, dir, "mv", "list", "moved list")
	gittest.Write(t, dir, "docs/:é*", strings.Repeat("long\n", 100_000))
	gittest.Write(t, dir, "image", "\x00\x01")
	plain := r.diff("step-1")
	assert.Equal(t, []workspace.ChangedFile{
		{Path: "docs/:é*", Status: workspace.FileAdded, Added: 100_000},
		{Path: "image", Status: workspace.FileAdded, Binary: true},
		{Path: "moved list", OldPath: "list", Status: workspace.FileRenamed},
	}, plain.Files)
	assert.True(t, plain.Truncated)
	assert.InDelta(t, review.DefaultPatchBytes-3, len(plain.Patch), 3)
	assert.True(t, strings.HasSuffix(plain.Patch, "\n+long\n"))

	for _, setting := range []string{"diff.noprefix=true", "color.ui=always", "diff.renames=false", "core.abbrev=5"} {
		key, value, _ := strings.Cut(setting, "=")
		gittest.Git(t, dir, "config", key, value)
	}
	assert.Equal(t, plain, r.diff("step-1"))

	one := opstest.Do(r.Caller, &review.Diff, review.DiffRequest{Of: "step-1", Paths: []string{"./docs/"}, Stat: true})
	assert.Equal(t, plain.Files[:1], one.Files)
	assert.Empty(t, one.Patch)
	opstest.Refused(r.Caller, ops.InvalidInput, &review.Diff, review.DiffRequest{Of: "p", Paths: []string{"../x"}})
	opstest.Refused(r.Caller, ops.InvalidInput, &review.Diff, review.DiffRequest{Of: "p", SinceReview: true})
	opstest.Refused(r.Caller, ops.NotFound, &review.Diff, review.DiffRequest{Of: "nothing"})
}
