package team_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/ops/team"
	"lodestar/internal/testutil/opstest"
)

func TestMain(m *testing.M) { opstest.Main(m) }

const twoSteps = "# Plan\n### Step 1: One\n### Step 2: Two\n"

func TestAPlanHasOneSupervisorAtATime(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	person.AddPlan("p", twoSteps)
	request := team.FormRequest{Plan: "p"}
	first := opstest.Do(person, team.TeamForm, request)
	opstest.Refused(person, ops.Busy, team.TeamForm, request)

	first.Unlock()
	second := opstest.Do(person, team.TeamForm, request)
	defer second.Unlock()
	assert.Equal(t, first.Member(1), second.Member(1))
}

func TestASavepointKeepsOnlyTheLastReasonForStopping(t *testing.T) {
	t.Parallel()
	ada := opstest.New(t, "ada").As("ada")
	ada.StartPlan("p", twoSteps)
	claimed := opstest.Do(ada, &tasks.TaskClaim, tasks.TaskClaimRequest{Task: "step-1"})
	holder := ops.HolderRequest{TaskRequest: ops.TaskRequest{Task: "step-1"}, Lease: claimed.LeaseID}
	opstest.Do(ada, &tasks.TaskSave, tasks.TaskSaveRequest{HolderRequest: holder, Summary: "Half.", NextAction: "Rest."})
	for _, why := range []string{"it crashed", "it was silent"} {
		opstest.Do(ada, team.TeamSave, team.SaveRequest{HolderRequest: holder, Why: why})
	}
	saved := opstest.Do(ada, &tasks.TaskShow, holder.TaskRequest).Savepoint
	assert.Equal(t, []string{"Half.", "The last worker stopped early: it was silent."}, strings.Split(saved.Summary, "\n"))
}
