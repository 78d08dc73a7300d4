package tasks_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/ops"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/opstest"
)

func TestALeaseIsTakenOverOnlyOnceItHasRunOut(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada", "bob")
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	ada, bob := person.As("ada"), person.As("bob")
	claim := tasks.TaskClaimRequest{Task: "step-1", TTL: "10m"}
	first := opstest.Do(ada, &tasks.TaskClaim, claim)

	person.Advance(9 * time.Minute)
	refusal := opstest.Refused(bob, ops.AlreadyClaimed, &tasks.TaskClaim, claim)
	assert.Equal(t, "ada", refusal.Details.Holder)

	person.Advance(2 * time.Minute)
	second := opstest.Do(bob, &tasks.TaskClaim, claim)
	assert.Equal(t, first.ExpiresAt.Add(11*time.Minute), second.ExpiresAt)

	var late landings.TaskDoneRequest
	late.Task, late.Lease = "step-1", first.LeaseID
	lost := opstest.Refused(ada, ops.LeaseLost, &landings.TaskDone, late)
	assert.Equal(t, "bob", lost.Details.Holder)
}
