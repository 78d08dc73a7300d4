package torture

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

// killAfter runs the program and kills it after a delay. It reports whether the program acknowledged the command
// first. Any refusal fails the test.
func killAfter(t *testing.T, dir string, delay time.Duration, args ...string) (acknowledged bool) {
	var out bytes.Buffer
	cmd := apptest.Command(dir, args...)
	cmd.Stdout = &out
	if !assert.NoError(t, cmd.Start()) {
		return false
	}
	var killed atomic.Bool
	timer := time.AfterFunc(delay, func() { killed.Store(true); _ = cmd.Process.Kill() })
	err := cmd.Wait()
	timer.Stop()
	var reply ops.Reply[json.RawMessage]
	if json.Unmarshal(out.Bytes(), &reply) != nil {
		assert.True(t, killed.Load(), "%v: %v", args, err)
		return false
	}
	return assert.True(t, reply.OK, "%v: %v", args, reply.Error)
}

func TestKillLoopLosesNothingAcknowledged(t *testing.T) {
	eachBackend(t, func(t *testing.T, dir string, native bool) {
		const workers = 3
		rounds := 10 * *scale
		if native {
			rounds *= 5
		}
		var (
			mu       sync.Mutex
			promised = map[string]plan.Status{}
			kills    atomic.Int64
			running  sync.WaitGroup
		)
		for worker := range workers {
			running.Go(func() {
				r := random(worker)
				// The delay follows the time that a command takes, so that about half are killed, at any point of their run.
				span := 20 * time.Millisecond
				try := func(args ...string) bool {
					if killAfter(t, dir, time.Duration((0.3+r.Float64())*float64(span)), args...) {
						span = span * 4 / 5
						return true
					}
					span = span * 5 / 4
					kills.Add(1)
					return false
				}
				for round := range rounds {
					id, status := fmt.Sprintf("w%d-%d", worker, round), plan.Ready
					// What follows a kill is never killed itself: it has to work with no repair.
					if !try("task", "create", "--id", id, "--title", id) {
						if reply := apptest.Try[ops.TaskSummary](dir, "task", "create", "--id", id, "--title", id); !reply.OK {
							assert.Equal(t, ops.AlreadyExists, reply.Error.Code, reply.Error)
						}
					}
					if try("task", "claim", "backlog/"+id, "--ttl", "24h") {
						status = plan.Claimed
					}
					mu.Lock()
					promised[id] = status
					mu.Unlock()
				}
			})
		}
		running.Wait()
		t.Logf("%d of %d commands were killed", kills.Load(), 2*workers*rounds)
		require.Positive(t, kills.Load())

		apptest.Do(t, dir, "task", "create", "--id", "last", "--title", "last")
		tasks := apptest.Run[tasks.TaskListResult](t, dir, "task", "list", "--limit", "0").Tasks
		require.Len(t, tasks, len(promised)+1)
		changes := len(tasks)
		for _, task := range tasks {
			require.Equal(t, task.ID, task.Title)
			if task.Status == plan.Claimed {
				changes++
			} else {
				require.NotEqual(t, plan.Claimed, promised[task.ID], "the claim of %s was acknowledged", task.ID)
			}
		}
		require.Equal(t, strconv.Itoa(changes), gittest.Git(t, dir, "rev-list", "--count", backlogRef), "one commit for each change")
		requireSound(t, dir)
	})
}
