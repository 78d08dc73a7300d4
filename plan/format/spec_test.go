package format_test

import (
	"flag"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lodestar/plan"
	"lodestar/plan/format"
)

func TestSpecFields(t *testing.T) {
	doc := read(t, sample(t, format.SpecYAML))
	assert.Equal(t, "Café search", doc.Title)
	assert.Equal(t, []string{"A-3"}, doc.Skipped)
	assert.Equal(t, plan.Task{
		ID: "A-1", Title: "Index the names", Description: "Keep it in memory.", Acceptance: []string{"Finds a table"},
		Labels: []string{"search"}, Locks: []string{"index/**"}, Priority: 1,
		Progress: plan.Progress{Status: plan.Verified},
		Order:    1, Line: 5, DependsLine: 5, Anchored: true,
	}, doc.Tasks[0])
	assert.Equal(t, []string{"launch"}, doc.Tasks[1].Labels)
}

func TestSpecVariations(t *testing.T) {
	const two = "tasks:\n  1: {title: x}\n  b: {title: x}\n"
	runLinkCases(t, format.SpecYAML, []linkCase{
		{"emptied", "project:\n  name: x\n", "", "1:no_steps"},
		{"single value", two + "  c: {title: x, Depends-On: 1}", "1 b c<1", ""},
		{"commas", two + "  c:\n    title: x\n    depends_on: 1, B", "1 b c<1,b", ""},
		{"nulls", two + "  c: {title: x, depends_on: [~], labels: null, priority: , status: }", "1 b c", ""},
		{"list", "tasks:\n- id: a\n  title: x\n", "a", ""},
		{"merge key", "tasks:\n  a: {title: x}\n  b: &b {title: x, depends_on: [a]}\n  c: {<<: *b, title: y}",
			"a b<a c<a", ""},
		{"duplicate id", two + "  b: {title: y}", "1 b b", "4:duplicate_id"},
		{"misspelt key", two + "  c: {title: x, depends: b}", "1 b c", "4:unknown_key"},
		{"bad values", two + "  c: {title: x, priority: soon, status: odd}", "1 b c",
			"4:unknown_value 4:unknown_value"},
		{"on a deleted task", two + "  c: {status: deleted}\n  d: {title: x, depends_on: c}", "1 b d",
			"5:dropped_link"},
		{"on an absent task", two + "  c:\n    title: x\n    depends_on: [z]", "1 b c<z", "6:unknown_dependency"},
	})
}

func TestSpecBlocked(t *testing.T) {
	doc := read(t, `tasks:
  a: {title: x, status: blocked}
  b: {title: x, status: blocked, depends_on: [a]}
  c: {title: x, status: blocked, depends_on: [a], reason: legal}
`)
	assert.Equal(t, "blocked ready blocked", statuses(doc))
	assert.NotEmpty(t, doc.Tasks[0].Progress.Reason)
}

// singleLine leaves out the control characters, which reading drops from short fields.
func singleLine(text *rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.Map(text, func(s string) string { return strings.Join(strings.FieldsFunc(s, unicode.IsControl), "") })
}

func drawTasks(t *rapid.T) []plan.Task {
	awkward := rapid.SampledFrom([]string{"", " a ", "\tfoo\nbar\n", "a:\u00a0b", "null", "- x", "\r\n", "\uFEFF",
		"```", "\n### Step 1: x\n"})
	text := rapid.OneOf(rapid.String(), awkward)
	filled := singleLine(text).Filter(func(s string) bool { return strings.TrimSpace(s) != "" })
	list := func(of *rapid.Generator[string]) []string {
		return append([]string(nil), rapid.SliceOfNDistinct(of, 0, 3, rapid.ID).Draw(t, "list")...)
	}
	word := rapid.StringMatching(`[a-z*{]([a-z,: #]*[a-z}])?`)
	id := rapid.OneOf(rapid.StringMatching(`[A-Z0-9][a-z0-9.-]{0,4}`),
		rapid.SampledFrom([]string{"null", "true", "1.10", "007"}))
	ids := rapid.SliceOfNDistinct(id.Filter(func(id string) bool { return plan.CheckID(id) == nil }), 0, 6,
		strings.ToLower).Draw(t, "ids")
	stored := []plan.Status{plan.Todo, plan.Ready, plan.Blocked, plan.Done, plan.Verified, plan.Cancelled}
	var tasks []plan.Task
	for i, id := range ids {
		task := plan.Task{
			ID: id, Order: i + 1, Title: filled.Draw(t, "title"), Priority: rapid.Int().Draw(t, "priority"),
			Anchored: true, SourceID: singleLine(text).Draw(t, "source"),
			CommitMessage: filled.Draw(t, "subject") + "\n\n\tbody",
			Labels:        list(word), Locks: list(word), Acceptance: list(filled),
			Progress: plan.Progress{Status: rapid.SampledFrom(stored).Draw(t, "status"),
				Reason: filled.Draw(t, "reason")},
		}
		for _, field := range []*string{&task.Description, &task.References, &task.Artifacts, &task.Rollback} {
			*field = text.Draw(t, "field")
		}
		// The first task is the only parent, so no dependency on the later ones can deadlock.
		if i > 0 && rapid.Bool().Draw(t, "child") {
			task.Parent = ids[0]
		}
		if i > 1 {
			task.DependsOn = list(rapid.SampledFrom(ids[1:i]))
		}
		for _, text := range list(filled) {
			task.Checklist = append(task.Checklist, plan.Item{
				Text: text, Reason: filled.Draw(t, "reason"),
				State: rapid.SampledFrom(plan.ItemStates()).Draw(t, "state"),
				Kind: rapid.SampledFrom([]plan.Kind{plan.KindTask, plan.KindTest, plan.KindCheckpoint}).Draw(t,
					"kind"),
			})
		}
		task.Checklist.Identify()
		tasks = append(tasks, task)
	}
	return tasks
}

func TestWriteSpecRoundTrip(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		project, tasks := singleLine(rapid.String()).Draw(t, "project"), drawTasks(t)
		data, err := format.WriteSpec(project, "main", tasks)
		require.NoError(t, err)
		doc, err := format.Read(data, format.Options{})
		require.NoError(t, err)
		for i := range doc.Tasks {
			doc.Tasks[i].Line, doc.Tasks[i].DependsLine = 0, 0
		}
		require.Equal(t, project, doc.Title)
		require.Equal(t, tasks, doc.Tasks)
		require.Equal(t, plan.Errors(doc.Diagnostics), doc.Diagnostics, "no warnings")
	})
}

func TestWriteSpecRefusesBadIDs(t *testing.T) {
	_, err := format.WriteSpec("p", "main", []plan.Task{{ID: "a"}, {ID: "A"}})
	require.ErrorContains(t, err, "two tasks")
	_, err = format.WriteSpec("p", "main", []plan.Task{{ID: "a b"}})
	require.Error(t, err)
}
