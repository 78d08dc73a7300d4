package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/ops/team"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestSupervisorsSavepoint(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t, "ada")
	plans := t.TempDir()
	gittest.Write(t, plans, "p.md", "## Plan\n\n#### Step 1: One {#a}\n")
	apptest.StartPlan(t, dir, "p", filepath.Join(plans, "p.md"))
	claim := apptest.Run[tasks.TaskClaimResult](t, dir, "--agent", "ada", "task", "claim", "p/a", "--worktree")
	save := func(lease string) ops.Reply[tasks.TaskSaveResult] {
		req := team.SaveRequest{Why: "it crashed"}
		req.Task, req.Lease = "p/a", lease
		return team.TeamSave.Do(t.Context(), ops.Env{Dir: dir, Agent: "ada"}, req)
	}

	lock, err := os.Create(filepath.Join(gittest.Git(t, claim.Worktree, "rev-parse", "--absolute-git-dir"), "index.lock"))
	require.NoError(t, err)
	require.Nil(t, save(claim.LeaseID).Error)
	require.FileExists(t, lock.Name(), "a lock with a live owner stays")
	require.NoError(t, lock.Close())

	require.Equal(t, ops.LeaseLost, save("another").Error.Code)

	const ref = "refs/lodestar/plans/p"
	damaged := gittest.Git(t, dir, "commit-tree", "-p", ref, "-m", "Damage", "main^{tree}")
	gittest.Git(t, dir, "update-ref", ref, damaged)
	require.Equal(t, ops.CorruptState, save(claim.LeaseID).Error.Code)
}
