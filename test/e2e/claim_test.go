package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// claimAtOnce starts one process for each agent, and returns the claims that were granted.
func claimAtOnce(t *testing.T, dir string, agents []string, what string, loser ops.Code) (won []tasks.TaskClaimResult) {
	replies := apptest.AtOnce[tasks.TaskClaimResult](dir, len(agents), func(i int) []string {
		return []string{"task", "claim", what, "--agent", agents[i]}
	})
	for _, reply := range replies {
		if reply.OK {
			won = append(won, *reply.Data)
		} else {
			assert.Equal(t, loser, reply.Error.Code, reply.Error.Message)
		}
	}
	return won
}

func TestSixteenProcessesClaim(t *testing.T) {
	t.Parallel()
	agents := make([]string, 16)
	for i := range agents {
		agents[i] = fmt.Sprint("agent", i%12) // some processes share an identity
	}
	dir := apptest.Repo(t, agents[:12]...)

	for _, id := range []string{"a", "b", "c"} {
		apptest.Do(t, dir, "task", "create", "--id", id, "--title", "Contested")
		won := claimAtOnce(t, dir, agents, id, ops.AlreadyClaimed)
		require.Len(t, won, 1)
		assert.Equal(t, won[0].LeaseID, apptest.Run[tasks.TaskShowResult](t, dir, "task", "show", id).Lease.LeaseID)
	}

	ids := []string{"d", "e", "f", "g", "h"}
	for _, id := range ids {
		apptest.Do(t, dir, "task", "create", "--id", id, "--title", "For anyone")
	}
	var taken []string
	for _, claim := range claimAtOnce(t, dir, agents, "--next", ops.NothingReady) {
		taken = append(taken, claim.TaskID)
	}
	assert.ElementsMatch(t, ids, taken)
	assert.Equal(t, "8", gittest.Git(t, dir, "rev-list", "--count", "--grep=^claim ", "refs/lodestar/plans/backlog"))
	gittest.Git(t, dir, "fsck", "--strict")
}
