//go:build unix

package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// checked returns a repository with a task "a" and one check, whose command finds a named pipe in $pipe.
func checked(t *testing.T, command, timeout string) (dir, pipe string) {
	dir, pipe = apptest.Repo(t, "ada", "bob"), filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	apptest.Do(t, dir, "config", "set", "checks", "[{name: slow, timeout: "+timeout+", run: "+strconv.Quote("pipe='"+pipe+"'; "+command)+"}]")
	apptest.Do(t, dir, "task", "create", "--id", "a", "--title", "A")
	return dir, pipe
}

// finishing runs "task done" as ada. It returns once the check has opened its end of the pipe.
func finishing(t *testing.T, dir, pipe string, flag int) (*os.File, <-chan ops.Reply[tasks.TaskDoneResult]) {
	reply, opened := make(chan ops.Reply[tasks.TaskDoneResult], 1), make(chan *os.File, 1)
	go func() { reply <- apptest.Try[tasks.TaskDoneResult](dir, "--agent", "ada", "task", "done", "a") }()
	go func() { end, _ := os.OpenFile(pipe, flag, 0); opened <- end }()
	select {
	case end := <-opened:
		require.NotNil(t, end)
		t.Cleanup(func() { _ = end.Close() })
		return end, reply
	case early := <-reply:
		require.FailNow(t, "the check did not start", "%+v", early.Error)
		return nil, nil
	}
}

func TestCheckTimeOutKillsTheProcessGroup(t *testing.T) {
	t.Parallel()
	dir, pipe := checked(t, `exec 3>"$pipe"; trap '' TERM HUP; (sleep 300 & sleep 300) & echo waiting; wait`, "2s")
	apptest.Do(t, dir, "--agent", "ada", "task", "claim", "a")
	end, reply := finishing(t, dir, pipe, os.O_RDONLY)
	refusal := (<-reply).Error
	require.NotNil(t, refusal)
	require.Equal(t, ops.CheckFailed, refusal.Code, refusal.Message)
	assert.Equal(t, "waiting\ntimed out after 2s, and was killed", refusal.Details.Results[0].Output)

	// The pipe ends only when every process that inherited it has.
	ended := make(chan struct{})
	go func() { _, _ = io.Copy(io.Discard, end); close(ended) }()
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Fatal("a process of the check is still running")
	}
}

func TestCheckKeepsTheLeaseAlive(t *testing.T) {
	t.Parallel()
	dir, pipe := checked(t, `cat "$pipe"`, "5m")
	apptest.Do(t, dir, "--agent", "ada", "task", "claim", "a", "--ttl", "4s")
	firstExpiry := time.Now().Add(4 * time.Second)
	end, reply := finishing(t, dir, pipe, os.O_WRONLY)
	require.Eventually(t, func() bool {
		return time.Now().After(firstExpiry) && gittest.Git(t, dir, "log", "--oneline", "--grep=Lodestar-Op: task.renew", "refs/lodestar/plans/backlog") != ""
	}, time.Minute, 100*time.Millisecond)

	rival := apptest.Try[struct{}](dir, "--agent", "bob", "task", "claim", "a")
	require.NotNil(t, rival.Error)
	assert.Equal(t, ops.AlreadyClaimed, rival.Error.Code)
	require.NoError(t, end.Close())
	assert.Nil(t, (<-reply).Error)
}

func TestCheckIsFencedAfterwards(t *testing.T) {
	t.Parallel()
	// With the short lease, a renewal finds the loss and ends the check. With the long one, the check passes first.
	for ttl, letPass := range map[string]bool{"2s": false, "1h": true} {
		t.Run(ttl, func(t *testing.T) {
			t.Parallel()
			dir, pipe := checked(t, `cat "$pipe"`, "1m")
			apptest.Do(t, dir, "--agent", "ada", "task", "claim", "a", "--ttl", ttl)
			end, reply := finishing(t, dir, pipe, os.O_WRONLY)
			apptest.Do(t, dir, "--agent", "bob", "task", "release", "a", "--force")
			apptest.Do(t, dir, "--agent", "bob", "task", "claim", "a")
			if letPass {
				require.NoError(t, end.Close())
			}
			refusal := (<-reply).Error
			require.NotNil(t, refusal)
			assert.Equal(t, ops.LeaseLost, refusal.Code, refusal.Message)
			apptest.Do(t, dir, "--agent", "bob", "task", "renew", "a")
		})
	}
}
