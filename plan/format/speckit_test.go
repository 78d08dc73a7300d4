package format_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/plan/format"
)

func TestSpecKitFields(t *testing.T) {
	doc := read(t, sample(t, format.SpecKit))
	assert.Equal(t, "Café search", doc.Title)
	assert.Equal(t, "T001 T002<T001 T003<T001 T004<T002,T003 T005<T001,T002,T003,T004", graph(doc))
	assert.Equal(t, "verified ready ready ready ready", statuses(doc))
	assert.Equal(t, "in the Makefile", doc.Tasks[1].Description)
	story := doc.Tasks[3]
	assert.Equal(t, "Write the index", story.Title)
	assert.Equal(t, "Guests find a table.", story.Description)
	assert.Equal(t, []string{"phase-2", "US1", "parallel"}, story.Labels)
	assert.Equal(t, 1, story.Priority)
}

func TestSpecKitVariations(t *testing.T) {
	const three = "- [ ] T001 [P] a\n- [ ] T002 [P] b\n- [ ] T003 [P] c\n"
	runLinkCases(t, format.SpecKit, []linkCase{
		{"ids", "- [ ] T007b a\n- [ ] **T075A**: b\n* [X] T-001 [SEC] c", "T007b T075A<T007b T-001<T075A", ""},
		{"headings", "### T001-T003: All\n### T001: a\ntext\n### [x] T002 [P] b\n### Task T003 [P] — c",
			"T001 T002<T001 T003<T001", ""},
		{"heading about a task", "- [ ] T001 a\n### T001 notes", "T001", ""},
		{"placeholder", "- [ ] T001 a\n- [ ] TXXX [P] b", "T001", "2:near_step"},
		{"indented task", "- [ ] T001 a\n  - [ ] T002 b", "T001", "2:near_step"},
		{"lookalikes", "- [ ] T001 a\n## Notes\n- [P] means parallel\n```\n- [ ] T002 b\n```\n- [ ] all done",
			"T001", "7:stray_checkboxes"},
		{"bullet", three + "  - **Depends on**: t001", "T001 T002 T003<T001", ""},
		{"short range", three + "- [ ] T004 [P] d (Depends on T001-003 tests)", "T001 T002 T003 T004<T001,T002,T003",
			""},
		{"range in words", three + "- [ ] T004 [P] d (depends on T001 through T003)",
			"T001 T002 T003 T004<T001,T002,T003", ""},
		{"slash", three + "- [ ] T004 [P] d (depends on T001/T003; unlike T002)", "T001 T002 T003 T004<T001,T003", ""},
		{"prose", "- [ ] T001 a (depends on the weather)", "T001", "1:dependency_prose"},
		{"unknown", "- [ ] T001 a (depends on T009)", "T001<T009", "1:unknown_dependency"},
		{"against the order", "- [ ] T001 a (depends on T002)\n- [ ] T002 b", "T001<T002 T002", "2:dropped_link"},
	})
}
