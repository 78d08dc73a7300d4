package flows_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/ops/flows"
	"lodestar/internal/testutil/opstest"
)

func TestRefusedAnswersHoldAFlowUntilItIsResumed(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	task := flows.FlowSubject{Task: "p/step-1"}
	started := opstest.Do(person, &flows.FlowStart, flows.FlowStartRequest{FlowSubject: task, Name: "implement"})

	// An answer for another stage is no attempt.
	misplaced := flows.FlowSubmitRequest{FlowSubject: task, Body: "text", Stage: "other"}
	opstest.Refused(person, ops.WrongState, &flows.FlowSubmit, misplaced)

	empty := flows.FlowSubmitRequest{FlowSubject: task, Body: " "}
	for _, want := range []flow.Status{flow.Running, flow.Running, flow.Held} {
		refusal := opstest.Refused(person, ops.CheckFailed, &flows.FlowSubmit, empty)
		require.Equal(t, want, refusal.Details.Flow.Status)
	}
	opstest.Refused(person, ops.WrongState, &flows.FlowSubmit, empty)

	resumed := opstest.Do(person, &flows.FlowResume, task)
	assert.Equal(t, flow.Running, resumed.Status)
	assert.Equal(t, started.Stage, resumed.Stage)
}
