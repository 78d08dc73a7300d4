package format_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"

	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
	"lodestar/plan/format"
)

var samples = map[format.Name]string{
	format.Outline: "outline.md",
	format.Ralph:   "prd.json", format.BacklogMD: "task-7.md",
	format.Tugplan: "plan.md", format.SpecKit: "tasks.md", format.SpecYAML: "spec.yaml",
	format.Beads: "issues.jsonl", format.TaskMaster: "tasks.json",
}

func sample(t testing.TB, name format.Name) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", samples[name]))
	require.NoError(t, err)
	return string(data)
}

func read(t testing.TB, text string) *format.Document {
	t.Helper()
	return readWith(t, text, format.Options{})
}

func readWith(t testing.TB, text string, opts format.Options) *format.Document {
	t.Helper()
	doc, err := format.Read([]byte(text), opts)
	require.NoError(t, err)
	return doc
}

// graph words a document's links as "parent/id<dependency,dependency".
func graph(doc *format.Document) string {
	var tasks []string
	for _, t := range doc.Tasks {
		tasks = append(tasks, strings.Trim(t.Parent+"/"+t.ID+"<"+strings.Join(t.DependsOn, ","), "/<"))
	}
	return strings.Join(tasks, " ")
}

// findings words a document's diagnostics as "line:code".
func findings(doc *format.Document) string {
	var found []string
	for _, d := range doc.Diagnostics {
		found = append(found, fmt.Sprintf("%d:%s", d.Line, d.Code))
	}
	return strings.Join(found, " ")
}

func statuses(doc *format.Document) string {
	var all []string
	for _, t := range doc.Tasks {
		all = append(all, string(t.Progress.Status))
	}
	return strings.Join(all, " ")
}

// linkCase is a file with the links and the diagnostics that it must give.
type linkCase struct{ name, text, graph, findings string }

func runLinkCases(t *testing.T, want format.Name, cases []linkCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			doc := read(t, c.text)
			assert.Equal(t, want, doc.Format)
			assert.Equal(t, c.graph, graph(doc))
			assert.Equal(t, c.findings, findings(doc))
		})
	}
}

func TestSavedForms(t *testing.T) {
	wide := func(order binary.AppendByteOrder, mark string) func(string) string {
		return func(text string) string {
			var data []byte
			for _, unit := range utf16.Encode([]rune(mark + text)) {
				data = order.AppendUint16(data, unit)
			}
			return string(data)
		}
	}
	forms := map[string]func(string) string{
		"BOM":                 func(s string) string { return "\uFEFF" + s },
		"CRLF":                strings.NewReplacer("\n", "\r\n").Replace,
		"CR":                  strings.NewReplacer("\n", "\r").Replace,
		"trailing spaces":     strings.NewReplacer("\n", " \n").Replace,
		"non-breaking spaces": strings.NewReplacer(" ", "\u00a0").Replace,
		"blank lines":         func(s string) string { return s + "\n\n \n" },
		"no final newline":    strings.TrimSpace,
		"UTF-16LE":            wide(binary.LittleEndian, "\uFEFF"),
		"UTF-16BE, no mark":   wide(binary.BigEndian, ""),
		"upper-case keys": strings.NewReplacer("tasks", "TASKS", "status", "Status", "title", "TITLE", "Depends on",
			"DEPENDS ON",
			"Tests:", "tests:", "Step ", "STEP ", "verified", "Verified", "closed", "CLOSED", "high", "High", "[P]",
			"[p]").Replace,
	}
	for _, name := range format.Names() {
		clean := read(t, sample(t, name))
		require.Equal(t, name, clean.Format)
		require.Empty(t, clean.Diagnostics)
		for form, save := range forms {
			t.Run(string(name)+"/"+form, func(t *testing.T) {
				assert.Equal(t, clean, read(t, save(sample(t, name))))
			})
		}
		assert.Equal(t, graph(clean), graph(read(t, "```\n"+sample(t, name)+"```\n")), "%s in a fence", name)
	}
}

func TestWindows1252IsReadWithAWarning(t *testing.T) {
	for _, name := range format.Names() {
		text := sample(t, name)
		encoded, err := charmap.Windows1252.NewEncoder().String(text)
		require.NoError(t, err)
		assert.Equal(t, read(t, text).Tasks, read(t, encoded).Tasks)
	}
	doc := read(t, "### Step 1: Caf\xe9\n")
	assert.Equal(t, "Café", doc.Tasks[0].Title)
	assert.Equal(t, "1:assumed_encoding", findings(doc))
}

func TestDeepJSONIsRefused(t *testing.T) {
	_, err := format.Read([]byte(`{"tasks":`+strings.Repeat("[", 1<<20)), format.Options{})
	assert.ErrorContains(t, err, "nested too deeply")
}

