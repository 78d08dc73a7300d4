package format_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
	"lodestar/plan/format"
)

// expectation holds what was counted in a real file, independently of this package.
type expectation struct {
	File       string
	Format     format.Name
	Tasks      int
	Edges      int                    `json:"dependency_edges"`
	WithOrder  int                    `json:"edges_with_order"`
	Children   int                    `json:"child_tasks"`
	Items      int                    `json:"checklist_items"`
	Checked    int                    `json:"checked_items"`
	Done       int                    `json:"done_tasks"`
	Deleted    int                    `json:"deleted_records"`
	Parallel   int                    `json:"parallel_tasks"`
	FirstReady []string               `json:"first_ready"`
	OtherTags  map[string]expectation `json:"other_tags"`
}

func TestCorpus(t *testing.T) {
	dir := gittest.Corpus(t)
	data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	require.NoError(t, err)
	var all []expectation
	require.NoError(t, json.Unmarshal(data, &all))
	for _, want := range all {
		t.Run(want.File, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(dir, want.File))
			require.NoError(t, err)
			doc, err := format.Read(data, format.Options{})
			require.NoError(t, err)
			assert.Equal(t, want.Format, doc.Format)
			want.check(t, doc)
			for tag, want := range want.OtherTags {
				doc, err := format.Read(data, format.Options{Tag: tag})
				require.NoError(t, err)
				want.check(t, doc)
			}
		})
	}
}

func (want expectation) check(t *testing.T, doc *format.Document) {
	t.Helper()
	for _, d := range doc.Diagnostics {
		t.Log(d.Code, d)
		assert.Contains(t, []string{"stray_checkboxes", "no_dependencies", "dropped_link", "ignored_tag"}, d.Code)
	}
	got := expectation{Tasks: len(doc.Tasks), Deleted: len(doc.Skipped)}
	met := map[string]bool{}
	for _, task := range doc.Tasks {
		met[task.ID] = task.Progress.Status == plan.Verified || task.Progress.Status == plan.Done
	}
	for _, task := range doc.Tasks {
		got.Edges += len(task.DependsOn)
		got.Items += len(task.Checklist)
		got.Checked += len(task.Checklist) - len(task.Checklist.Unfinished())
		if task.Parent != "" {
			got.Children++
		}
		if met[task.ID] {
			got.Done++
		}
		if doc.Format == format.SpecKit && slices.Contains(task.Labels, "parallel") {
			got.Parallel++
		}
		waits := slices.ContainsFunc(task.DependsOn, func(id string) bool { return !met[id] })
		if want.FirstReady != nil && task.Parent == "" && !met[task.ID] && !waits {
			got.FirstReady = append(got.FirstReady, task.ID)
		}
	}
	if doc.Format == format.SpecKit {
		// There a task is itself the checkbox.
		want.Edges, want.Done = want.WithOrder, want.Checked
		want.WithOrder, want.Items, want.Checked = 0, 0, 0
	}
	want.File, want.Format, want.OtherTags = "", "", nil
	assert.Equal(t, want, got)
}
