package team_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/tasks"
	"lodestar/internal/ops/team"
	"lodestar/internal/runlog"
	"lodestar/internal/testutil/opstest"
)

func TestTrimmingKeepsTheLogOfAHeldTaskLongest(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	person.StartPlan("p", "# Plan\n### Step 1: Held\n### Step 2: Ready\n")
	hold := tasks.TaskUpdateRequest{Hold: new("It fails")}
	hold.Task = "p/step-1"
	opstest.Do(person, &tasks.TaskUpdate, hold)
	logOf := func(task string) string {
		return filepath.Join(person.Dir, ".git", "lodestar", "runs", "p", task, runlog.Name)
	}
	for _, task := range []string{"step-1", "step-2"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(logOf(task)), 0o700))
		require.NoError(t, os.WriteFile(logOf(task), nil, 0o600))
		require.NoError(t, os.Truncate(logOf(task), runlog.MostInAll))
	}
	opstest.Do(person, team.TrimLogs, struct{}{})
	assert.FileExists(t, logOf("step-1"))
	assert.NoFileExists(t, logOf("step-2"))
}
