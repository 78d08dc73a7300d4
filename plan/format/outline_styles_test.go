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
		{"a word in the rows", "| ID | Title |\n|-|-|\n| Task 1 | A |\n| Task 2 | B |", two, ""},
		{"a column of groups", "| Phase | Task |\n|-|-|\n| 1 | A |\n| 1 | B |", "a b<a", ""},
		{"a description", "# P\n| Stage | Time |\n|-|-|\n| Parse | 1 ms |\n\n1. A\n2. B", two, ""},
	})
	assert.Equal(t, "verified ready ready", statuses(read(t, rows)))
	assert.Equal(t, "verified ready ready", statuses(read(t, summed)))
	task := read(t, "| Task | Owner |\n|-|-|\n| Read a \\| b | web |").Tasks[0]
	assert.Equal(t, [2]string{"Read a | b", "Owner: web"}, [2]string{task.Title, task.Description})
}

func TestTablesOfOtherThings(t *testing.T) {
	const list, headings, two = "# P\n1. A\n2. B\n## More\n", "## Task 1: A\n## Task 2: B\n## More\n", "task-1 task-2<task-1"
	runLinkCases(t, format.Outline, []linkCase{
		{"a title with a number", "| # | Task |\n|-|-|\n| 1 | OAuth2 |\n| 2 | React 18 |", two, ""},
		{"commands", list + "| Task | Command |\n|-|-|\n| Build | make |", two, "7:left_out"},
		{"stages", list + "| Stage | Status |\n|-|-|\n| Parse | 200 |", two, ""},
		{"files", list + "| File | Task |\n|-|-|\n| a.go | 1 |", two, ""},
		{"routes", list + "## Changes\n| Route | Phase |\n|-|-|\n| GET /a | Later |", two, ""},
	})
	for _, table := range []string{
		"| Requirement | Task | Status |\n|-|-|-|\n| Log in | Task 1 | ✅ |",
		"| ID | Task | Status |\n|-|-|-|\n| 1 | Task 2 | ✅ |",
		"| Task | Risk | Status |\n|-|-|-|\n| Task 1 | Slow | ✅ Mitigated |",
		"| Task | Status |\n|-|-|\n| 1 | ✅ Ready to start |",
		"| Task | Status |\n|-|-|\n| 1 | Done |\n| 1 | Open |",
	} {
		assert.Equal(t, "ready ready", statuses(read(t, headings+table)), table)
	}
}

func TestPlansOfAgents(t *testing.T) {
	const files = "## Files to modify\n### `a.go`\n- Add x\n### `b.go`\n- Add y\n"
	const log = "# P\n## Progress\n- [x] (2026-03-01 12:00Z) A\n- [ ] B\n## Decision Log\n## Concrete Steps\n1. x\n2. y"
	const milestones = "# P\n## Plan of Work\n### Milestone 1: A\n### Milestone 2: B\n" +
		"## Concrete Steps\n### Milestone 1\nx\n### Milestone 2\ny\n## Progress\n" +
		"- [x] (2026-03-01T12:00Z) Milestone 1: A\n- [x] (2026-03-02) Milestone 2: half\n- [ ] Milestone 2: the rest"
	const kiro = "- [x] 1. A\n- [-] 2. B\n- [~] 2.1 x\n  - _Requirements: 1.1_\n- [ ] 2.2* y"
	runLinkCases(t, format.Outline, []linkCase{
		{"files", "# P\n" + files, "a-go b-go<a-go", ""},
		{"new files too", "# P\n## Files to create\n### 1. `c.go`\n" + files, "task-1 a-go<task-1 b-go<a-go", ""},
		{"files beside steps", "# P\n" + files + "## Steps\n1. A\n2. B", "task-1 task-2<task-1", ""},
		{"progress", log, "a b<a", ""},
		{"milestones named twice", milestones, "milestone-1 milestone-2<milestone-1", ""},
		{"a star after a number", kiro, "task-1 task-2<task-1", ""},
	})
	for _, text := range []string{log, milestones, kiro} {
		assert.Equal(t, "verified ready", statuses(read(t, text)), text)
	}
	assert.Len(t, read(t, kiro).Tasks[1].Checklist.Unfinished(), 2)
	assert.Equal(t, "todo ready", statuses(read(t, "- [-] 1. A\n- [ ] 2. B")))
}

func TestAccentsGiveOneID(t *testing.T) {
	composed := strings.NewReplacer("e\u0301", "\u00e9")
	for _, text := range []string{"- [ ] Re\u0301sume\u0301 page", "## e\u0301tape 1: A\n## e\u0301tape 2: B"} {
		assert.Equal(t, graph(read(t, composed.Replace(text))), graph(read(t, text)))
	}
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
		"C. Needs 1.":                              "3<1",
		"C. After 1 and 2.":                        "3<1,2",
		"C. Needs steps 1, and 2. Be brief.":       "3<1,2",
		"**C.** Needs #1":                          "3<1",
		"C\n   After 1.":                           "3<1",
		"C. Needs 1, but can be done alongside 2.": "3<1",
		"C. No dependencies.":                      "3",
		"C. Independent of the others.":            "3",
		"C. Doesn't need 2.":                       "3<2 3:dependency_prose",
		"C. After 1 second, retry.":                "3<2",
		"C. Needs 1 replica.":                      "3<2",
		"C. Needs 1.5.":                            "3<2",
		"C. Stop early, e.g. after 1.":             "3<2",
		"C. No dependencies on libc.":              "3<2",
		"Print `x. Needs 1. y`":                    "3<2",
		"C (after 1)":                              "3<1",
		"C (needs steps 1 and 2)":                  "3<1,2",
		"C (after 1 retry)":                        "3<2",
		"C\n   Blocked by 1":                       "3<1",
		"C. Depends on 1. Depends on 2.":           "3<1,2",
		"**C. Depends on 1.** Then rest":           "3<1",
		"C.\n   It is small. Depends on 1.":        "3<1",
		"C. **Depends on:**\n   1":                 "3<1",
		"Parse `x, depends on 1`":                  "3<2",
		"C. Depends on 1 setting":                  "3<2 3:dependency_prose",
		"C, depends on no library":                 "3<2 3:dependency_prose",
		"C. Depends on step 1 being live":          "3<1",
	} {
		doc := read(t, "1. A\n2. B\n3. "+third)
		got := strings.ReplaceAll(graph(doc), "task-", "") + " " + findings(doc)
		assert.Equal(t, "1 2<1 "+want, strings.TrimSpace(got), third)
	}
	for _, text := range []string{"It is small. Depends on 1.", "Needs 1."} {
		doc := read(t, "## 1. A\n## 2. B\n## 3. C\n\n"+text)
		assert.Equal(t, "task-1 task-2<task-1 task-3<task-1", graph(doc), text)
	}
}

func TestTitlesStayWhole(t *testing.T) {
	stressed := "**Never** drop " + strings.Repeat("very ", 24) + "old rows"
	for item, want := range map[string]string{
		stressed:                      stressed,
		"Answer with\n   HTTP 429":    "Answer with HTTP 429",
		"Add it. Needs 2.":            "Add it",
		"Add it. Needs 2 disks.":      "Add it. Needs 2 disks.",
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
