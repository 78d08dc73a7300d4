package excerpt

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/search"
	"lodestar/plan"
	"lodestar/plan/format"
)

func sections() []format.Section {
	return []format.Section{
		{Level: 2, Heading: "Context", Body: strings.Repeat("Long ago.\n", 500)},
		{Level: 2, Heading: "Constraints", Body: "No floats."},
		{Level: 2, Heading: "Decisions"},
		{Level: 3, Heading: "[D01] Storage", Body: "Use files."},
		{Level: 3, Heading: "[D02] Transport", Body: "Use pipes."},
		{Level: 2, Heading: "Wire layout", Anchor: "wire", Body: "Length first."},
		{Level: 2, Heading: "History", Body: strings.Repeat("It changed.\n", 500)},
	}
}

func TestWhatAStepRefersToComesFirst(t *testing.T) {
	t.Parallel()
	for reference, want := range map[string]string{
		"See [D02].": "**[D02] Transport**", "As in (#wire).": "**Wire layout**", "Follow Wire layout.": "**Wire layout**",
		"Nothing.": "**Constraints**",
	} {
		e := Choose(sections(), []*plan.Task{{Description: reference}}, 300)
		assert.True(t, strings.HasPrefix(e.Text, want), "%s gave %s", reference, e.Text)
		assert.Contains(t, e.Text, "Use files.")
		assert.Contains(t, e.Text, "Long ago.")
		assert.Subset(t, e.LeftOut, []string{"Context", "History"})
	}
}

func TestAnExcerptKeepsToItsBudgetAndIsNotPadded(t *testing.T) {
	t.Parallel()
	for _, tokens := range []int{0, 10, 61, 100, 1000, 100000} {
		e := Choose(sections(), nil, tokens)
		assert.LessOrEqual(t, search.Tokens(e.Text), tokens)
		assert.NotContains(t, e.Text, "It changed.")
	}
}
