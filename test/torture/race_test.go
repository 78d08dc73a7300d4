package torture

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
)

func TestOneOfEightClaimsWinsAndTheRestAreToldWho(t *testing.T) {
	eachBackend(t, func(t *testing.T, dir string, _ bool) {
		addTasks(t, dir, 1)
		name := func(i int) string { return fmt.Sprint("agent", i) }
		for _, joined := range apptest.AtOnce[struct{}](dir, 8, func(i int) []string { return []string{"agent", "join", "--name", name(i)} }) {
			require.Nil(t, joined.Error)
		}
		var winners, told []string
		for i, reply := range apptest.AtOnce[struct{}](dir, 8, func(i int) []string { return []string{"task", "claim", "t0", "--agent", name(i)} }) {
			if reply.OK {
				winners = append(winners, name(i))
			} else {
				require.Equal(t, ops.AlreadyClaimed, reply.Error.Code, reply.Error)
				told = append(told, reply.Error.Details.Holder)
			}
		}
		require.Len(t, winners, 1)
		require.Subset(t, winners, told)
	})
}

// A server keeps the repository open, while others write to it and pack it.
func TestLongLivedServersCacheNothingStale(t *testing.T) {
	eachBackend(t, func(t *testing.T, dir string, _ bool) {
		var servers []ops.Env
		for range 3 {
			git, err := gitstore.Open(dir)
			require.NoError(t, err)
			t.Cleanup(func() { _ = git.Close() })
			servers = append(servers, ops.Env{Dir: dir, Git: git})
		}
		ids := map[string]bool{}
		for turn := range 9 {
			created := tasks.TaskCreate.Do(t.Context(), servers[turn%3], tasks.TaskCreateRequest{Title: "Same"})
			require.Nil(t, created.Error)
			ids[created.Data.ID] = true
			if turn%4 == 3 {
				apptest.Do(t, dir, "gc")
			}
			listed := tasks.TaskList.Do(t.Context(), servers[(turn+1)%3], tasks.TaskListRequest{})
			require.Nil(t, listed.Error)
			require.Equal(t, turn+1, listed.Data.Total)
		}
		require.Len(t, ids, 9)
	})
}
