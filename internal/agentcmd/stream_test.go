package agentcmd

import (
	"os"
	"path/filepath"
	"slices"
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

func TestFinishedRun(t *testing.T) {
	for host, want := range map[string]struct {
		log []string
		// early is what is known without the last event.
		early, usage Usage
	}{
		"claude": {[]string{
			"Started opus", "warning: MCP server lodestar: failed", "Adding the usage limit.", "Edit api/server.go",
			"failed: File has not been read", "failed: Denied", "retrying: overloaded", "Run go test ./...", "Done.", "All pass.",
		}, Usage{250, 26, 0}, Usage{300, 40, 0.25}},
		"codex": {[]string{
			"Started", "error: Reconnecting... 1/5 (rate limit reached)", "Edit api/server.go", "Write new.go", "Delete old.go",
			"Run go test ./...", "failed: go test ./...: exit status 1", "lodestar.task_tick api", "failed: timed out",
			"warning: Long thread", "Done.", "All pass.",
		}, Usage{}, Usage{300, 40, 0}},
		"gemini": {[]string{
			"Started pro", "Adding the usage limit.", "Edit api/server.go", "failed: No match", "Run go test ./...",
			"warning: Loop detected", "Done.", "All pass.",
		}, Usage{}, Usage{300, 40, 0}},
		"opencode": {[]string{
			"Edit api/server.go", "Run git push", "failed: Denied", "error: Too long", "Done.", "All pass.",
		}, Usage{100, 20, 0.125}, Usage{300, 40, 0.25}},
		"copilot": {[]string{
			"Adding the usage limit.", "Edit api/server.go", "failed: No match", "Edit", "Done.", "All pass.", "Explored.",
			"warning: Slow down",
		}, Usage{0, 40, 0.25}, Usage{0, 40, 0.25}},
	} {
		t.Run(host, func(t *testing.T) {
			lines, reader := stream(t, host), Named(host).NewReader()
			if strings.Contains(strings.Join(lines, ""), "greeting.txt") {
				checkRecorded(t, Named(host))
				return
			}
			all := follow(reader, lines...)
			assert.Equal(t, want.log, strings.Split(all.Text, "\n"))
			assert.Equal(t, want.usage, all.Usage)
			assert.Equal(t, Ending{Answer: "Done.\nAll pass."}, reader.End(0, "rate limit exceeded, retrying"))
			assert.Zero(t, follow(reader, lines...).Usage, "a repeated event costs nothing")
			assert.Equal(t, want.early, follow(Named(host).NewReader(), lines[:len(lines)-1]...).Usage)

			edit := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "api/server.go") })
			doing := "Edit api/server.go"
			if host == "codex" {
				doing = "Delete old.go"
			}
			assert.Equal(t, doing, follow(Named(host).NewReader(), lines[:edit+1]...).Doing)
		})
	}
}

// checkRecorded reads a run in which the model writes a file, runs a command, ticks its task and finishes.
func checkRecorded(t *testing.T, host Host) {
	reader := host.NewReader()
	all := follow(reader, stream(t, host.Name())...)
	assert.Regexp(t, `(?s)greeting\.txt.*git status --short.*task_tick.*Done\.\nAll pass\.`, all.Text)
	assert.NotContains(t, all.Text, `{"type"`, "an event was not understood")
	assert.Equal(t, Ending{Answer: "Done.\nAll pass."}, reader.End(0, "rate limit exceeded, retrying"))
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
