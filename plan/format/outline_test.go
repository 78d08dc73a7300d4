package format_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
	"lodestar/plan/format"
)

func TestOutlinesOfTheCorpus(t *testing.T) {
	type counts struct {
		Tasks, Checkboxes, Checked int
		Done                       int    `json:"tasks_done"`
		First                      string `json:"first_title"`
		Last                       string `json:"last_title"`
	}
	dir := filepath.Join(gittest.Corpus(t), "wild")
	index, err := os.ReadFile(filepath.Join(dir, "index.jsonl"))
	require.NoError(t, err)
	for entry := range bytes.Lines(index) {
		var want struct {
			File, Shape string
			counts
		}
		require.NoError(t, json.Unmarshal(entry, &want))
		if want.Shape == "ralph" || want.Shape == "backlog-md" {
			continue
		}
		t.Run(want.File, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(dir, want.File))
			require.NoError(t, err)
			doc := read(t, string(data))
			require.Empty(t, plan.Errors(doc.Diagnostics))
			got := counts{
				Tasks: len(doc.Tasks), Done: doc.Reading.Done,
				First: doc.Tasks[0].Title, Last: doc.Tasks[len(doc.Tasks)-1].Title,
			}
			for _, task := range doc.Tasks {
				got.Checkboxes += len(task.Checklist)
				got.Checked += len(task.Checklist) - len(task.Checklist.Unfinished())
			}
			assert.Equal(t, want.counts, got)
		})
	}
}

func TestOutlineIsExplained(t *testing.T) {
	doc := read(t, sample(t, format.Outline))
	assert.Equal(t, "Café search", doc.Title)
	assert.Equal(t, "Let guests find a table by name.", doc.Purpose)
	assert.Equal(t, "phase-1 phase-2<phase-1 phase-3<phase-1", graph(doc))
	assert.Equal(t, []string{"test open Finds “café”"}, items(doc.Tasks[1]))
	assert.Equal(t, format.Reading{
		Unit: "phase", OtherUnits: []string{"heading", "item"}, Order: format.FileOrder, Done: 1,
		Context: []string{"Café search", "Constraints"},
	}, doc.Reading)
	assert.Equal(t, format.Section{
		Heading: "Constraints", Level: 2, Line: 5, Body: "1. No new service.\n2. Answers within a second.",
	}, doc.Sections[1])
}

