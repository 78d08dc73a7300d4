package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

type landingReply = ops.Reply[tasks.TaskDoneResult]

// landingQueue is a plan whose tasks have been worked on, and whose landings stop in a hook until its gate is opened.
type landingQueue struct {
	startedPlan
	dirs    map[string]string
	replies map[string]chan landingReply
}

func newLandingQueue(s startedPlan, ids ...string) *landingQueue {
	q := &landingQueue{startedPlan: s, dirs: map[string]string{}, replies: map[string]chan landingReply{}}
	for _, id := range ids {
		q.dirs[id] = s.work(id, "--worktree")
	}
	hook(s.T, filepath.Join(s.main, ".git"), "commit-msg", `grep -q Lodestar-Branch "$1" || exit 0
touch '`+q.file("at-gate")+`'
until [ -e '`+q.file("gate")+`' ] || [ ! -d '`+s.main+`' ]; do sleep 0.02; done`)
	return q
}

func (q *landingQueue) file(name string) string { return q.main + "." + name }

func (q *landingQueue) words(name string) []string {
	text, _ := os.ReadFile(q.file(name))
	return strings.Fields(string(text))
}

func (q *landingQueue) await(pattern string, count int) {
	require.Eventually(q, func() bool {
		found, _ := filepath.Glob(pattern)
		return len(found) == count
	}, time.Minute, 5*time.Millisecond, pattern)
}

func (q *landingQueue) awaitRequests(count int) {
	q.await(filepath.Join(q.main, ".git/lodestar/landings/p/*.request"), count)
}

func doneAndVerify(id string) []string {
	return []string{"task", "done", "p/" + id, "--commit", "--verify", "--agent", "ada"}
}

func (q *landingQueue) start(id string) {
	reply := make(chan landingReply, 1)
	q.replies[id] = reply
	go func() { reply <- apptest.Try[tasks.TaskDoneResult](q.dirs[id], doneAndVerify(id)...) }()
}

// lead starts the landing of a, which holds the lock.
func (q *landingQueue) lead() {
	q.start("a")
	q.await(q.file("at-gate"), 1)
}

// follow starts landings that wait, in this order.
func (q *landingQueue) follow(ids ...string) {
	for i, id := range ids {
		q.start(id)
		q.awaitRequests(i + 1)
	}
}

func (q *landingQueue) open() { require.NoError(q, os.WriteFile(q.file("gate"), nil, 0o644)) }

func (q *landingQueue) requireLanded(ids ...string) {
	for _, id := range ids {
		reply := <-q.replies[id]
		require.Nil(q, reply.Error, id)
		assert.Equal(q, plan.Verified, reply.Data.Status, id)
		assert.False(q, reply.Data.Already, id)
		assert.Equal(q, "Write "+id, q.git("log", "-1", "--format=%s", reply.Data.Landed))
	}
}

func (q *landingQueue) requireRefused(id string, code ops.Code) ops.Error {
	reply := <-q.replies[id]
	require.NotNil(q, reply.Error, id)
	require.Equal(q, code, reply.Error.Code, reply.Error.Message)
	return *reply.Error
}

// landed lists the tasks that have a commit on the plan's branch, oldest first.
func (s startedPlan) landed() []string {
	const format = "--format=%(trailers:key=Lodestar-Task,valueonly)"
	return strings.Fields(strings.ReplaceAll(s.git("log", "--reverse", format, "main..lodestar/impl/p"), "p/", ""))
}

func TestABatchIsJudgedOnce(t *testing.T) {
	t.Parallel()
	q := newLandingQueue(startPlanOf(t, "a", "b", "c"), "a", "b", "c")
	apptest.Do(t, q.main, "config", "set", "checks", `[
		{name: tree, at: [verify], run: 'git rev-parse HEAD >> `+q.file("trees")+`'},
		{name: each, at: [verify], run: 'echo $LODESTAR_TASK >> `+q.file("each")+`'}]`)
	apptest.Do(t, q.main, "config", "set", "checks_for",
		`{p/b: [{name: own, at: [verify], run: 'ls *.txt >> `+q.file("own")+`'}]}`)
	q.lead()
	q.follow("b", "c")
	q.open()
	q.requireLanded("a", "b", "c")
	assert.Equal(t, []string{"a", "b", "c"}, q.landed())
	assert.Equal(t, []string{q.git("rev-parse", "lodestar/impl/p")}, q.words("trees"))
	assert.ElementsMatch(t, []string{"a", "b", "c"}, q.words("each"))
	assert.Equal(t, []string{"a.txt", "b.txt"}, q.words("own"))
	assert.Empty(t, gittest.Git(t, q.worktree, "status", "--porcelain"))
	q.assertTidy(q.worktree)
	q.await(filepath.Join(q.main, ".git/lodestar/landings/p/*"), 0)
}

