package format_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
	"lodestar/plan/format"
)

func TestRalphFields(t *testing.T) {
	doc := read(t, sample(t, format.Ralph))
	assert.Equal(t, "Café search", doc.Title)
	assert.Equal(t, "Guests find a table by name.", doc.Purpose)
	assert.Equal(t, "US-001 US-002<US-001", graph(doc))
	assert.Equal(t, "verified ready", statuses(doc))
	assert.Equal(t, "As a guest, I want a list.\n\nReuse the card.", doc.Tasks[1].Description)
	assert.Equal(t, []string{"Lists ten at most", "Typecheck passes"}, doc.Tasks[1].Acceptance)
}

func TestRalphVariations(t *testing.T) {
	stories := func(fields ...string) string {
		for i := range fields {
			fields[i] = fmt.Sprintf(`{"id":%d,"title":"x",%s}`, i+1, fields[i])
		}
		return `{"user_stories":[` + strings.Join(fields, ",") + "]}"
	}
	runLinkCases(t, format.Ralph, []linkCase{
		{"stated dependencies replace the order", stories("", "", `"dependsOn":[1]`), "1 2 3<1", ""},
		{"one passes early", stories("", `"passes":true`, ""), "1 2<1 3<2,1", ""},
		{"unknown dependency", stories(`"dependsOn":[9]`), "1<9", "1:unknown_dependency"},
		{"odd flag", stories(`"passes":"maybe"`), "1", "1:unknown_value"},
		{"named tasks", `{"tasks":[{"id":"a","title":"x","passes":false}]}`, "a", ""},
	})
	doc := read(t, `[{"description":"One","steps":["a"],"complete":true},{"description":"Two","steps":["b"]}]`)
	assert.Equal(t, "story-1 story-2<story-1", graph(doc))
	assert.Equal(t, "verified ready", statuses(doc))
	assert.Equal(t, "Two", doc.Tasks[1].Title)
}

func TestBacklogMDFields(t *testing.T) {
	doc := read(t, sample(t, format.BacklogMD))
	require.Equal(t, "TASK-7", graph(doc))
	task := doc.Tasks[0]
	assert.Equal(t, 50, task.Priority)
	assert.Equal(t, []string{"search"}, task.Labels)
	assert.Equal(t, "Keep it in memory.\n\n## Implementation Plan\n\n### Phase 1: Read the list\n\n"+
		"~~~\n- [ ] not a box\n~~~", task.Description)
	require.Len(t, task.Checklist, 2)
	assert.Equal(t, plan.Completed, task.Checklist[0].State)
	assert.Equal(t, "Folds accents and letter case", task.Checklist[1].Text)

	doc = read(t, "---\nid: auth\ntitle: Auth\nstatus: draft\ndependencies: []\n---\n### Step 1: One\n")
	assert.Equal(t, format.Tugplan, doc.Format, "a plan with such front matter keeps its steps")
}

func TestBacklogMDFolder(t *testing.T) {
	task := func(fields string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("---\r\ntitle: x\r\n" + fields + "\n---\n<!-- lodestar file: t-9.md -->\n")}
	}
	folder := fstest.MapFS{
		"completed/a.md":             task("id: task-1\nstatus: Done"),
		"tasks/b.md":                 task("id: TASK-10\ndependencies: [task-02, task-1, task-99]"),
		"tasks/c.md":                 task("id: task-2"),
		"tasks/d.md":                 task("id: task-2.1\nstatus: Won't Do"),
		"tasks/task-3 - Add-this.md": {Data: []byte("Do it.\n\n- [x] Done\n")},
		"tasks/readme.md":            {Data: []byte("# Our tasks\n")},
		"docs/doc-1 - Guide.md":      task("id: doc-1"),
	}
	data, err := format.JoinFolder(folder)
	require.NoError(t, err)
	doc := read(t, string(data))
	assert.Equal(t, "task-1 task-2 task-2/task-2.1 task-3 TASK-10<task-2,task-1", graph(doc))
	assert.Equal(t, "verified ready cancelled verified ready", statuses(doc))
	assert.Equal(t, "Add this", doc.Tasks[3].Title)
	assert.Equal(t, "1:not_work 4:dropped_link", findings(doc))

	folder["tasks/c.md"] = task("id: a: b")
	data, err = format.JoinFolder(folder)
	require.NoError(t, err)
	_, err = format.Read(data, format.Options{})
	require.ErrorContains(t, err, "line 3: in tasks/c.md: invalid YAML")

	_, err = format.JoinFolder(fstest.MapFS{"a.txt": {}})
	require.ErrorContains(t, err, "no Markdown file")
}

// recordCounts is what the corpus's index says of a file or a folder.
type recordCounts struct {
	Tasks, Checkboxes, Checked int
	Done                       int    `json:"tasks_done"`
	Criteria                   int    `json:"acceptance_criteria"`
	First                      string `json:"first_title"`
	Last                       string `json:"last_title"`
}

func countRecords(tasks []plan.Task) recordCounts {
	got := recordCounts{Tasks: len(tasks), First: tasks[0].Title, Last: tasks[len(tasks)-1].Title}
	for _, task := range tasks {
		got.Criteria += len(task.Acceptance)
		got.Checkboxes += len(task.Checklist)
		if task.Progress.Status == plan.Verified {
			got.Done++
		}
		for _, item := range task.Checklist {
			if item.State == plan.Completed {
				got.Checked++
			}
		}
	}
	return got
}

