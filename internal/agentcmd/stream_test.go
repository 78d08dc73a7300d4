package agentcmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/term"
)

// stream returns a finished run of a host. test/hosts records those of the agent programs.
func stream(t *testing.T, host string) []string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", host+".jsonl"))
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(content)), "\n")
}

// follow feeds lines to a reader, and returns the whole log, the last Doing and the sum of the usage.
func follow(reader Reader, lines ...string) Report {
	var all Report
	for _, line := range lines {
		report := reader.Line([]byte(line))
		all.add(report)
		all.Usage.add(report.Usage)
	}
	return all
}

// TestRecordedRun reads runs in which the model writes a file, runs a command, ticks its task and finishes.
func TestRecordedRun(t *testing.T) {
	for host, want := range map[string][2]int64{
		"claude": {500, 50}, "codex": {400, 40}, "gemini": {400, 40}, "opencode": {400, 40},
		"copilot": {}, // Its tokens are not in the stream.
	} {
		t.Run(host, func(t *testing.T) {
			lines, reader := stream(t, host), Named(host).NewReader()
			all := follow(reader, lines...)
			assert.Regexp(t, `(?s)greeting\.txt.*Run git status --short.*task_tick.*Done\.\nAll pass\.`, all.Text)
			assert.NotContains(t, all.Text, `{"type"`, "an event was not understood")
			assert.Equal(t, want, [2]int64{all.Usage.InputTokens, all.Usage.OutputTokens})
			assert.Equal(t, Ending{Answer: "Done.\nAll pass."}, reader.End(0, "rate limit exceeded, retrying"))

			reader = Named(host).NewReader()
			var doings []string
			var session string
			for _, line := range lines {
				report := reader.Line([]byte(line))
				doings = append(doings, report.Doing)
				session += report.Session
			}
			assert.Contains(t, doings, "Run git status --short")
			assert.NotEmpty(t, session)
		})
	}
}

func TestGarbageIsText(t *testing.T) {
	for _, host := range Hosts() {
		reader := host.NewReader()
		for _, line := range []string{"", "Update available", "\xff\x00", "null", "42", `"text"`, "[1]", "{}", `{"type":7}`, `{"type":"novel"}`, `{"type":"result"`} {
			assert.Equal(t, Report{Text: line}, reader.Line([]byte(line)), host.Name())
		}
		assert.Zero(t, reader.End(0, ""), host.Name())
		follow(reader, stream(t, host.Name())...)
		assert.Equal(t, Ending{Answer: "Done.\nAll pass."}, reader.End(0, ""), host.Name())
	}
}

func TestDoingIsOneShortLine(t *testing.T) {
	report := called("Bash", toolInput{Command: "echo \x1b[31m" + strings.Repeat("x", 500) + "\nsecond"}, "")
	assert.LessOrEqual(t, term.Width(report.Doing), widestDoing)
	assert.NotContains(t, report.Doing, "\x1b")
	assert.NotContains(t, report.Doing, "\n")
	assert.Contains(t, report.Text, "second")
}