func TestFormatIsRecognisedByContent(t *testing.T) {
	for text, want := range map[string]format.Name{
		"":                                     format.Tugplan,
		"Some notes.\n":                        format.Tugplan,
		"[![badge](x)](y)\n":                   format.Tugplan,
		"Project: x\nTasks:\n- [ ] a":          format.Outline,
		"---\nproject:\n  a: b\n---\nx":        format.Tugplan,
		"# P\n```\ntasks:\n  a: b\n```\ntext":  format.Tugplan,
		"### Step 1: A\n- [ ] T01: a test\n":   format.Tugplan,
		"- [ ] T001 A\n### Step 1: Advice\n":   format.SpecKit,
		"# note\n---\nproject:\n  name: x\n":   format.SpecYAML,
		"---\ntasks:\n  a:\n    title: x\n---": format.SpecYAML,
		`{"tasks": {"a": {"title": "x"}}}`:     format.SpecYAML,
		`{"tasks": []}`:                        format.TaskMaster,
		`[{"id": "a", "title": "x"}]`:          format.Beads,
		`{"name": "package"}`:                  "",
		"\x89PNG\x00\x00":                      "",
	} {
		doc, err := format.Read([]byte(text), format.Options{})
		if want == "" {
			assert.ErrorAs(t, err, new(*format.SyntaxError), "%q", text)
		} else if assert.NoError(t, err, "%q", text) {
			assert.Equal(t, want, doc.Format, "%q", text)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range map[string]string{
		"a\n\x00":             "line 2: the file is binary",
		`{"name": "package"}`: "line 1: the JSON is in no known format",
		"{\"tasks\": [\n{\"id\": 1}\n {\"id\": 2}]}":    "line 3: invalid JSON",
		"{\"tasks\": [\n{\"id\": 1},\n":                 "line 2: invalid JSON: unexpected end",
		"{\"tasks\": []}\n{}":                           "line 2: invalid JSON: more follows",
		"{\"tasks\": [],\n\"tasks\": [{}]}":             `line 2: "tasks" is given twice`,
		"{\"id\":\"a\"}\n{\"id\":\"b\"\n{\"id\":\"c\"}": "line 2: invalid JSON: the record is not closed",
		"{\"id\":\"a\"}\n<<<<<<< HEAD\n":                "line 2: invalid JSON: the file holds an unresolved merge conflict",
		"{\"id\":\"a\"}\n\n{\"title\":\"b\"}":           "line 3: the task has no id",
		"tasks:\n  a:\n    title: x\n   b: 1\n":         "line 4: invalid YAML",
		"tasks:\n  a: just text\n":                      "line 2: a task must have keys and values",
		"tasks:\n  a:\n    status: {b: c}\n":            `line 3: "status" needs a plain value`,
	} {
		_, err := format.Read([]byte(text), format.Options{})
		var syntax *format.SyntaxError
		if assert.ErrorAs(t, err, &syntax, "%q", text) {
			assert.ErrorContains(t, err, want)
		}
	}
}

func repeat(n int, pattern string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, pattern, i+1, i)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	gittest.SkipIfShort(t)
	group := func(name string) string { return "## Phase\n" + repeat(1500, "- [ ] T"+name+"%[1]d [P] x\n") }
	for name, data := range map[string][]byte{
		"file":    bytes.Repeat([]byte("a"), plan.MaxFileBytes+1),
		"steps":   []byte(repeat(plan.MaxTasks+1, "### Step %[1]d: x\n")),
		"records": []byte(repeat(plan.MaxTasks+1, "{\"id\":\"a%[1]d\"}\n")),
		"id":      []byte("### Step 1: x {#" + strings.Repeat("a", plan.MaxIDBytes+1) + "}"),
		"links":   []byte(group("10000") + group("20000")),
		"aliases": []byte("a0: &a0 xxxx\n" + repeat(40, "a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]\n") + "tasks: {}\n"),
	} {
		_, err := format.Read(data, format.Options{})
		assert.ErrorIs(t, err, plan.ErrTooLarge, name)
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range format.Names() {
		f.Add([]byte(sample(f, name)), uint8(0))
	}
	f.Add([]byte("### Step 1: A\n**Depends on:** Steps 1-2, #a through [b](#b) (c)\n<!--\n-->\n> - [ ] a\n~~~\n"),
		uint8(1))
	f.Fuzz(func(t *testing.T, data []byte, choice uint8) {
		names := append([]format.Name{""}, format.Names()...)
		doc, err := format.Read(data,
			format.Options{Format: names[int(choice/2)%len(names)], Sequential: choice%2 == 1})
		if err != nil {
			if !strings.Contains(err.Error(), plan.ErrTooLarge.Error()) {
				var syntax *format.SyntaxError
				require.ErrorAs(t, err, &syntax)
				require.Positive(t, syntax.Line)
			}
			return
		}
		for i, task := range doc.Tasks {
			require.NoError(t, plan.CheckID(task.ID))
			require.NotEmpty(t, task.Title)
			require.Equal(t, i+1, task.Order)
			require.Positive(t, task.Line)
		}
		for _, d := range doc.Diagnostics {
			require.Positive(t, d.Line, d)
		}
	})
}

func BenchmarkRead10000Steps(b *testing.B) {
	data := []byte("#### Step 0: Start\n\n" + repeat(9999,
		"#### Step %[1]d: Do it {#step-%[1]d}\n\n**Depends on:** #step-%[2]d\n\n"+
			"**Commit:** `feat: do it`\n\n**Tasks:**\n- [ ] Write it\n- [ ] Wire it\n\n**Tests:**\n- [ ] Test it\n\n**Checkpoint:**\n- [ ] Green\n\n"))
	b.ReportAllocs()
	for b.Loop() {
		_, err := format.Read(data, format.Options{})
		require.NoError(b, err)
	}
}
