//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/internal/testutil/apptest"
)

func TestInterruptDuringASlowHook(t *testing.T) {
	t.Parallel()
	for _, hook := range []string{"pre-commit", "commit-msg", "post-commit"} {
		t.Run(hook, func(t *testing.T) {
			t.Parallel()
			s, status := readyToMerge(t)
			before := s.git("rev-parse", "main")
			running, script := filepath.Join(t.TempDir(), "running"), filepath.Join(s.main, ".git", "hooks", hook)
			require.NoError(t, syscall.Mkfifo(running, 0o600))
			require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\nexec sleep 60 3>'"+running+"'\n"), 0o755))

			var out bytes.Buffer
			cmd := apptest.Command(s.main, "merge", "p")
			cmd.Stdout, cmd.SysProcAttr = &out, &syscall.SysProcAttr{Setpgid: true}
			require.NoError(t, cmd.Start())
			pipe, err := os.Open(running) // returns once the hook runs
			require.NoError(t, err)
			defer func() { _ = pipe.Close() }()
			// As from a terminal, the whole process group gets the signal.
			require.NoError(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
			_ = cmd.Wait() // the reply says how it ended

			var reply ops.Reply[merges.MergeResult]
			require.NoError(t, json.Unmarshal(out.Bytes(), &reply))
			if hook != "post-commit" {
				require.NotNil(t, reply.Error)
				assert.Equal(t, ops.Interrupted, reply.Error.Code, reply.Error.Message)
				assert.Equal(t, before, s.git("rev-parse", "main"))
				assert.Equal(t, status, s.git("status", "--porcelain"))
				s.assertTidy(s.worktree)
				require.NoError(t, os.Remove(script))
				apptest.Do(t, s.main, "merge", "p")
			}
			s.assertMergedOnce(status)
		})
	}
}