func TestOutlineShapes(t *testing.T) {
	const two = "task-1 task-2<task-1"
	runLinkCases(t, format.Outline, []linkCase{
		{"milestones", "## Milestone 1 — A\n## Milestone 2 — B", "milestone-1 milestone-2<milestone-1", ""},
		{"letters", "## Phase A: x\n## Phase B: y", "phase-A phase-B<phase-A", ""},
		{"another language", "## Schritt 1: A\n## Schritt 2: B", "schritt-1 schritt-2<schritt-1", ""},
		{"steps with full stops", "## Step 1. A\n## Step 2. B", "step-1 step-2<step-1", ""},
		{"bare numbers", "# P\n## Goals\n### 1. x\n## Plan\n### 1) A\n### 2) B", two, ""},
		{"chapters", "# P\n## 1. Overview\nx\n## 2. Implementation\n1. A\n2. B\n## 3. Risks\n1. y", two, ""},
		{"numbered list", "# P\n## Context\n1. x\n## Steps\n1. A\n- a\n2. B\n## Verification\n1. y", two, ""},
		{"checklist", "# P\n- [ ] Add it\n  - [ ] part\n- [ ] Ship it", "add-it ship-it<add-it", ""},
		{"bold steps", "# P\n**Step 1:** A\n1. x\n\n**Step 2: B**\n- y", "step-1 step-2<step-1", ""},
		{"headings with boxes", "# P\n## Server\n- [ ] a\n## Client\n- [ ] b\n## Success criteria\n- [ ] c",
			"server client<server", "7:stray_checkboxes"},
		{"announced bullets", "# P\n## Summary\n- x\n## Key changes\n- A\n- B\n## Test plan\n- y", "a b<a", ""},
		{"boxes that only check", "# P\n1. A\n2. B\n## Verification\n- [ ] x", two, "5:stray_checkboxes"},
		{"reasons before steps", "# P\n## Approach\n### Why\n### Why not\n## Steps\n1. A\n2. B", two, ""},
		{"cause before fix", "# P\n## Current behavior\n1. x\n## Fix\n1. A\n2. B", two, ""},
		{"nothing but boxes", "# P\n## Features\n- [ ] A\n- [ ] B", "a b<a", ""},
		{"board", "# P\n## Todo\n- [ ] A\n- [ ] B\n## Done\n- [x] C", "a b c", ""},
		{"unindented subtasks", "- [ ] 1. A\n- [ ] 1.1 x\n- [ ]* 1.2 y\n- [ ] 2. B", two, ""},
		{"steps in tasks", "## Task 1: A\n### Step 1: x\n## Task 2: B\n### Step 1: y", two, ""},
		{"steps in one phase", "## Phase 1: A\n### Step 1: x\n## Phase 2: B", "phase-1 phase-2<phase-1", ""},
		{"numbers start again", "## Phase 1: A\n### Task 1: x\n## Phase 2: B\n### Task 1: y",
			"phase-1-task-1 phase-2-task-1<phase-1-task-1", ""},
		{"mixed words", "## Step 1. A\n## Task 2. B\n## Step 3. C", "step-1 task-2<step-1 step-3<task-2", ""},
		{"nested fences", "## Task 1: A\n```md\n```sh\nx\n```\n```\n## Task 2: B", two, ""},
		{"ordinals", "# 计划\n## 第一步：建表\n## 第2步 接口", "step-1 step-2<step-1", ""},
		{"an ordinal among numbers", "# P\n## 1. A\n## 2. B\n## 第3步：C", two + " step-3<task-2", ""},
		{"a list with one box", "# P\n1. [x] A\n2. B", two, ""},
		{"headings with prose", "# P\n## Context\nx\n## Add it\nx\n## Ship it\nx\n## Testing\nx",
			"add-it ship-it<add-it", ""},
		{"a heading between tasks", "# P\n## 1. A\n## Cleanup\nx\n## 2. B\n## Timeline\nx", two, "3:left_out"},
		{"an order after tasks", "# P\n## 1. A\n## 2. B\n## Update the docs\nx", two, "4:left_out"},
		{"a bullet among boxes", "# P\n- [ ] A\n- B\n- [ ] C", "a c<a", "3:left_out"},
		{"front matter", "---\ntodos:\n- id: a\n  content: A\n- id: b\n  content: B\n---\n## Phase 1: x", "a b<a", ""},
	})
}

func TestOutlineOrder(t *testing.T) {
	for text, want := range map[string]string{
		"1. A\n2. (P) B\n3. C [P]\n4. D":                        "1 2<1 3<1 4<2,3",
		"1. A\n2. B\n3. C (in parallel with 2)\n4. D":           "1 2<1 3<1 4<2,3",
		"1. A\n2. B\n3. C (depends on 1)\n4. D":                 "1 2<1 3<1 4<2,3",
		"1. A\n2. B. Depends on: none\n3. C. Depends on 1.":     "1 2 3<1",
		"1. A\n2. B\n3. C, depends on 1. Takes 2 days":          "1 2<1 3<1",
		"1. A\n2. B\n3. C\n   (depends on 1)":                   "1 2<1 3<1",
		"1. A\n2. Add B. **Depends on:** none":                  "1 2",
		"1. A\n2. B\n3. C, which depends on 1":                  "1 2<1 3<2",
		"1. A\n2. B\n   - Depends on: none\n3. C":               "1 2 3<1,2",
		"1. A\n2. B\n3. C\n4. D\n   _Dependencies: Tasks 1-3_":  "1 2<1 3<2 4<1,2,3",
		"1. A\n2. B\n3. C\n   Requires: React 1":                "1 2<1 3<2 4:dependency_prose",
		"1. A\n2. B\n   Depends on: Task 7":                     "1 2<7 3:unknown_dependency",
		"1. [ ] A\n2. [x] B\n3. [ ] C":                          "1 2<1 3<1,2",
		"## Task 1: A\n**Depends on:** Task 2\n## Task 2: B\n ": "1<2 2 3:dropped_link",
	} {
		doc := read(t, text)
		got := strings.ReplaceAll(graph(doc), "task-", "") + " " + findings(doc)
		assert.Equal(t, want, strings.TrimSpace(got), text)
	}
}

