package agentcmd

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCodexCountsOnlyWhatThisProcessSpends(t *testing.T) {
	home := t.TempDir()
	t.Setenv("CODEX_HOME", home)
	path := filepath.Join(home, "sessions/2026/01/02/rollout-2026-01-02T03-04-05-abc.jsonl")
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	count := func(age time.Duration, input int) string {
		return fmt.Sprintf(`{"timestamp":%q,"payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":%d}}}}`+"\n",
			time.Now().Add(-age).Format(time.RFC3339), input)
	}
	session := count(time.Hour, 1000) + count(-time.Hour, 1200) + count(-time.Hour, 1500)
	reader := codex{}.NewReader()
	assert.Equal(t, "abc", reader.Line([]byte(`{"type":"thread.started","thread_id":"abc"}`)).Session)
	assert.Zero(t, reader.(Meter).Unreported(""))

	require.NoError(t, os.WriteFile(path, []byte(session[:len(session)-9]), 0o600))
	assert.Equal(t, Usage{InputTokens: 200}, reader.(Meter).Unreported(""), "half a line waits")
	require.NoError(t, os.WriteFile(path, []byte(session), 0o600))
	assert.Equal(t, Usage{InputTokens: 300}, reader.(Meter).Unreported(""))
	last := reader.Line([]byte(`{"type":"turn.completed","usage":{"input_tokens":1550}}`))
	assert.Equal(t, Usage{InputTokens: 50}, last.Usage)
	assert.Zero(t, reader.(Meter).Unreported(""))
}

func TestCopilotCountsEachCallOnce(t *testing.T) {
	job := newJob(t)
	span := `{"type":"span","attributes":{"gen_ai.operation.name":%q,"gen_ai.usage.input_tokens":9,"gen_ai.usage.output_tokens":2}}` + "\n"
	_, err := job.write(copilotSpans, fmt.Appendf(nil, span+span+span, "chat", "chat", "invoke_agent"))
	require.NoError(t, err)
	meter := copilot{}.NewReader().(Meter)
	assert.Equal(t, Usage{InputTokens: 18, OutputTokens: 4}, meter.Unreported(job.Scratch))
	assert.Zero(t, meter.Unreported(job.Scratch))

	launch(t, "copilot", job)
	assert.Zero(t, copilot{}.NewReader().(Meter).Unreported(job.Scratch), "the next process starts from nothing")
}

func TestCopilotLeavesTheUsersTelemetryAlone(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:1")
	assert.NotContains(t, fmt.Sprint(launch(t, "copilot", newJob(t)).Env), "OTEL")
	assert.False(t, copilot{}.Abilities().LiveTokens)
}
