package e2e

import (
	"bufio"
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"lodestar/internal/apptest"
)

// holdFirstLine starts a command that runs until it is stopped, and holds its first line against its schema.
func holdFirstLine(t *testing.T, args ...string) {
	t.Helper()
	text, err := exec.Command("lodestar", append([]string{"--schema"}, args...)...).Output()
	require.NoError(t, err)
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal(text, &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)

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
	require.NoError(t, resolved.Validate(reply))
}