func TestOutlineTitles(t *testing.T) {
	for item, want := range map[string][2]string{
		"**Format it.** Add a table\n   (week to second).": {"Format it", "Add a table (week to second)."},
		"Add B. Depends on: none":                          {"Add B", "Depends on: none"},
		"Add it (large; depends on 1)":                     {"Add it (large; depends on 1)", ""},
	} {
		task := read(t, "1. A\n2. "+item).Tasks[1]
		assert.Equal(t, want, [2]string{task.Title, task.Description}, item)
	}
}

func TestOutlineDoneMarks(t *testing.T) {
	for _, first := range []string{
		"A ✅", "A (done)", "A [COMPLETE]", "A — Done", "~~A~~", "A\n**Status:** Complete", "A\n- [x] a\n- [X] b",
	} {
		doc := read(t, "## Phase 1: "+first+"\n## Phase 2: Mark as done\n**Status:** not complete\n- [x] a\n- [ ] b")
		assert.Equal(t, "verified ready", statuses(doc), first)
		assert.Equal(t, "A", doc.Tasks[0].Title)
	}
}

func TestMentionsAreNoDoneMarks(t *testing.T) {
	for _, text := range []string{
		"Mark orders as DONE", "Show a ✓ icon", "A\nStatus: Done when tests pass", "A\nStatus: 50% complete",
	} {
		assert.Equal(t, "ready", statuses(read(t, "## Task 1: "+text)), text)
	}
}

func TestDoneMarksOfSteps(t *testing.T) {
	for text, want := range map[string]string{
		"### Step 1: A ✅\n### Step 2: B\n**Status:** Complete\n### Step 3: C\n- [x] a": "verified verified ready",
		"### Step 1: A ✅\n#### Step 1.1: B (done)\n#### Step 1.2: C":                   "ready verified ready",
		"### Step 1: A ✅ {#a}":            "ready",
		"1. DONE: A\n2. B ✅ merged\n3. C": "verified verified ready",
	} {
		assert.Equal(t, want, statuses(read(t, text)), text)
	}
}

func TestOutlineUnit(t *testing.T) {
	const text = "## 1. A\n- [ ] 1.1 x\n  - [ ] p\n  - [ ] q\n- [ ] 1.2 y\n## 2. B\n- [ ] 2.1 z"
	for unit, want := range map[string]string{
		"":        "task-1 task-2<task-1",
		"item":    "task-1-1 task-1-2<task-1-1 task-2-1<task-1-2",
		"subitem": "p q<p task-1-2<q task-2-1<task-1-2",
	} {
		assert.Equal(t, want, graph(readWith(t, text, format.Options{Unit: unit})))
	}
	_, err := format.Read([]byte(text), format.Options{Unit: "phase"})
	assert.ErrorContains(t, err, `no unit "phase": its units are heading, item, subitem`)
}

func TestStepsStayATugplan(t *testing.T) {
	runLinkCases(t, format.Tugplan, []linkCase{
		{"in phases", "## Phase 1: A\n### Step 1: x\n## Phase 2: B\n### Step 2: y", "step-1 step-2", ""},
		{"a task among them", "### Step 1: A\n### Task 2: B\n### Step 3: C", "step-1 step-3", "2:lost_task"},
		{"a bold task after them", "### Step 1: A\n\n**Task 2: B**", "step-1", "3:lost_task"},
		{"tasks of a step", "### Step 1: A\n#### Task 1: x\n#### Task 2: y", "step-1", ""},
		{"prose", "# Notes\nSome words.\n## Risks\n- one", "", "1:no_steps"},
	})
	stored := readWith(t, sample(t, format.Outline), format.Options{Format: format.Tugplan})
	assert.Empty(t, stored.Tasks)
	assert.Contains(t, plan.Errors(stored.Diagnostics)[0].Message, "- [ ] Add a login page")
}
