package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// shareStartedPlan puts a plan in shared mode, and returns its hub.
func shareStartedPlan(s startedPlan) (hub string) {
	hub = s.main + ".hub.git"
	s.git("clone", "-q", "--bare", "--single-branch", "--template=", "-c", "core.fsync=none", s.main, hub)
	s.git("remote", "add", "origin", hub)
	apptest.Do(s, s.main, "config", "set", "sync.mode", "shared")
	apptest.Do(s, s.main, "sync", "--code")
	return hub
}

// joinSharedPlan makes a second clone, in which bob works.
func joinSharedPlan(t *testing.T, hub string) startedPlan {
	dir := cloneHub(t, hub, hub, "bob")
	return startedPlan{t, dir, apptest.Run[plans.PlanStartResult](t, dir, "plan", "start", "p").Worktree}
}

func TestASharedBatchIsOnePush(t *testing.T) {
	t.Parallel()
	s := startPlanOf(t, "a", "b", "c")
	hub := shareStartedPlan(s)
	q := newLandingQueue(s, "a", "b", "c")
	for key, program := range map[string]string{"uploadpack": "upload-pack", "receivepack": "receive-pack"} {
		s.git("config", "remote.origin."+key, "echo "+program+" >> '"+q.file("visits")+"'; git "+program)
	}
	require.NoError(t, os.Remove(filepath.Join(q.dirs["c"], "c.txt")))
	gittest.Write(t, q.dirs["c"], "a.txt", "a\n")
	q.lead()
	q.follow("b", "c")
	q.open()
	q.requireLanded("a", "b")
	assert.True(t, (<-q.replies["c"]).Data.Unchanged, "a has made the same change")
	assert.Equal(t, []string{"receive-pack"}, q.words("visits"))
	assert.Equal(t, []string{"a", "b"}, s.landed())
	assert.Equal(t, s.git("rev-parse", "lodestar/impl/p"), gittest.Git(t, hub, "rev-parse", "lodestar/impl/p"))
	assert.FileExists(t, filepath.Join(s.worktree, "b.txt"))
}

func TestALandingThatLosesIsMadeAgain(t *testing.T) {
	t.Parallel()
	s := startPlanOf(t, "a", "b", "c", "theirs")
	hub := shareStartedPlan(s)
	other := joinSharedPlan(t, hub)
	theirs := other.work("theirs", "--worktree")
	gittest.Write(t, theirs, "a.txt", "theirs\n")
	q := newLandingQueue(s, "a", "b", "c")
	q.lead()
	q.follow("b", "c")
	apptest.Do(t, theirs, "task", "done", "theirs", "--commit", "--verify", "--agent", "bob")
	q.open()
	q.requireRefused("a", ops.MergeConflict)
	q.requireLanded("b", "c")
	assert.ElementsMatch(t, []string{"theirs", "b", "c"}, s.landed())
	assert.Empty(t, s.git("rev-list", "--merges", "lodestar/impl/p"))
	assert.Equal(t, s.git("rev-parse", "lodestar/impl/p"), gittest.Git(t, hub, "rev-parse", "lodestar/impl/p"))
}

func TestOnlyOneCloneSaysItLandedATask(t *testing.T) {
	t.Parallel()
	s := startPlanOf(t, "a")
	other := joinSharedPlan(t, shareStartedPlan(s))
	q := newLandingQueue(s, "a")
	apptest.Do(t, q.dirs["a"], "task", "done", "a", "--commit", "--agent", "ada")
	q.lead()
	winner := apptest.Run[tasks.TaskDoneResult](t, other.main, "task", "verify", "p/a")
	q.open()
	loser := <-q.replies["a"]
	require.Nil(t, loser.Error)
	assert.False(t, winner.Already)
	assert.True(t, loser.Data.Already)
	assert.Equal(t, winner.Landed, loser.Data.Landed)
	assert.Equal(t, []string{"a"}, s.landed())
	assert.Empty(t, s.git("branch", "--list", "lodestar/task/*"))
}

func TestASharedBatchIsFinishedAfterAKill(t *testing.T) {
	t.Parallel()
	atEveryPoint(t, "merge.locked merge.moved land.record", []string{"kill"}, func(t *testing.T, failpoints string) {
		s := startPlanOf(t, "z", "b", "a")
		hub := shareStartedPlan(s)
		breakBatch(s, failpoints)
		assert.Equal(t, s.git("rev-parse", "lodestar/impl/p"), gittest.Git(t, hub, "rev-parse", "lodestar/impl/p"))
	})
}
