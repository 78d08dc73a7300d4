//go:build linux

package hosts

import (
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/runner"
	"lodestar/internal/testutil/standin"
)

type claude struct{}

func (claude) program() string {
	return "@anthropic-ai/claude-code-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/claude"
}

func (claude) protocol() standin.Protocol {
	return standin.Messages{Call: func(turn standin.Turn) (string, map[string]any) {
		switch {
		case turn.Shell != "":
			return "Bash", map[string]any{"command": turn.Shell}
		case turn.Write != "":
			return "Write", map[string]any{"file_path": turn.Write, "content": turn.Content}
		default:
			return "mcp__lodestar__" + turn.Tool, turn.Args
		}
	}}
}

func (claude) configure(_ *testing.T, _, url string) []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + madeUpKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",
	}
}

func (claude) notOffered() map[string]string { return nil }

// newClaudeProject makes a project for a case that only Claude Code is taken through.
func newClaudeProject(t *testing.T) *project {
	skipUnlessRunnable(t, claude{})
	t.Parallel()
	return newProject(t, "claude")
}

func TestClaudeWithoutCredit(t *testing.T) {
	p := newClaudeProject(t)
	p.script(standin.Turn{Status: http.StatusPaymentRequired})
	result := p.run()
	assert.Equal(t, runner.Failed, result.Outcome)
	assert.Contains(t, result.refusal.Message, "Credit balance")
}

func TestClaudeWithoutLogin(t *testing.T) {
	p := newClaudeProject(t)
	p.env = append(p.env, "ANTHROPIC_API_KEY=")
	p.script()
	result := p.run()
	assert.Equal(t, runner.Failed, result.Outcome)
	assert.Contains(t, result.refusal.Message, "Not logged in")
}

func TestClaudeWaitsOutARateLimit(t *testing.T) {
	p := newClaudeProject(t)
	p.script(standin.Turn{Status: http.StatusTooManyRequests}, greet, tick, finish)
	p.onEvent = func(event runner.Event) {
		if event.Kind == runner.Limited {
			p.model.Recover()
		}
	}
	assert.Equal(t, runner.Finished, p.run("--attempts", "1", "--limit-wait", "1s").Outcome)
}

func TestClaudeWaitsForAProviderThatIsDown(t *testing.T) {
	p := newClaudeProject(t)
	p.script()
	closed := httptest.NewServer(nil)
	closed.Close()
	p.env = append(p.env, "ANTHROPIC_BASE_URL="+closed.URL, "CLAUDE_CODE_MAX_RETRIES=0")
	p.onEvent = func(event runner.Event) {
		if event.Kind == runner.Limited {
			assert.NoError(t, p.process.Signal(os.Interrupt))
		}
	}
	assert.Equal(t, runner.Interrupted, p.run("--attempts", "1").Outcome)
}

func TestClaudeKeepsItsRulesInTheSystemPrompt(t *testing.T) {
	p := newClaudeProject(t)
	p.script(greet, tick, finish)
	require.Equal(t, runner.Finished, p.run().Outcome)
	first := p.model.Requests()[0]
	assert.True(t, strings.Contains(first.System, "task ask"), "the system prompt says how to ask")
	assert.False(t, strings.Contains(first.Body, "task_claim"), "the worker is shown a tool that it may not call")
}
