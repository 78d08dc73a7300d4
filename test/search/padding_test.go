package search

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/ops/agents"
	"lodestar/internal/testutil/apptest"
)

func TestABriefQuotesNeitherOurOwnFilesNorWeakMatches(t *testing.T) {
	t.Parallel()
	dir := project(t, shop())
	apptest.Do(t, dir, "setup", "claude")
	apptest.Do(t, dir, "setup", "codex")
	commit(t, dir, "Plan", map[string]string{
		"PLAN.md":      "# Tax\n\n#### Step 1: Check the sales tax of an invoice, and test that task {#tax}\n",
		"auth/note.py": "def remind(user):\n    # One day, check the spelling here.\n    return user\n",
	})
	apptest.Do(t, dir, "plan", "add", "PLAN.md", "--start")
	text := apptest.Run[agents.AgentBriefResult](t, dir, "agent", "brief", "--task", "tax").Brief
	assert.Contains(t, text, "func Levy")
	assert.Equal(t, 1, strings.Count(text, "Never use floats"))
	for _, padding := range []string{"lodestar:begin", "SKILL.md", ".claude/agents", "PLAN.md:", "auth/note.py"} {
		assert.NotContains(t, text, padding)
	}
}
