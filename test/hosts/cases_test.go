//go:build linux

package hosts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/runner"
	"lodestar/internal/testutil/standin"
)

var (
	greet  = standin.Turn{Write: "greeting.txt", Content: "hello\n"}
	tick   = standin.Turn{Tool: "task_tick", Args: map[string]any{"task": "p/a", "all": true}}
	finish = standin.Turn{Say: "Done.\nAll pass."}
)

// TestLands is also the run that -record keeps.
func TestLands(t *testing.T) {
	eachHost(t, func(p *project) {
		p.script(greet, standin.Turn{Shell: "git status --short"}, tick, finish)
		result := p.run("--attempts", "1")
		require.Equal(p, runner.Finished, result.Outcome)
		assert.Equal(p, "hello", p.landed("greeting.txt"))
		assert.Contains(p, p.model.Requests()[0].Body, "Greet people")
		assert.Contains(p, p.model.Result(1), "?? greeting.txt")
		assert.GreaterOrEqual(p, p.task().Usage.OutputTokens, int64(40))
		p.recordStream()
	})
}
