//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/ops"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/runner"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/testutil/opstest"
)

// sharedProjects returns two clones in shared mode that have the plan p, and their remote.
func sharedProjects(t *testing.T, steps ...string) (one, two project, hub string) {
	t.Parallel()
	hub = newHub(t)
	one = project{t, cloneHub(t, hub, hub, "ada"), t.TempDir()}
	one.configure("sync: {mode: shared}")
	one.addPlan(steps...)
	one.do("plan", "start", "p")
	one.do("sync", "--code")
	return one, project{t, cloneHub(t, hub, hub, "bob"), one.notes}, hub
}

// countConnections makes the clone note each fetch and push, and returns a function that counts them.
func (p project) countConnections() func() (fetches, pushes int) {
	notes := p.write("connections", "")
	for _, service := range []string{"upload", "receive"} {
		p.git("config", "remote.origin."+service+"pack", fmt.Sprintf("echo %s >>'%s'; git-%[1]s-pack", service, notes))
	}
	return func() (int, int) {
		text := p.note("connections")
		return strings.Count(text, "upload"), strings.Count(text, "receive")
	}
}

// finishLongAgo has the agent ada mark a task done an hour ago, so that every clone's supervisor may land it.
func (p project) finishLongAgo(task string) {
	then := func() time.Time { return time.Now().Add(-time.Hour) }
	ada := opstest.Caller{T: p.T, Env: ops.Env{Dir: p.dir, Agent: "ada", Clock: then}}
	dir := opstest.Do(ada, &tasks.TaskClaim, tasks.TaskClaimRequest{Task: "p/" + task, Worktree: true}).Worktree
	gittest.Write(p, dir, task, task)
	done := landings.TaskDoneRequest{Commit: true}
	done.Task = "p/" + task
	opstest.Do(ada.In(dir), &landings.TaskDone, done)
}

func reportedLandings(runs ...*supervisor) (landed []string) {
	for _, run := range runs {
		for _, e := range run.all(runner.Landed, "") {
			landed = append(landed, e.TaskID)
		}
	}
	return landed
}

func TestSharedRunClaimsWithTheLandingThatUnblocks(t *testing.T) {
	one, _, hub := sharedProjects(t, "a", "b\n**Depends on:** #a", "c\n**Depends on:** #b", "d\n**Depends on:** #c")
	connections := one.countConnections()
	one.finishes(`echo $T >>all; git rev-parse HEAD >"$NOTES/$T.head"; echo Did it`, "--jobs", "1")

	assert.Equal(t, "a\nb\nc\nd", gittest.Git(t, hub, "show", one.plan().Branch+":all"))
	assert.Equal(t, one.task("c").Landed+"\n", one.note("d.head"))
	fetches, pushes := connections()
	assert.LessOrEqual(t, pushes, 1+4+1, "the first claim, each landing, and the agents' leaving")
	assert.Less(t, fetches, 4)
}

func TestSharedRunTakesAnotherTaskAfterLosingOne(t *testing.T) {
	one, two, _ := sharedProjects(t, "a", "b")
	// The other clone claims a while this one's first push, for the same task, is on its way.
	rival := fmt.Sprintf(`if mkdir '%s' 2>/dev/null; then (cd '%s' && env -u GIT_DIR lodestar task claim p/a) >&2; fi; `,
		filepath.Join(one.notes, "raced"), two.dir)
	two.do("plan", "start", "p")
	one.git("config", "remote.origin.receivepack", rival+"git-receive-pack")
	run := one.start(`echo $T >$T`, "--jobs", "1")
	run.await(runner.Landed, "b")
	assert.Empty(t, run.all(runner.Started, "a"))
	two.do("task", "release", "p/a")
	assert.Equal(t, []string{"b", "a"}, reportedLandings(run.ends(runner.Finished)))
}

func TestSharedRunsReportEachReviewedLandingOnce(t *testing.T) {
	one, two, hub := sharedProjects(t, "a", "b")
	const script = `touch "$NOTES/$T"; await a; await b; echo $T >$T`
	first, second := one.start(script, "--jobs", "1", "--review"), two.start(script, "--jobs", "1", "--review")
	for _, run := range []*supervisor{first, second} {
		run.await(runner.Waiting, run.await(runner.Started, "").TaskID)
	}
	assert.Empty(t, gittest.Git(t, hub, "diff", "--name-only", "main", one.plan().Branch))
	one.do("task", "approve", "p/a")
	one.do("task", "approve", "p/b")

	assert.ElementsMatch(t, []string{"a", "b"}, reportedLandings(first.ends(runner.Finished), second.ends(runner.Finished)))
	assert.Equal(t, "a\nb", gittest.Git(t, hub, "diff", "--name-only", "main", one.plan().Branch))
}

func TestSharedRunsMergeOnce(t *testing.T) {
	one, two, _ := sharedProjects(t, "a", "b")
	const script = `touch "$NOTES/$T"; await a; await b; echo $T >$T`
	first, second := one.start(script, "--jobs", "1", "--merge"), two.start(script, "--jobs", "1", "--merge")
	assert.ElementsMatch(t, []string{"a", "b"}, reportedLandings(first.ends(runner.Finished), second.ends(runner.Finished)))

	var merged []string
	for _, run := range []*supervisor{first, second} {
		for _, e := range run.all(runner.Merged, "") {
			merged = append(merged, run.git("diff", "--name-only", e.Commit+"^", "main"))
		}
		for _, e := range run.all(runner.Waiting, "") {
			assert.NotContains(t, e.Text, "person")
		}
	}
	assert.Equal(t, []string{"a\nb"}, merged)
}

func TestSharedRunsThatVerifyOneTaskReportItOnce(t *testing.T) {
	one, two, _ := sharedProjects(t, "a")
	// Each supervisor's check waits for the other's, so both try to land the task.
	check := fmt.Sprintf(`cd '%s'; touch check-$$; until [ $(ls check-* | wc -l) -ge 2 ]; do sleep 0.05; done`, one.notes)
	settings := fmt.Sprintf("sync: {mode: shared}\nchecks: [{name: meet, run: %q, at: [verify]}]", check)
	one.configure(settings)
	one.finishLongAgo("a")
	one.do("sync", "--code")
	two.do("sync", "--code")
	two.configure(settings) // which trusts the check there
	first, second := one.start("false"), two.start("false")

	assert.Equal(t, []string{"a"}, reportedLandings(first.ends(runner.Finished), second.ends(runner.Finished)))
	assert.Empty(t, append(first.all(runner.Waiting, "a"), second.all(runner.Waiting, "a")...))
}
