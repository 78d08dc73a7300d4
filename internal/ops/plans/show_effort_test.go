package plans_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/testutil/opstest"
)

// efforts returns the effort of plan p, and then that of each of its tasks.
func efforts(c opstest.Caller) []state.Effort {
	shown := opstest.Do(c, &plans.PlanShow, plans.PlanShowRequest{PlanRequest: ops.PlanRequest{Plan: "p"}})
	all := []state.Effort{shown.Effort}
	for _, task := range shown.Tasks {
		all = append(all, task.Effort)
	}
	return all
}

func TestTimeAndAttemptsFollowTheClaims(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada", "bob")
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	claim := tasks.TaskClaimRequest{Task: "step-1", TTL: "10m"}
	want := func(seconds int64, attempts int) {
		t.Helper()
		effort := state.Effort{Seconds: seconds, Attempts: attempts}
		assert.Equal(t, []state.Effort{effort, effort}, efforts(person))
	}
	want(0, 0)
	opstest.Do(person.As("ada"), &tasks.TaskClaim, claim)
	person.Advance(time.Minute)
	want(60, 1)
	person.Advance(time.Hour)
	want(600, 1)

	bob := person.As("bob")
	opstest.Do(bob, &tasks.TaskClaim, claim)
	person.Advance(time.Minute)
	var ask tasks.TaskAskRequest
	ask.Task, ask.Text = "step-1", "Which?"
	opstest.Do(bob, &tasks.TaskAsk, ask)
	person.Advance(time.Hour)
	want(660, 2)
	var answer tasks.TaskAnswerRequest
	answer.Task, answer.Text = "step-1", "That"
	opstest.Do(person, &tasks.TaskAnswer, answer)
	opstest.Do(bob, &tasks.TaskClaim, claim)
	person.Advance(time.Minute)
	want(720, 2)
}

func TestTheCacheOfClaimsFollowsTheHistory(t *testing.T) {
	t.Parallel()
	ada := opstest.New(t, "ada").As("ada")
	ada.StartPlan("p", "# Plan\n### Step 1: One\n")
	work := func(times int) {
		for range times {
			opstest.Do(ada, &tasks.TaskClaim, tasks.TaskClaimRequest{Task: "step-1"})
			ada.Advance(time.Second)
			var release tasks.TaskReleaseRequest
			release.Task = "step-1"
			opstest.Do(ada, &tasks.TaskRelease, release)
		}
	}
	work(10)
	opstest.Do(ada, &admin.GC, admin.GCRequest{})
	assert.FileExists(t, filepath.Join(ada.Dir, ".git", "lodestar", "cache", "claims-1", "p"))
	work(1)
	assert.Equal(t, state.Effort{Seconds: 11, Attempts: 11}, efforts(ada)[0])

	gittest.Git(t, ada.Dir, "update-ref", state.PlanPrefix+"p", state.PlanPrefix+"p~6")
	assert.Equal(t, state.Effort{Seconds: 8, Attempts: 8}, efforts(ada)[0])
}
