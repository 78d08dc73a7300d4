package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/report"
	"lodestar/internal/testutil/opstest"
)

func TestCardsListInheritedDependencies(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	person.AddPlan("p", "# Plan\n### Step 1: A\n### Step 2: B\nDepends on: #step-1\n"+
		"#### Step 2.1: C\n#### Step 2.2: D\nDepends on: #step-1\n")
	observer, err := report.Observe(t.Context(), person.Env)
	require.NoError(t, err)
	defer observer.Close()
	view, err := observer.Plan(t.Context(), "p", "")
	require.NoError(t, err)

	require.Len(t, view.Tasks, 4)
	for _, card := range view.Tasks {
		if card.Title == "C" {
			assert.Equal(t, []string{"step-1"}, card.Inherited)
		} else {
			assert.Empty(t, card.Inherited, card.ID)
		}
	}
}
