package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/plan"
)

func TestWorkRedoneByAnEarlierReleaseIsNotUnchanged(t *testing.T) {
	task := plan.Task{ID: "a", Progress: plan.Progress{Status: plan.Ready}}
	require.NoError(t, task.Finish(plan.Stamp{By: "ada"}, "tip"))
	task.Progress.SetUnchanged(true)
	assert.True(t, task.Progress.Unchanged())
	assert.Empty(t, task.Progress.WorkCommit())

	// An earlier release rejects the task, and keeps the field that it does not know.
	kept := task.Progress.UnchangedAt
	require.NoError(t, task.Reject("Nothing changed"))
	task.Progress.UnchangedAt = kept
	assert.False(t, task.Progress.Unchanged())

	require.NoError(t, task.Finish(plan.Stamp{By: "bob"}, "work"))
	assert.False(t, task.Progress.Unchanged())
	assert.Equal(t, "work", task.Progress.WorkCommit())
}
