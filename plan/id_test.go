package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lodestar/plan"
)

func TestCheckID(t *testing.T) {
	for _, id := range []string{"a", "7", "step-2.1", "MCP_001", "console", "com10", "a.locked", strings.Repeat("x", plan.MaxIDBytes)} {
		assert.NoError(t, plan.CheckID(id))
	}
	for _, id := range []string{"", "-a", ".a", "a b", "a/b", "é", "a..b", "a.", "a.lock", "a.LOCK", "CON", "nul.txt", "lpt1"} {
		assert.Error(t, plan.CheckID(id), id)
	}
	assert.ErrorIs(t, plan.CheckID(strings.Repeat("x", plan.MaxIDBytes+1)), plan.ErrTooLarge)
}

func TestSlug(t *testing.T) {
	assert.Equal(t, "phase-1-0-log-in", plan.Slug("Phase 1.0: Log in!", 40))
	assert.Equal(t, "phase-1", plan.Slug("Phase 1 begins", 10))
	assert.Equal(t, "aux-1", plan.Slug("AUX", 10))
	assert.Empty(t, plan.Slug("日本語", 10))
}

func TestMapIDGivesAValidID(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`(con|a|\.|-|/|lock| ){0,60}`)).Draw(t, "text")
		id := plan.MapID(text)
		require.NoError(t, plan.CheckID(id))
		require.Equal(t, id, plan.MapID(id))
		require.Equal(t, plan.CheckID(text) == nil, id == text)
	})
	assert.NotEqual(t, plan.MapID("a b"), plan.MapID("a/b"))
}
