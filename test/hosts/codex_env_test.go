//go:build linux

package hosts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/runner"
	"lodestar/internal/testutil/standin"
)

// TestCheckTool shows that a check has its variables when the worker runs it through MCP.
func TestCheckTool(t *testing.T) {
	eachHost(t, func(p *project) {
		if p.name != "codex" {
			p.Skip("only Codex filters the environment of an MCP server")
		}
		p.env = append(p.env, "PROJECT_MODE=plain")
		p.check(`test -e fed || { echo "mode is $PROJECT_MODE"; false; }`)
		p.script(standin.Turn{Tool: "check"}, standin.Turn{Write: "fed", Content: "yes\n"}, tick, finish)
		require.Equal(p, runner.Finished, p.run("--attempts", "1").Outcome)
		assert.Contains(p, p.model.Result(0), "mode is plain")
		assert.Contains(p, p.model.Requests()[0].System, "Report to Lodestar with its MCP tools")
	})
}
