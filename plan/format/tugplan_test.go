package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/plan"
	"lodestar/plan/format"
)

func items(task plan.Task) []string {
	var all []string
	for _, item := range task.Checklist {
		all = append(all, fmt.Sprint(item.Kind, " ", item.State, " ", item.Text))
	}
	return all
}

func TestTugplanFields(t *testing.T) {
	doc := read(t, sample(t, format.Tugplan))
	assert.Equal(t, "Café search", doc.Title)
	assert.Equal(t, "Let guests find a table by name.", doc.Purpose)
	assert.Equal(t, "step-1 step-2<step-1 step-2/step-2-1 step-2/step-2-2<step-2-1", graph(doc))
	assert.Equal(t, 37, doc.Tasks[1].DependsLine)
	first := doc.Tasks[0]
	assert.Equal(t, []string{
		"task completed Fold accents", "task open Build the index at start", "task deferred Rebuild on change",
		"test open Finds “café”", "checkpoint open `go test ./...`",
	}, items(first))
	assert.NotEmpty(t, first.Checklist[2].ID)
	assert.NotEmpty(t, first.Checklist[2].Reason)
	first.Checklist = nil
	assert.Equal(t, plan.Task{
		ID: "step-1", Title: "Index the names", Order: 1, Line: 8, Priority: 100, Anchored: true,
		Progress:      plan.Progress{Status: plan.Ready},
		CommitMessage: "feat(search): index names", References: "[D01] One index, (#steps)", Artifacts: "- `index.go`",
		Rollback: "Delete the index.", Description: "The index lives in memory.",
	}, first)
}

func TestTugplanHeadings(t *testing.T) {
	for heading, want := range map[string]string{
		"### Step 3 — Title":               "step-3 Title",
		"### Step 3 - Title: more":         "step-3 Title: more",
		"#### Step 7.4b: Title":            "step-7-4b Title",
		"#### Step 2.5.1: Title":           "step-2-5-1 Title",
		"#### Step 5.5.a: Title":           "step-5-5-a Title",
		"#### Step 25C.2: Title":           "step-25C-2 Title",
		"#### Step R0a: Title":             "step-R0a Title",
		"#### Step (gallery): Title":       "step-gallery Title",
		"##### Sub-step 4a: Title":         "step-4a Title",
		"#### Step 1: Title {#unrelated}":  "unrelated Title",
		"#### Step 1: Title { #a } ✅":      "a Title ✅",
		"#### Step 1: Use `{#a}`":          "step-1 Use `{#a}`",
		"#### Step 1: Title <!-- note -->": "step-1 Title",
		"#### ✅ **Step 1:** Title":         "step-1 Title",
		"#### Step 1 (optional): Title":    "step-1 Title (optional)",
		"#### Step 2: Summary":             "step-2 Summary",
		" ## step  1 :  Title ##":          "step-1 Title",
	} {
		doc := read(t, "# Plan\n\n"+heading+"\n")
		if assert.Len(t, doc.Tasks, 1, heading) {
			assert.Equal(t, want, doc.Tasks[0].ID+" "+doc.Tasks[0].Title)
			assert.Empty(t, doc.Diagnostics, heading)
		}
	}
}

