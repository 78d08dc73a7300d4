package format_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/plan/format"
)

func TestOutlineTables(t *testing.T) {
	const header = "| # | Task | Depends on | Status |\n|---|---|---|---|\n"
	const rows = header + "| 1 | A | - | Done |\n| 2 | B | 1 | |\n| 3 | C | 1 | half done |\n"
	const three, two = "task-1 task-2<task-1 task-3<task-1", "task-1 task-2<task-1"
	const summed = rows + "## Task 1: x\n## Task 2: y\n## Task 3: z"
	runLinkCases(t, format.Outline, []linkCase{
		{"rows", rows, three, ""},
		{"a summary", summed, three, ""},
		{"a summary by titles", rows + "## 1. A\n## 2. B\n## 3. C", three, ""},
		{"other work", rows + "## Phase 1: x\n## Phase 2: y", "phase-1 phase-2<phase-1", "3:left_out"},
		{"a column of groups", "| Phase | Task |\n|-|-|\n| 1 | A |\n| 1 | B |", "a b<a", ""},
		{"a description", "# P\n| Stage | Time |\n|-|-|\n| Parse | 1 ms |\n\n1. A\n2. B", two, ""},
	})
	assert.Equal(t, "verified ready ready", statuses(read(t, rows)))
	assert.Equal(t, "verified ready ready", statuses(read(t, summed)))
	task := read(t, "| Task | Owner |\n|-|-|\n| Read a \\| b | web |").Tasks[0]
	assert.Equal(t, [2]string{"Read a | b", "Owner: web"}, [2]string{task.Title, task.Description})
}

func TestOutlineLosesNoWork(t *testing.T) {
	runLinkCases(t, format.Outline, []linkCase{
		{"versions", "# Roadmap\n## 0.2\n- x\n## Future\n### v0.3\n- y", "task-0-2 v0-3<task-0-2", ""},
		{"a version in a to-do list", "# TODO\n## 2.0\n- A\n- B", "a b", ""},
		{"topics in a to-do list", "# TODO\n## Bugs\n- [ ] A\n## Features\n- [ ] B", "a b", ""},
		{"the current sprint", "# P\n## Current sprint\n- [ ] x\n## Next\n- [ ] y",
			"current-sprint next<current-sprint", ""},
		{"a second list", "# P\n## Steps\n1. A\n## Cleanup\n1. Remove it\n2. Drop it", "task-1", "5:left_out"},
		{"criteria of each phase", "# P\n## Phase 1: A\n## Exit criteria\n### Phase 1: Fast", "phase-1", ""},
	})
}

func TestDependenciesInSentences(t *testing.T) {
	for third, want := range map[string]string{
		"C (after 1)":                       "3<1",
		"C (needs steps 1 and 2)":           "3<1,2",
		"C (after 1 retry)":                 "3<2",
		"C\n   Blocked by 1":                "3<1",
		"C. Depends on 1. Depends on 2.":    "3<1,2",
		"**C. Depends on 1.** Then rest":    "3<1",
		"C.\n   It is small. Depends on 1.": "3<1",
		"C. **Depends on:**\n   1":          "3<1",
		"Parse `x, depends on 1`":           "3<2",
		"C. Depends on 1 setting":           "3<2 3:dependency_prose",
		"C, depends on no library":          "3<2 3:dependency_prose",
		"C. Depends on step 1 being live":   "3<1",
	} {
		doc := read(t, "1. A\n2. B\n3. "+third)
		got := strings.ReplaceAll(graph(doc), "task-", "") + " " + findings(doc)
		assert.Equal(t, "1 2<1 "+want, strings.TrimSpace(got), third)
	}
	doc := read(t, "## 1. A\n## 2. B\n## 3. C\nIt is small. Depends on 1.")
	assert.Equal(t, "task-1 task-2<task-1 task-3<task-1", graph(doc))
}

func TestTitlesStayWhole(t *testing.T) {
	stressed := "**Never** drop " + strings.Repeat("very ", 24) + "old rows"
	for item, want := range map[string]string{
		stressed:                      stressed,
		"Answer with\n   HTTP 429":    "Answer with HTTP 429",
		"Add it\n   This is a remark": "Add it",
		"Parse `x, depends on y`":     "Parse `x, depends on y`",
	} {
		assert.Equal(t, want, read(t, "1. "+item).Tasks[0].Title)
	}
}

func TestWhatCountsAsDone(t *testing.T) {
	for text, want := range map[string]string{
		"1. Show \"Saved\" ✓ at once\n2. Replace it with ~~that~~\n3. ~~C~~":   "ready ready verified",
		"## Task 1: A\nStatus: ✅ design, ❌ code\n## Task 2: B (merged)":        "ready verified",
		"1. A NEARLY COMPLETE\n2. B - NOT DONE\n3. C 80% DONE\n4. D 100% DONE": "ready ready ready verified",
		"## Task 1: A\nStatus: ✅ Mostly done":                                  "ready",
		"Done:\n- A\n- B\n\nNext:\n- C":                                        "verified verified ready",
		"# TODO\n## Completed tasks\n### May\n- A\n## Soon\n- B":               "verified ready",
		"### T1: A\n> **Status:** [x] done\n### T2: B\n- **Status:** todo":     "verified ready",
		"### [ ] T1: A\n**Status:** done":                                      "ready",
	} {
		assert.Equal(t, want, statuses(read(t, text)), text)
	}
}