func TestABatchLandsWithoutItsCulprit(t *testing.T) {
	t.Parallel()
	ids := []string{"a", "b", "c", "d", "e"}
	q := newLandingQueue(startPlanOf(t, ids...), ids...)
	apptest.Do(t, q.main, "config", "set", "checks", `[{name: apart, at: [verify],
		run: 'echo run >> `+q.file("runs")+`; ! ls a.txt c.txt'}]`)
	q.lead()
	q.follow(ids[1:]...)
	q.open()
	q.requireLanded("a", "b", "d", "e")
	refusal := q.requireRefused("c", ops.CheckFailed)
	assert.Contains(t, refusal.Details.Results[0].Output, "c.txt")
	assert.ElementsMatch(t, []string{"a", "b", "d", "e"}, q.landed())
	assert.Len(t, q.words("runs"), 4, "the top, two halvings, and the rest")
	assert.Contains(t, refusal.Message, "c, merged with what its target has gained, failed")
	assert.Contains(t, q.git("log", "--format=%s", "refs/lodestar/plans/p"), "judge c at verify: failed")
}

func TestEachLandingOfABatchIsRefusedByItself(t *testing.T) {
	t.Parallel()
	ids := []string{"a", "conflict", "released", "unsigned", "e"}
	q := newLandingQueue(startPlanOf(t, ids...), ids...)
	gittest.Write(t, q.dirs["conflict"], "a.txt", "other\n")
	apptest.Do(t, q.main, "config", "set", "checks_for", `{p/unsigned: [{name: look, sign_off: true}]}`)
	// The lease ends after the task was stacked.
	apptest.Do(t, q.main, "config", "set", "checks", `[{name: slow, at: [verify],
		run: 'lodestar -C `+q.main+` task release p/released --agent ada || true'}]`)
	q.lead()
	q.follow(ids[1:]...)
	q.open()
	q.requireLanded("a", "e")
	q.requireRefused("conflict", ops.MergeConflict)
	q.requireRefused("released", ops.NotHolder)
	q.requireRefused("unsigned", ops.CheckFailed)
	assert.Equal(t, []string{"a", "e"}, q.landed())
}

func TestALandingWhoseCommandHasEndedIsNotMade(t *testing.T) {
	t.Parallel()
	q := newLandingQueue(startPlanOf(t, "a", "b"), "a", "b")
	q.lead()
	waiting := apptest.Command(q.dirs["b"], doneAndVerify("b")...)
	require.NoError(t, waiting.Start())
	q.awaitRequests(1)
	require.NoError(t, waiting.Process.Kill())
	require.Error(t, waiting.Wait())
	q.open()
	q.requireLanded("a")
	assert.Equal(t, []string{"a"}, q.landed())
	q.awaitRequests(0)
}

// breakBatch has the holder of the lock fail with a batch of z, b and a, each of which changes a line of one file.
func breakBatch(s startedPlan, failpoints string) {
	const lines = "z\n-\n-\nb\n-\n-\na\n"
	gittest.Commit(s, s.worktree, "lines", lines)
	q := newLandingQueue(s, "z", "b", "a")
	for id, dir := range q.dirs {
		gittest.Write(s, dir, "lines", strings.Replace(lines, id, strings.ToUpper(id), 1))
		apptest.Do(s, dir, "task", "done", "p/"+id, "--commit", "--agent", "ada")
	}
	leader := apptest.Breaking(failpoints, s.main, "task", "verify", "p/z")
	require.NoError(s, leader.Start())
	q.await(q.file("at-gate"), 1)
	q.follow("b", "a")
	q.open()
	require.Error(s, leader.Wait())
	for _, id := range []string{"b", "a"} {
		require.Nil(s, (<-q.replies[id]).Error, id)
	}
	apptest.Do(s, s.main, "task", "verify", "p/z")
	assert.ElementsMatch(s, []string{"z", "b", "a"}, s.landed())
	assert.Equal(s, strings.ToUpper(lines), s.git("show", "lodestar/impl/p:lines")+"\n")
	assert.Empty(s, gittest.Git(s, s.worktree, "status", "--porcelain"))
	assert.Len(s, strings.Fields(s.git("for-each-ref", "--format=%(refname)", "refs/lodestar-keep/p/tasks")), 3)
	s.assertTidy(s.worktree)
}

