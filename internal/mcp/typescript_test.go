package mcp_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

func TestTheTypeScriptSDKWorksAPlanToTheEnd(t *testing.T) {
	t.Parallel()
	client, err := filepath.Abs(filepath.Join("..", "..", "testdata", "mcp-client"))
	require.NoError(t, err)
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not on PATH")
	}
	if _, err := os.Stat(filepath.Join(client, "node_modules", "@modelcontextprotocol", "sdk")); err != nil {
		t.Skip("the TypeScript SDK is not installed: run npm ci in testdata/mcp-client")
	}
	// Reading the script here makes go test run again when it changes.
	script := filepath.Join(client, "work-plan.js")
	_, err = os.ReadFile(script)
	require.NoError(t, err)
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			dir := gittest.Repo(t)
			before := gittest.Git(t, dir, "rev-parse", "main")
			node := exec.CommandContext(t.Context(), "node", script)
			node.Dir = dir
			if transport == "http" {
				e := listen(t, serveCommand(dir, "--tools", "all", "--http", ":0"))
				node.Args, node.Env = append(node.Args, e.URL), append(node.Environ(), "LODESTAR_MCP_TOKEN="+e.Token)
			}
			out, err := node.CombinedOutput()
			require.NoError(t, err, "%s", out)
			assert.Equal(t, before, gittest.Git(t, dir, "rev-parse", "main^"))
			assert.Equal(t, "base.txt\nleft.txt\nright.txt\ntop.txt", gittest.Git(t, dir, "diff", "--name-only", before, "main"))
			assert.Empty(t, gittest.Git(t, dir, "status", "--porcelain"))
		})
	}
}
