package plans_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/testutil/opstest"
)

func TestFolderIsStoredAndUpdatedLikeAFile(t *testing.T) {
	c := opstest.New(t)
	dir := filepath.Join(c.Dir, "backlog", "tasks")
	require.NoError(t, os.MkdirAll(dir, 0o777))
	folder := plans.PlanFile{File: "backlog/tasks/"}
	opstest.Refused(c, ops.InvalidInput, &plans.PlanAdd, plans.PlanAddRequest{PlanFile: folder})

	write := func(id string) {
		text := "---\nid: " + id + "\ntitle: Work on " + id + "\nstatus: To Do\n---\n"
		require.NoError(t, os.WriteFile(filepath.Join(dir, id+".md"), []byte(text), 0o666))
	}
	write("task-1")
	first := opstest.Do(c, &plans.PlanAdd, plans.PlanAddRequest{PlanFile: folder})
	assert.Equal(t, "backlog-md-tasks", first.PlanID)
	write("task-2")
	again := opstest.Do(c, &plans.PlanAdd, plans.PlanAddRequest{PlanFile: folder})
	assert.Equal(t, []string{"task-2"}, again.Added)

	// Validating reads the stored document, so the folder is no longer needed.
	require.NoError(t, os.RemoveAll(dir))
	validate := plans.PlanValidateRequest{PlanRequest: ops.PlanRequest{Plan: first.PlanID}, Commit: true}
	refusal := opstest.Refused(c, ops.InvalidInput, &plans.PlanValidate, validate)
	assert.Contains(t, refusal.Message, "folder")
	validate.Commit = false
	opstest.Do(c, &plans.PlanValidate, validate)
}
