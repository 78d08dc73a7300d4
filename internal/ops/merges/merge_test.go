package merges_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/opstest"
	"lodestar/plan"
)

func TestAMergeWaitsForEveryTaskAndEveryReviewer(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	named := ops.PlanRequest{Plan: "p"}
	merge := merges.MergeRequest{PlanRequest: named}
	refusal := opstest.Refused(person, ops.PlanIncomplete, &merges.Merge, merge)
	assert.Equal(t, []string{"step-1"}, refusal.Details.Tasks)

	var cancel tasks.TaskReasonRequest
	cancel.Task, cancel.Reason = "step-1", "not needed"
	opstest.Do(person, &tasks.TaskCancel, cancel)
	review := messages.HandoffPutRequest{HandoffSubject: messages.HandoffSubject{Plan: "p"}, Verdict: "revise"}
	opstest.Do(person, &messages.HandoffPut, review)
	opstest.Refused(person, ops.ChangesRequested, &merges.Merge, merge)

	review.Verdict = "approve"
	opstest.Do(person, &messages.HandoffPut, review)
	opstest.Refused(person, ops.WrongState, &merges.Merge, merges.MergeRequest{PlanRequest: named, Continue: true})
	opstest.Refused(person, ops.Usage, &merges.Merge, merges.MergeRequest{PlanRequest: named, PR: true, Abort: true})
	merged := opstest.Do(person, &merges.Merge, merge)
	assert.Equal(t, plan.Merged, merged.State)
	assert.True(t, merged.Empty)
	opstest.Refused(person, ops.AlreadyMerged, &merges.Merge, merge)
}
