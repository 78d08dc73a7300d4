package e2e

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/testutil/apptest"
)

// doAll runs commands. What follows a bar is one last argument.
func doAll(t *testing.T, dir string, commands ...string) {
	t.Helper()
	for _, command := range commands {
		words, text, _ := strings.Cut(command, "|")
		args := strings.Fields(words)
		if text != "" {
			args = append(args, text)
		}
		apptest.Do(t, dir, args...)
	}
}

func refusal(t *testing.T, code ops.Code, dir string, args ...string) string {
	t.Helper()
	reply := apptest.Try[struct{}](dir, args...)
	require.False(t, reply.OK, "lodestar %q", args)
	require.Equal(t, code, reply.Error.Code, reply.Error.Message)
	return reply.Error.Message
}

// stopIfStuck ends a process with the test, or sooner if the test would hang on it.
func stopIfStuck(t *testing.T, cmd *exec.Cmd) {
	timer := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { _, _, _ = timer.Stop(), cmd.Process.Kill(), cmd.Wait() })
}