func TestABatchIsFinishedAfterAnyFailure(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, failpoints string) { breakBatch(startPlanOf(t, "z", "b", "a"), failpoints) }
	atEveryPoint(t, "move.recorded merge.moved merge.files-written land.record", []string{"kill"}, test)
	atEveryPoint(t, "merge.moved", []string{"error"}, test)
}

func TestALeaseIsRenewedWhileItsLandingWaits(t *testing.T) {
	t.Parallel()
	q := newLandingQueue(startPlanOf(t, "a", "b"), "a")
	q.dirs["b"] = q.work("b", "--worktree", "--ttl", "1s")
	q.lead()
	q.follow("b")
	renewals := func() int { return strings.Count(q.git("log", "--format=%s", "refs/lodestar/plans/p"), "renew b") }
	before := renewals()
	require.Eventually(t, func() bool { return renewals() > before }, time.Minute, 50*time.Millisecond)
	q.open()
	q.requireLanded("a", "b")
}

// awaitQueue waits until status shows these tasks, each as "id stage".
func (q *landingQueue) awaitQueue(want ...string) {
	require.EventuallyWithT(q, func(t *assert.CollectT) {
		var shown []string
		for _, task := range apptest.Try[report.StatusResult](q.main, "status").Data.Landings {
			shown = append(shown, task.TaskID+" "+string(task.Stage))
		}
		assert.Equal(t, want, shown)
	}, time.Minute, 20*time.Millisecond)
}

func TestStatusShowsTheQueue(t *testing.T) {
	t.Parallel()
	q := newLandingQueue(startPlanOf(t, "a", "b", "c"), "a", "b", "c")
	apptest.Do(t, q.dirs["c"], "task", "done", "p/c", "--commit", "--agent", "ada")
	q.lead()
	q.follow("b")
	killed := apptest.Command(q.main, "task", "verify", "p/c")
	require.NoError(t, killed.Start())
	q.awaitQueue("a landing", "b waiting", "c waiting")
	assert.Empty(t, apptest.Try[report.StatusResult](q.main, "status").Data.Needs, "nobody has to verify c")
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	q.awaitQueue("a landing", "b waiting")
	q.open()
	q.requireLanded("a", "b")
	q.awaitQueue()
}

func TestABatchWaitsForATaskThatIsAboutToArrive(t *testing.T) {
	t.Parallel()
	q := newLandingQueue(startPlanOf(t, "a", "b"), "a", "b")
	q.open()
	// Task b passes at done only once a has the lock and has made its commit.
	apptest.Do(t, q.main, "config", "set", "checks", `[
		{name: slow, at: [done], run: 'sleep 4; until [ -e a.txt -o -e `+q.file("at-gate")+` ]; do sleep 0.02; done'},
		{name: tree, at: [verify], run: 'git rev-parse HEAD >> `+q.file("trees")+`'}]`)
	q.start("b")
	q.awaitQueue("b checking")
	q.start("a")
	q.requireLanded("a", "b")
	assert.Equal(t, []string{q.git("rev-parse", "lodestar/impl/p")}, q.words("trees"))
}

func TestABatchLandsWithoutATaskWhoseFileIsInTheWay(t *testing.T) {
	t.Parallel()
	q := newLandingQueue(startPlanOf(t, "a", "b", "c"), "a", "b", "c")
	gittest.Write(t, q.worktree, "b.txt", "not committed\n")
	q.lead()
	q.follow("b", "c")
	q.open()
	q.requireLanded("a", "c")
	assert.Equal(t, []string{"b.txt"}, q.requireRefused("b", ops.DirtyWorktree).Details.Files)
}
