package state

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/settings"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/testutil/proptest"
	"lodestar/plan"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(proptest.Main(m))
}

// fixture is a store on a real repository, with a clock that moves only when told to.
type fixture struct {
	*Store
	dir string
	now time.Time
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{dir: gittest.Repo(t), now: time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)}
	gittest.Git(t, f.dir, "config", "core.fsync", "none")
	git, err := gitstore.Open(f.dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = git.Close() })
	f.Store = &Store{Git: git, Now: func() time.Time { return f.now }}
	require.NoError(t, f.UpdateSettings(t.Context(), Event{}, func(*settings.Settings) error { return nil }))
	return f
}

func readyTask(id string, dependsOn ...string) plan.Task {
	return plan.Task{ID: id, Title: "Task " + id, DependsOn: dependsOn, Progress: plan.Progress{Status: plan.Ready}}
}

func (f *fixture) create(t require.TestingT, id string, tasks ...plan.Task) {
	fresh := plan.Plan{ID: id, Life: plan.Life{State: plan.Implementing}}
	require.NoError(t, f.CreatePlan(context.Background(), fresh, func(p *Plan) error { return p.Replace(tasks, nil) }))
}

// change edits one task of plan "p".
func (f *fixture) change(id string, edit func(*plan.Task)) error {
	return f.UpdatePlan(context.Background(), "p", func(p *Plan) error {
		task, err := p.Task(id)
		if err != nil {
			return err
		}
		edit(task)
		_, err = p.Save(task)
		return err
	})
}

// byHand edits one file of plan "p" as a person would, with a checkout and plain git.
func (f *fixture) byHand(t *testing.T, path string, edit func(old string) string) {
	dir := filepath.Join(t.TempDir(), "state")
	gittest.Git(t, f.dir, "worktree", "add", "-q", "--detach", dir, PlanPrefix+"p")
	old, _ := os.ReadFile(filepath.Join(dir, path)) // a new file starts empty
	gittest.Git(t, f.dir, "update-ref", PlanPrefix+"p", gittest.Commit(t, dir, path, edit(string(old))))
}