func TestRalphAndBacklogMDCorpus(t *testing.T) {
	dir := filepath.Join(gittest.Corpus(t), "wild")
	index, err := os.ReadFile(filepath.Join(dir, "index.jsonl"))
	require.NoError(t, err)
	for entry := range bytes.Lines(index) {
		var want struct {
			recordCounts
			File         string
			Shape        format.Name
			Dependencies int
		}
		require.NoError(t, json.Unmarshal(entry, &want))
		if want.Shape != format.Ralph && want.Shape != format.BacklogMD {
			continue
		}
		t.Run(want.File, func(t *testing.T) {
			name := filepath.Join(dir, want.File)
			data, err := os.ReadFile(name)
			if err != nil {
				data, err = format.JoinFolder(os.DirFS(name))
			}
			require.NoError(t, err)
			doc := read(t, string(data))
			assert.Equal(t, want.Shape, doc.Format)
			assert.Empty(t, plan.Errors(doc.Diagnostics))
			require.NotEmpty(t, doc.Tasks)
			assert.Equal(t, want.recordCounts, countRecords(doc.Tasks))
			if want.Dependencies > 0 {
				links := 0
				for _, task := range doc.Tasks {
					links += len(task.DependsOn)
				}
				assert.Equal(t, want.Dependencies, links)
			}
		})
	}
}

func TestBeadsOtherRecordsAreSkipped(t *testing.T) {
	doc := read(t, `{"_schema":"beads-jsonl/1"}
{"_type":"memory","key":"k","value":"v"}
{"_type":"issue","id":"a","title":"x"}
{"_type":"comment","id":"c1"}`)
	assert.Equal(t, "a", graph(doc))
	assert.Empty(t, doc.Tasks[0].Labels)
	assert.Equal(t, "1:not_work", findings(doc))
}

func TestBeadsHoldsWhatItWouldNotOffer(t *testing.T) {
	var text string
	for i, fields := range []string{
		`"defer_until":"2999-01-01T00:00:00Z"`, `"defer_until":"2001-01-01T00:00:00Z"`, `"pinned":true`,
		`"is_template":true`, `"is_template":true,"status":"closed"`, `"pinned":false`,
	} {
		text += fmt.Sprintf(`{"id":"a%d","title":"x",%s}`+"\n", i, fields)
	}
	doc := read(t, text+bead("b", "parent-child a0")+bead("c", "conditional-blocks a1")+bead("d", "caused-by a1"))
	assert.Equal(t, "todo ready todo todo verified ready todo todo ready", statuses(doc))
	assert.Equal(t, []string{"a1"}, doc.Tasks[7].DependsOn)
	assert.Equal(t, "to be done only if a1 fails", doc.Tasks[7].Progress.Reason)
	assert.Empty(t, doc.Diagnostics)
}

func TestControlCharactersAreDropped(t *testing.T) {
	const odd = `"\u001b[32mOne\u001b[0m\u0000\u009b\r\ntwo\u0007"`
	for _, text := range []string{
		`{"tasks":[{"id":1,"title":ODD}]}`, `{"id":"a","title":ODD,"labels":[ODD]}`,
		`{"project":ODD,"userStories":[{"title":ODD,"category":ODD}]}`,
		"project: ODD\ntasks:\n  a: {title: ODD, locks: [ODD], checklist: [ODD], commit_message: ODD, reason: ODD}",
		"---\nid: task-1\ntitle: ODD\nstatus: To Do\ndependencies: []\n---\n", "### Step 1: One\a two\n",
	} {
		doc := read(t, strings.ReplaceAll(text, "ODD", odd))
		assert.Equal(t, "One two", doc.Tasks[0].Title, text)
		assert.NotRegexp(t, `[\x00\x07\x1b\x9b\r]`, fmt.Sprint(doc), text)
	}
}

func TestTooManyValuesAreRefused(t *testing.T) {
	const many = 1_000_000
	for name, text := range map[string]string{
		"YAML list":    "tasks:\n  a:\n    labels: [" + strings.Repeat("a,", many) + "]",
		"YAML keys":    "tasks:\n  a: {" + strings.Repeat("a,", many/3) + "}",
		"YAML aliases": "l: &l [" + strings.Repeat("a,", 1000) + "]\ntasks:\n" + repeat(1000, "  t%[1]d: {labels: *l}\n"),
		"JSON":         `/* " */ {"tasks":[{"id":"\"","labels":[` + strings.Repeat("1,", many) + "]}]}",
		"checklist":    "### Step 1: x\n" + strings.Repeat("- [ ] a\n", 100_001),
		"dependencies": `{"id":"a","dependencies":["` + repeat(plan.MaxTasks+1, "t%[1]d,") + `"]}`,
		"empty lines":  "```\n" + strings.Repeat("\n", 2*many),
		"Markdown":     strings.Repeat("- - - - a\n", many/5),
	} {
		_, err := format.Read([]byte(text), format.Options{})
		assert.ErrorIs(t, err, plan.ErrTooLarge, name)
	}
	doc := read(t, `{"id":"a","title":"x","description":"`+strings.Repeat("{,:", many)+`"}`)
	assert.Len(t, doc.Tasks, 1, "what a JSON string holds does not count")
}