func TestTugplanStructure(t *testing.T) {
	const one = "#### Step 1: A\n"
	runLinkCases(t, format.Tugplan, []linkCase{
		{"no steps", "# Plan\n## Steps\n### Step Status Ledger\n", "", "1:no_steps"},
		{"inserted step", one + "#### Step 1.5: B\n", "step-1 step-1-5", ""},
		{"parent by depth", one + "##### Step 9: B\n", "step-1 step-1/step-9", ""},
		{"duplicate", one + one, "step-1 step-1", "2:duplicate_id"},
		{"cycle", one + "**Depends on:** #step-2\n#### Step 2: B\n**Depends on:** #step-1",
			"step-1<step-2 step-2<step-1", "2:cycle"},
		{"code and comments", one + "```\n#### Step 2: B\n```\n<!--\n\n#### Step 3: C\n-->\n#### Step 4: D",
			"step-1 step-4", ""},
		{"other HTML", one + "<details>\n#### Step 2: B\n", "step-1 step-2", ""},
		{"unclosed fence", one + "```\n#### Step 2: B\n", "step-1", "2:unclosed_block"},
		{"unclosed comment", one + "<!--\n#### Step 2: B\n", "step-1", "2:unclosed_block"},
		{"summary", one + "##### Step 1.1: B\n##### Step 1 Summary\n**Depends on:** #step-1-1\n- [ ] x",
			"step-1 step-1/step-1-1", "4:stray_checkboxes"},
		{"dependency under a summary", one + "#### Substeps 1-2 Summary\n**Depends on:** #step-1", "step-1",
			"3:stray_dependency"},
		{"closing section", one + "### Deliverables\n- [ ] x\n- [ ] y", "step-1", "3:stray_checkboxes"},
		{"no separator", one + "#### Step 2 B", "step-1", "2:near_step"},
		{"number in words", one + "#### Step two: B", "step-1", "2:near_step"},
		{"misspelt", one + "#### Stpe 2: B {#step-2}", "step-1", "2:near_step"},
		{"too shallow", one + "## Step 2: B", "step-1", "2:near_step"},
		{"no space", one + "####Step 2: B", "step-1", "2:near_step"},
		{"bold for a heading", one + "\n**Step 2: B**", "step-1", "3:near_step"},
		{"another word", one + "#### Part 2: B\n**Tasks:**", "step-1", "2:near_step"},
		{"about a step", one + "### Step 1 notes", "step-1", ""},
		{"no dependency", one + "#### Step 2: B\n#### Step 3: C", "step-1 step-2 step-3", "1:no_dependencies"},
		{"on its parent", one + "##### Step 1.1: B\n**Depends on:** #step-1", "step-1 step-1/step-1-1",
			"3:dropped_link"},
		{"on its child", one + "**Depends on:** #step-1-1\n##### Step 1.1: B", "step-1 step-1/step-1-1",
			"2:dropped_link"},
	})
}

func TestTugplanDependencies(t *testing.T) {
	const steps = "#### Step 1: A\n#### Step 2: B\n**Depends on:** #step-1\n##### Step 2.1: C\n#### Step 3: D\n#### Step 4: E\n"
	for line, want := range map[string]string{
		"**Depends on:** #step-1, #STEP-2, #step-1":            "1 2",
		"**Depends on**: [#step-1](#step-1), [third](#step-3)": "1 3",
		"**Depends on:** `#step-1` and [#step-2.1].":           "1 2-1",
		"Depends on: #step-1":                                  "1",
		"- **Depends on:** #step-1\n- about #step-2":           "1",
		"**Depends on:** #step-1,\n#step-3":                    "1 3",
		"**Depends on:** #step-1\nUnlike #step-3, it is easy.": "1",
		"**Depends on:**\n- #step-1\n- #step-3":                "1 3",
		"**Depends on:** (#step-1, #step-3)":                   "1 3",
		"**Depends on:** #step-1 <!-- #step-2 -->":             "1",
		"**Depends on:** #step-1 through #step-3":              "1 2 3",
		"**Depends on:** [#step-1]–[#step-3]":                  "1 2 3",
		"**Depends on:** Steps 1-3":                            "1 2 3",
		"**Depends on:** Step 1 and step-3":                    "1 3",
		"**Depends on:** —":                                    "",
		"**Depends on:** None.":                                "",
		"**Depends on:** (none - root step)":                   "",
		"**Depends on:** — (it all exists)":                    "",
		"**Depends on:** #step-1 (for its types)":              "1",
		"**References:** #step-1":                              "",
		"**Depends on:** #step-1 (safe beside #step-3)":        "1 7:dependency_prose",
		"**Depends on:** #step-1 [unlike #step-3]":             "1 7:dependency_prose",
		"**Depends on:** none, not even #step-1":               "7:dependency_prose",
		"**Depends on:** all preceding steps":                  "7:dependency_prose",
		"**Depends on:** Step 1 of the other plan":             "7:dependency_prose",
		"**Depends on:** [x](other.md#step-1)":                 "7:dependency_prose",
		"**Depends on:** #step-1 once it is reviewed":          "1 7:dependency_prose",
		"**Depends on:** #step-3 through #step-1":              "3 1 7:dependency_prose",
		"**Depends on:** #step-9":                              "9 7:unknown_dependency",
	} {
		doc := read(t, steps+line)
		got := strings.ReplaceAll(strings.Join(doc.Tasks[4].DependsOn, " "), "step-", "") + " " + findings(doc)
		assert.Equal(t, want, strings.TrimSpace(got), line)
	}
}

