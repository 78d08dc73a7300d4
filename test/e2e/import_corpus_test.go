package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/report"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
	"lodestar/plan/format"
)

// importCounts holds what was counted in a real file, independently of this program.
type importCounts struct {
	File       string
	Format     format.Name
	Tasks      int
	Edges      int                     `json:"dependency_edges"`
	WithOrder  int                     `json:"edges_with_order"`
	Children   int                     `json:"child_tasks"`
	Items      int                     `json:"checklist_items"`
	Checked    int                     `json:"checked_items"`
	Done       int                     `json:"done_tasks"`
	Deleted    int                     `json:"deleted_records"`
	FirstReady []string                `json:"first_ready"`
	OtherTags  map[string]importCounts `json:"other_tags"`
}

func TestRealFilesImportAndExport(t *testing.T) {
	t.Parallel()
	corpus := gittest.Corpus(t)
	data, err := os.ReadFile(filepath.Join(corpus, "expected.json"))
	require.NoError(t, err)
	var all []importCounts
	require.NoError(t, json.Unmarshal(data, &all))
	for _, want := range all {
		t.Run(filepath.Base(want.File), func(t *testing.T) {
			t.Parallel()
			dir, file := apptest.Repo(t), filepath.Join(corpus, want.File)
			gittest.Git(t, dir, "config", "core.fsync", "none")
			imported := apptest.Run[plans.Revision](t, dir, "import", file)
			assert.Equal(t, want.Format, imported.Format)
			assert.Len(t, imported.Skipped, want.Deleted)
			original := want.check(t, dir, plan.BacklogID)
			apptest.Do(t, dir, "plan", "add", file, "--id", "added")
			want.check(t, dir, "added")

			refs := gittest.Git(t, dir, "for-each-ref")
			apptest.Do(t, dir, "import", file)
			apptest.Do(t, dir, "plan", "add", file, "--id", "added")
			assert.Equal(t, refs, gittest.Git(t, dir, "for-each-ref"), "the same file again changes nothing")

			spec := apptest.Run[report.ExportSpecResult](t, dir, "export", "spec").Spec
			other := apptest.Repo(t)
			gittest.Git(t, other, "config", "core.fsync", "none")
			gittest.Write(t, other, "exported", spec)
			apptest.Do(t, other, "import", "exported")
			assert.Equal(t, original, want.check(t, other, plan.BacklogID))
			assert.Equal(t, spec, apptest.Run[report.ExportSpecResult](t, other, "export", "spec").Spec)

			for tag, want := range want.OtherTags {
				want.check(t, dir, apptest.Run[plans.Revision](t, dir, "plan", "add", file, "--tag", tag).PlanID)
			}
		})
	}
}

func (want importCounts) check(t *testing.T, dir, planID string) []report.TaskSnapshot {
	t.Helper()
	tasks := apptest.Run[report.Snapshot](t, dir, "export", "snapshot", "--plan", planID).Plans[0].Tasks
	got := importCounts{Tasks: len(tasks)}
	for _, task := range tasks {
		got.Edges += len(task.DependsOn)
		if task.Parent != "" {
			got.Children++
		} else if task.Status == plan.Ready && want.FirstReady != nil {
			got.FirstReady = append(got.FirstReady, task.ID)
		}
		for _, item := range task.Checklist {
			got.Items++
			if item.State == plan.Completed {
				got.Checked++
			}
		}
	}
	// A parent that the file leaves open closes with its children, and only the export tells its own status.
	own, err := format.Read([]byte(apptest.Run[report.ExportSpecResult](t, dir, "export", "spec", "--plan", planID).Spec), format.Options{})
	require.NoError(t, err)
	for _, task := range own.Tasks {
		if task.Progress.Status == plan.Done || task.Progress.Status == plan.Verified {
			got.Done++
		}
	}
	if want.Format == format.SpecKit {
		// There a task is itself the checkbox.
		want.Edges, want.Done, want.Items, want.Checked = want.WithOrder, want.Checked, 0, 0
	}
	want.File, want.Format, want.WithOrder, want.Deleted, want.OtherTags = "", "", 0, 0, nil
	assert.Equal(t, want, got, planID)
	return tasks
}
