package agents_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/opstest"
)

func TestAHeartbeatExtendsALeaseOnlyOnceItIsHalfSpent(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada")
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	ada := person.As("ada")
	claim := opstest.Do(ada, &tasks.TaskClaim, tasks.TaskClaimRequest{Task: "step-1", TTL: "10m"})
	beat := agents.AgentHeartbeatRequest{Lease: claim.LeaseID}

	person.Advance(4 * time.Minute)
	assert.False(t, opstest.Do(ada, &agents.AgentHeartbeat, beat).Extended)

	person.Advance(2 * time.Minute)
	late := opstest.Do(ada, &agents.AgentHeartbeat, beat)
	require.True(t, late.Extended)
	assert.WithinDuration(t, claim.ExpiresAt.Add(6*time.Minute), late.ExpiresAt, time.Second)

	assert.Equal(t, []string{"p/step-1"}, opstest.Do(ada, &agents.AgentLeave, struct{}{}).Released)
	assert.True(t, opstest.Do(person, &agents.AgentJoin, agents.AgentJoinRequest{Name: "ada"}).Resumed)
	opstest.Refused(ada, ops.LeaseLost, &agents.AgentHeartbeat, beat)
}

func TestJoinRefusesBadRequests(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada")
	for _, tc := range []struct {
		request agents.AgentJoinRequest
		code    ops.Code
	}{
		{agents.AgentJoinRequest{Name: "ada", New: true}, ops.AlreadyExists},
		{agents.AgentJoinRequest{Name: "ada", Parent: "ada"}, ops.InvalidInput},
		{agents.AgentJoinRequest{Name: "bob", Parent: "nobody"}, ops.NotFound},
		{agents.AgentJoinRequest{Name: "bob", Meta: []string{"key"}}, ops.InvalidInput},
	} {
		opstest.Refused(person, tc.code, &agents.AgentJoin, tc.request)
	}
}
