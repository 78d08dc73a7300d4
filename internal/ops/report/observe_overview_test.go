package report_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/report"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/opstest"
)

func TestAnAgentsActivityFollowsItsWork(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada")
	person.StartPlan("p", "# Plan\n### Step 1: A\n### Step 2: B\n**Tasks:**\n- [ ] Write it\n")
	observer, err := report.Observe(t.Context(), person.Env)
	require.NoError(t, err)
	defer observer.Close()
	ada := person.As("ada")
	check := func(doing string) {
		t.Helper()
		overview, err := observer.Overview(t.Context())
		require.NoError(t, err)
		require.Len(t, overview.Agents, 1)
		assert.Equal(t, doing, overview.Agents[0].Doing)
		assert.WithinDuration(t, person.Clock(), overview.Agents[0].SeenAt, 2*time.Second)
		person.Advance(time.Minute)
	}

	opstest.Do(ada, &tasks.TaskClaim, tasks.TaskClaimRequest{Task: "step-1"})
	check("")
	opstest.Do(ada, &agents.AgentHeartbeat, agents.AgentHeartbeatRequest{Doing: new("writing A")})
	check("writing A")
	opstest.Do(ada, &tasks.TaskClaim, tasks.TaskClaimRequest{Task: "step-2"})
	check("")
	opstest.Do(ada, &agents.AgentHeartbeat, agents.AgentHeartbeatRequest{Doing: new("writing B")})
	check("writing B")
	second := ops.HolderRequest{TaskRequest: ops.TaskRequest{Task: "step-2"}}
	opstest.Do(ada, &tasks.TaskTick, tasks.TaskTickRequest{HolderRequest: second, All: true})
	check("writing B")
}
