package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/plan"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func checklist(texts ...string) (c plan.Checklist) {
	for _, text := range texts {
		c = append(c, plan.Item{Kind: plan.KindTask, State: plan.Open, Text: text})
	}
	c.Identify()
	return c
}

func TestItemIDsAreStable(t *testing.T) {
	before, after := checklist("a", "b", "b"), checklist("new", "b", "b", "a")
	assert.Equal(t, before[0].ID, after[3].ID)
	assert.Equal(t, before[1:], after[1:3])
	assert.Same(t, &after[2], after.Find(strings.ToUpper(before[2].ID)))
	assert.Nil(t, before.Find(after[0].ID))
}

func TestItemIDsAreDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, item := range checklist(slices.Repeat([]string{"same"}, 2000)...) {
		require.NoError(t, plan.CheckID(item.ID))
		seen[item.ID] = true
	}
	assert.Len(t, seen, 2000)
}

func TestItemStates(t *testing.T) {
	c := checklist("a", "b", "c", "d")
	_, err := c[0].Set(plan.Deferred, " ", noon)
	require.ErrorIs(t, err, plan.ErrNeedsReason)
	for i, state := range plan.ItemStates() {
		for _, wantChange := range []bool{true, false} {
			changed, err := c[i].Set(state, "why", noon)
			require.NoError(t, err)
			assert.Equal(t, wantChange, changed)
		}
	}
	assert.Equal(t, c[:2], c.Unfinished())
}