func TestFailures(t *testing.T) {
	const rejected = `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1800000000}}`
	for _, test := range []struct {
		host, events, failure string
		limited               bool
		resetAt               time.Time
		resetIn               time.Duration
	}{
		{host: "claude", events: `{"type":"result","subtype":"success","is_error":true,"result":"Not logged in"}`, failure: "Not logged in"},
		{host: "claude", events: `{"type":"result","subtype":"error_max_budget_usd","errors":[]}`, failure: "error_max_budget_usd"},
		{host: "claude", events: `{"type":"result","is_error":true,"api_error_status":429,"result":"No"}`, failure: "No", limited: true},
		{host: "claude", events: rejected + `
			{"type":"assistant","error":"rate_limit","message":{"id":"m","content":[{"type":"text","text":"Wait"}]}}
			{"type":"result","subtype":"success","is_error":true,"result":"Wait"}`, failure: "Wait", limited: true, resetAt: time.Unix(1800000000, 0)},
		{host: "claude", events: rejected + `
			{"type":"assistant","message":{"id":"m","content":[]}}
			{"type":"result","subtype":"error_during_execution","errors":["Crash"]}`, failure: "Crash"},
		{host: "codex", events: `{"type":"turn.failed","error":{"message":"Unauthorized"}}`, failure: "Unauthorized"},
		{host: "codex", events: `{"type":"turn.failed"}`, failure: "the host reported a failure without a reason"},
		{
			host: "codex", events: `{"type":"error","message":"You’ve hit your usage limit. Try again at Jan 2nd, 2027 3:04 PM."}
			{"type":"turn.failed","error":{"message":"You’ve hit your usage limit. Try again at Jan 2nd, 2027 3:04 PM."}}`,
			failure: "You’ve hit your usage limit. Try again at Jan 2nd, 2027 3:04 PM.",
			limited: true, resetAt: time.Date(2027, 1, 2, 15, 5, 0, 0, time.Local),
		},
		{host: "gemini", events: `{"type":"error","severity":"error","message":"Empty reply"}
			{"type":"result","status":"error"}`, failure: "Empty reply"},
		{
			host: "gemini", events: `{"type":"result","status":"error","error":{"type":"TerminalQuotaError","message":"Your quota will reset after 2h5m."}}`,
			failure: "Your quota will reset after 2h5m.", limited: true, resetIn: 125 * time.Minute,
		},
		{host: "opencode", events: `{"type":"error","error":{"name":"MessageOutputLengthError","data":{}}}`, failure: "MessageOutputLengthError"},
		{
			host: "opencode", events: `{"type":"error","error":{"name":"APIError","data":{"message":"No","statusCode":429,"responseHeaders":{"retry-after":"90"}}}}`,
			failure: "No", limited: true, resetIn: 90 * time.Second,
		},
		{host: "copilot", events: `{"type":"result","exitCode":1}`, failure: "copilot ended with status 1"},
		{host: "copilot", events: `{"type":"session.error","data":{"errorType":"quota","message":"No"}}
			{"type":"result","exitCode":1}`, failure: "No", limited: true},
	} {
		t.Run(test.host+" "+test.failure, func(t *testing.T) {
			before, reader := time.Now(), Named(test.host).NewReader()
			assert.Equal(t, 1, strings.Count(follow(reader, strings.Split(test.events, "\n")...).Text, "error: "+test.failure))
			got := reader.End(0, "")
			if test.resetIn > 0 {
				assert.WithinRange(t, got.ResetAt.Add(-test.resetIn), before, time.Now())
				test.resetAt = got.ResetAt
			}
			unusable := test.failure == "Not logged in" || test.failure == "Unauthorized"
			assert.Equal(t, Ending{Failure: test.failure, Limited: test.limited, ResetAt: test.resetAt, Unusable: unusable}, got)
		})
	}
}

func TestLimitOnStandardError(t *testing.T) {
	for _, host := range Hosts() {
		if host.Name() == "builtin" {
			continue // it always says why it ends in an event
		}
		assert.True(t, host.NewReader().End(1, "starting\nQuota exceeded\n").Limited, host.Name())
		assert.False(t, host.NewReader().End(1, "Quota exceeded, retrying\nout of memory\n").Limited, host.Name())
		assert.False(t, host.NewReader().End(-1, "Quota exceeded").Limited, host.Name())
	}
}

func TestResetTime(t *testing.T) {
	now := time.Date(2027, 1, 2, 9, 0, 0, 0, time.FixedZone("", 3600))
	for text, delay := range map[string]time.Duration{
		"or try again at 3:04 PM.":                  6*time.Hour + 5*time.Minute,
		"Try again at Jan 3rd, 2027 9:00 AM.":       24*time.Hour + time.Minute,
		"Your quota will reset after 1h2m3s.":       time.Hour + 2*time.Minute + 3*time.Second,
		"Please retry in 12.5s. See 3 more":         12500 * time.Millisecond,
		"Please try again in 20ms":                  20 * time.Millisecond,
		"try again in 2 days, 3 hours and 1 minute": 51*time.Hour + time.Minute,
	} {
		assert.Equal(t, delay, resetTime(text, now).Sub(now), text)
	}
	for _, text := range []string{"", "Try again later.", "try again in 1 month", "retry in 3 attempts", "try again at 77:00 PM"} {
		assert.Zero(t, resetTime(text, now), text)
	}
}
