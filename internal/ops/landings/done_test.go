package landings_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/testutil/opstest"
	"lodestar/plan"
)

// claimAndWrite claims a task with a worktree, writes one file there, and returns the request that lands it.
func claimAndWrite(agent opstest.Caller, task, content string) (dir string, land landings.TaskDoneRequest) {
	claim := opstest.Do(agent, &tasks.TaskClaim, tasks.TaskClaimRequest{Task: task, Worktree: true})
	gittest.Write(agent.T, claim.Worktree, "file", content)
	land = landings.TaskDoneRequest{Commit: true, Verify: true}
	land.Task, land.Lease = task, claim.LeaseID
	return claim.Worktree, land
}

func TestALandingThatConflictsLeavesTheTaskWithItsHolder(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada", "bob")
	planDir := person.StartPlan("p", "# Plan\n### Step 1: One\n### Step 2: Two\n")
	ada, bob := person.As("ada"), person.As("bob")
	adasDir, first := claimAndWrite(ada, "step-1", "one\n")
	bobsDir, second := claimAndWrite(bob, "step-2", "two\n")

	landed := opstest.Do(ada.In(adasDir), &landings.TaskDone, first)
	assert.Equal(t, plan.Verified, landed.Status)
	assert.Equal(t, []string{"file"}, landed.Committed)
	assert.NoDirExists(t, adasDir)

	again := opstest.Do(ada, &landings.TaskDone, first)
	assert.True(t, again.Already)
	assert.Equal(t, landed.Landed, again.Landed)

	refusal := opstest.Refused(bob.In(bobsDir), ops.MergeConflict, &landings.TaskDone, second)
	assert.Equal(t, bobsDir, refusal.Details.Path)
	assert.Equal(t, plan.Claimed, opstest.Do(bob, &tasks.TaskShow, second.TaskRequest).Status)
	content, err := os.ReadFile(filepath.Join(planDir, "file"))
	require.NoError(t, err)
	assert.Equal(t, "one\n", string(content))
}

func TestATaskIsVerifiedOnlyOnceItIsDone(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada")
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	ada := person.As("ada")
	dir, done := claimAndWrite(ada, "step-1", "one\n")
	verify := landings.TaskVerifyRequest{TaskRequest: done.TaskRequest}

	refusal := opstest.Refused(person, ops.WrongStatus, &landings.TaskVerify, verify)
	assert.Equal(t, plan.Claimed, refusal.Details.Status)

	done.Verify = false
	assert.Equal(t, plan.Done, opstest.Do(ada.In(dir), &landings.TaskDone, done).Status)
	assert.NotEmpty(t, opstest.Do(person, &landings.TaskVerify, verify).Landed)
}
