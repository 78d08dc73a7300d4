package state

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

func retitle(task *plan.Task) { task.Title = "Another title" }

func TestAnEditWithPlainGitIsPickedUp(t *testing.T) {
	f := newFixture(t)
	f.create(t, "p", readyTask("a"), readyTask("b", "a"))
	f.byHand(t, taskPath("a"), func(old string) string { return strings.Replace(old, "ready", "verified", 1) })
	for _, rebuilt := range []bool{true, false} {
		require.NoError(t, f.ViewPlan("p", func(p *Plan) error {
			assert.Equal(t, rebuilt, p.index.stale)
			assert.Equal(t, plan.Ready, p.Node("b").Status())
			assert.Equal(t, 1, p.Counts().Verified)
			return nil
		}))
		require.NoError(t, f.change("b", retitle))
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	f := newFixture(t)
	f.create(t, "p", readyTask("a"))
	f.byHand(t, formatFile, func(string) string { return "2\n" })
	tip, want := gittest.Git(t, f.dir, "rev-parse", PlanPrefix+"p"), &NewerError{Ref: PlanPrefix + "p", Version: 2}
	assert.Equal(t, want, f.ViewPlan("p", func(*Plan) error { return nil }))
	assert.Equal(t, want, f.change("a", retitle))
	assert.Equal(t, tip, gittest.Git(t, f.dir, "rev-parse", PlanPrefix+"p"))
}

func TestWhatIsUnknownSurvivesAWrite(t *testing.T) {
	f := newFixture(t)
	f.create(t, "p", readyTask("a"))
	paths := []string{taskPath("a"), planFile, "later/file", shardDir(tasksDir, shardOf("a")) + "/a.notes"}
	for _, path := range paths {
		f.byHand(t, path, func(old string) string { return old + "estimate: 3\n" })
	}
	require.NoError(t, f.change("a", retitle))
	require.NoError(t, f.UpdatePlan(t.Context(), "p", func(p *Plan) error { return p.Become(plan.Paused) }))
	for _, path := range paths {
		assert.Contains(t, gittest.Git(t, f.dir, "show", PlanPrefix+"p:"+path), "estimate: 3")
	}
}

func TestADamagedTaskIsNamed(t *testing.T) {
	for name, edit := range map[string][2]string{
		"not YAML":       {"title:", "["},
		"unknown status": {"ready", "finished"},
		"not a commit":   {"progress:", "progress:\n  commit: HEAD~1"},
		"another branch": {"progress:", "progress:\n  branch: main"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.create(t, "p", readyTask("a"))
			f.byHand(t, taskPath("a"), func(old string) string { return strings.Replace(old, edit[0], edit[1], 1) })
			var damaged *DamagedError
			require.ErrorAs(t, f.change("a", retitle), &damaged)
			assert.Equal(t, taskPath("a"), damaged.Path)
		})
	}
}

func TestNoChangeMakesNoCommit(t *testing.T) {
	f := newFixture(t)
	f.create(t, "p", readyTask("a"))
	require.NoError(t, f.change("a", func(*plan.Task) {}))
	assert.Equal(t, "1", gittest.Git(t, f.dir, "rev-list", "--count", PlanPrefix+"p"))
}

func TestEventRoundTrips(t *testing.T) {
	e := Event{Op: "task.claim", ID: "x1", Summary: "claim step-2", Task: "step-2", Agent: "ada-7f3k2q"}
	assert.True(t, strings.HasPrefix(e.message(), "claim step-2 (ada)\n\n"))
	assert.Equal(t, e, ParseEvent(e.message()))
}
