package agentcmd

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClaudeLaunch(t *testing.T) {
	t.Setenv(claudeRetries, "")
	job := newJob(t)
	job.Standing, job.Resume, job.Permissions.Denied = "Nobody is watching.", "talk", []string{"git push"}
	got := launch(t, "claude", job)
	assert.Equal(t, job.Standing, valueOf(t, got.Argv, "--append-system-prompt"))
	assert.Equal(t, "talk", valueOf(t, got.Argv, "--resume"))
	assert.Equal(t, "Bash(git push *)", valueOf(t, got.Argv, "--disallowedTools"))
	assert.Equal(t, []string{claudeRetries + "=3"}, got.Env)

	t.Setenv(claudeRetries, "9")
	assert.Empty(t, launch(t, "claude", job).Env, "the user's own limit stays")
}

func TestClaudeCountsTokensBeforeItsResult(t *testing.T) {
	lines := stream(t, "claude")
	early := follow(claude{}.NewReader(), lines[:len(lines)-1]...)
	assert.Equal(t, Usage{InputTokens: 500, OutputTokens: 50}, early.Usage)
	whole := follow(claude{}.NewReader(), lines...).Usage
	assert.Positive(t, whole.CostUSD)
	assert.Equal(t, Usage{500, 50, whole.CostUSD}, whole)
	assert.True(t, slices.ContainsFunc(lines, func(line string) bool { return claude{}.NewReader().Line([]byte(line)).Session != "" }))
}

func TestClaudeLeavesOutWhatAResumedConversationSpentEarlier(t *testing.T) {
	report := claude{}.NewReader().Line([]byte(`{"type":"result","total_cost_usd":3,"modelUsage":{"m":{"inputTokens":30}},
		"model_usage_since_last_result":{"m":{"inputTokens":10,"costUSD":1}}}`))
	assert.Equal(t, Usage{InputTokens: 10, CostUSD: 1}, report.Usage)
}

func TestClaudeNamesWhatWasRefused(t *testing.T) {
	reader := claude{}.NewReader()
	reader.Line([]byte(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"git push"}}]}}`))
	report := reader.Line([]byte(`{"type":"system","subtype":"permission_denied","tool_name":"Bash","tool_use_id":"c"}`))
	assert.Equal(t, []string{"git push"}, report.Refused)
}

func TestClaudeKindsOfFailure(t *testing.T) {
	for kind, want := range map[string]Ending{
		"authentication_failed": {Failure: "No", Unusable: true},
		"billing_error":         {Failure: "No", Unusable: true},
		"server_error":          {Failure: "No", Outage: true},
		"rate_limit":            {Failure: "No", Limited: true},
		"unknown":               {Failure: "No"},
	} {
		reader := claude{}.NewReader()
		follow(reader, `{"type":"assistant","error":"`+kind+`"}`, `{"type":"result","is_error":true,"result":"No"}`)
		assert.Equal(t, want, reader.End(1, ""), kind)
	}
}
