package e2e

import (
	"bufio"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
)

// holdFirstLine starts a command that runs until it is stopped, and holds its first line against its schema.
func holdFirstLine(t *testing.T, args ...string) {
	t.Helper()
	cmd := apptest.Command(apptest.Repo(t), args...)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	defer func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}()
	line, err := bufio.NewReader(out).ReadBytes('\n')
	require.NoError(t, err)
	var reply map[string]any
	require.NoError(t, json.Unmarshal(line, &reply))
	require.Equal(t, true, reply["ok"], "%s", line)
	require.NoError(t, apptest.FitsSchema(args, string(line)))
}
