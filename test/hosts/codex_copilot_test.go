//go:build linux

package hosts

import (
	"strings"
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
		assert.True(p, strings.Contains(p.model.Requests()[0].System, "task ask"), "the developer's message has the rules")
	})
}

// TestLodestarAsAWhole shows that Copilot, which cannot allow single commands of lodestar, refuses the others.
func TestLodestarAsAWhole(t *testing.T) {
	eachHost(t, func(p *project) {
		if p.name != "copilot" {
			p.Skip("only Copilot has to allow all of lodestar")
		}
		const refused = "denied due to the following rules"
		p.probe([]probe{
			{"lodestar task show p/a", "Greet people"},
			{"lodestar trust", refused},
			{"lodestar --json trust", refused},
			{"lodestar task cancel p/a", refused},
		})
		assert.True(p, strings.Contains(p.model.Requests()[0].System, "task ask"), "the system prompt has the rules")
	})
}