func TestTugplanChecklists(t *testing.T) {
	doc := read(t, "#### Step 1: A\n"+`- [ ] unlabelled
**Tests (per component):**

**`+"`a.go`"+`**
1. [X] numbered

**b.go:**
* [ ] second file
  - a detail

**Manual verification:**
- [ ] by eye

**Checkpoint**
- [ ] no colon
- [link](x)
---
##### Tests

    - [ ] indented

**Rollback:**
- [ ] revert
`)
	require.Len(t, doc.Tasks, 1)
	assert.Equal(t, []string{
		"task open unlabelled", "test completed numbered", "test open second file", "task open by eye",
		"checkpoint open no colon", "test open indented",
	}, items(doc.Tasks[0]))
	assert.Contains(t, doc.Tasks[0].Description, "- second file\n  - a detail")
	assert.Equal(t, "- [ ] revert", doc.Tasks[0].Rollback)
	assert.Equal(t, "24:stray_checkboxes", findings(doc))
}

func TestTugplanDescription(t *testing.T) {
	const kept = "**Tasks:**\n- a plain bullet\n\n```\n**Commit:** quoted\n\n- [ ] quoted\n```\n\n**Checkpoint:** it builds"
	doc := read(t, "#### Step 1: A\n\n**Commit:** plain\n---\n**Artifacts:**\n- **Tests:** a_test.go\n\n"+kept+
		"\n\n---\n")
	assert.Equal(t, kept, doc.Tasks[0].Description)
	assert.Equal(t, "- **Tests:** a_test.go", doc.Tasks[0].Artifacts)
	assert.Equal(t, "plain", doc.Tasks[0].CommitMessage)
}

func TestTugplanCommit(t *testing.T) {
	for text, want := range map[string][2]string{
		"`fix: rename `A` to `B``":      {"fix: rename `A` to `B`"},
		"``fix: drop `A` ``":            {"fix: drop `A`"},
		"`fix: drop \\`A\\``":           {"fix: drop `A`"},
		"\n```text\nfix: a\n\nwhy\n```": {"fix: a\n\nwhy"},
		"`fix: a` — or `fix: b`":        {"fix: a", "**Commit:** — or `fix: b`"},
	} {
		task := read(t, "#### Step 1: A\n**Commit:** "+text).Tasks[0]
		assert.Equal(t, want, [2]string{task.CommitMessage, task.Description})
	}
}

func TestTugplanPurpose(t *testing.T) {
	doc := read(t, "---\nstatus: draft\n---\nSearch\n======\n\n**Status:** draft\n\nFind tables\nby name.\n\nMore.\n\n### Step 1: A")
	assert.Equal(t, "Search", doc.Title)
	assert.Equal(t, "Find tables by name.", doc.Purpose)
	assert.Equal(t, 14, doc.Tasks[0].Line)
}

func TestSequential(t *testing.T) {
	opts := format.Options{Sequential: true}
	doc := readWith(t, "### Step 1: A\n### Step 2: B\n#### Step 2.1: C\n#### Step 2.2: D\n### Step 3: E\n**Depends on:** #step-1", opts)
	assert.Equal(t, "step-1 step-2<step-1 step-2/step-2-1 step-2/step-2-2<step-2-1 step-3<step-1", graph(doc))
	assert.Empty(t, doc.Diagnostics)

	doc = readWith(t, "### Step 1: A\n**Depends on:** #step-2\n### Step 2: B\n### Step 3: C", opts)
	assert.Equal(t, "step-1<step-2 step-2 step-3<step-2", graph(doc))
	assert.Equal(t, "3:dropped_link", findings(doc))

	assert.Contains(t, read(t, repeat(3, "### Step %[1]d: A\n")).Diagnostics[0].Message, "--sequential")
}
