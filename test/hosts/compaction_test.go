//go:build linux

package hosts

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/runner"
	"lodestar/internal/testutil/standin"
)

// onHost runs a case that only one host has.
func onHost(t *testing.T, name string, test func(p *project)) {
	if skipReason != "" {
		t.Skip(skipReason)
	}
	if _, err := os.Stat(programPath(hosts[name])); err != nil {
		t.Skipf("the program is not installed: %v", err)
	}
	t.Parallel()
	test(newProject(t, name))
}

// overflowing is the Messages protocol of a model whose context is full once, when it is about to call a tool of
// Lodestar's.
type overflowing struct {
	standin.Protocol
	overflowed bool
}

func (o *overflowing) Answer(w http.ResponseWriter, request standin.Request, turn standin.Turn) bool {
	if o.overflowed || turn.Tool == "" {
		return o.Protocol.Answer(w, request, turn)
	}
	o.overflowed = true
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_, _ = io.WriteString(w, `{"type": "error", "error": {"type": "invalid_request_error",
		"message": "prompt is too long: 210000 tokens > 200000 maximum"}}`)
	return false
}

// assertCompacted checks that the model has lost the start of the conversation, and still has its instructions.
func (p *project) assertCompacted(result outcome) {
	require.Equal(p, runner.Finished, result.Outcome)
	requests := p.model.Requests()
	last := requests[len(requests)-1]
	assert.NotContains(p, last.Results, "call_000", "the conversation was not compacted")
	assert.True(p, strings.Contains(last.Body, "lodestar task ask"), "the model still has the standing instructions")
}

func TestOpenCodeOverflow(t *testing.T) {
	onHost(t, "opencode", func(p *project) {
		p.model = standin.Start(p, &overflowing{Protocol: p.host.protocol()}, greet, tick, finish)
		p.assertCompacted(p.run("--attempts", "1"))
	})
}

// TestGeminiCompaction has two attempts, since Gemini CLI compacts only what comes before a message from the user.
func TestGeminiCompaction(t *testing.T) {
	onHost(t, "gemini", func(p *project) {
		full := standin.Turn{Shell: "git status", InputTokens: 700_000, OutputTokens: 10}
		long := standin.Turn{Write: "long.txt", Content: strings.Repeat("Many words.\n", 5000)}
		p.script(greet, long, finish, full, tick, finish)
		p.assertCompacted(p.run("--attempts", "2"))
	})
}
