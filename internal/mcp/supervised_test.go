package mcp_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/agentcmd"
	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
)

func TestARunsWorkerIsShownOnlyWhatItMayCall(t *testing.T) {
	t.Parallel()
	dir := started(t)
	apptest.Run[agents.AgentJoinResult](t, dir, "agent", "join", "--name", "w", "--meta", ops.WorkerKey+"=host")
	apptest.Run[tasks.TaskClaimResult](t, dir, "task", "claim", "a", "--agent", "w")
	for _, set := range []string{"default", "all"} {
		h := overStdio(t, dir, "--agent", "w", "--tools", set)
		assert.ElementsMatch(t, agentcmd.WorkerTools(), slices.Collect(maps.Keys(h.tools())))
		assert.NotRegexp(t, "join|claim|commit|task_done", h.InitializeResult().Instructions)
		assert.Nil(t, h.InitializeResult().Capabilities.Prompts)
	}
	h := overStdio(t, dir, "--agent", "w")
	asked := call[tasks.QuestionResult](h, "task_ask", args{"task": "a", "text": "Which?", "options": []string{"This"}})
	assert.NotEmpty(t, asked.QuestionID)
}
