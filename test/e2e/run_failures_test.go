//go:build unix

package e2e

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/runner"
	"lodestar/plan"
)

// standInForClaude installs a script under the name of Claude Code. Its function fails ends it with the host's error.
func (p project) standInForClaude(script string) {
	p.write("claude", "#!/bin/sh\n"+workerPreamble+`
		fails() { echo '{"type":"result","subtype":"success","is_error":true,"result":"'"$1"'"}'; exit 1; }
		`+script)
}

func TestRunStopsOnABadKey(t *testing.T) {
	p := newProject(t, "a", "b")
	p.standInForClaude(`fails "Invalid API key"`)
	s := p.start("", "--host", "claude", "--jobs", "1").ends(runner.Failed)
	assert.Contains(t, s.refusal.Message, "Invalid API key")
	assert.Len(t, s.all(runner.Started, ""), 1)
	assert.Equal(t, plan.Ready, p.task("a").Status)
}

func TestRunWaitsOutAnOutage(t *testing.T) {
	p := newProject(t, "a")
	p.standInForClaude(`first && fails "API Error: 529 Overloaded"; first again && fails "Connection error"; echo $N >a`)
	s := p.finishes("", "--host", "claude", "--attempts", "1", "--limit-wait", "10ms")
	assert.Len(t, s.all(runner.Limited, "a"), 2)
	assert.Equal(t, "1", p.landed("a"))
}

func TestRunCountsAFailedTestOfARateLimiter(t *testing.T) {
	p := newProject(t, "a")
	s := p.start(`echo "FAIL: got 429 rate limit exceeded"; exit 1`, "--attempts", "1").ends(runner.NeedsPerson)
	assert.Empty(t, s.all(runner.Limited, ""))
}

func TestRunShowsAFailedCheckAndNamesEarlierEdits(t *testing.T) {
	p := newProject(t, "a")
	p.configure(`checks: [{name: fed, run: "test -e fed || { echo still hungry; false; }"}]`)
	s := p.finishes(`if first; then touch bowl; else touch fed; fi`)
	assert.Contains(t, s.await(runner.Retry, "a").Text, "\nfed: still hungry")
	assert.NotContains(t, p.note("a.1"), "ALREADY THERE")
	assert.Regexp(t, `(?s)Do a.*ALREADY THERE.*bowl`, p.note("a.2"))
}

func TestRunStopsWhenTheBaseFailsACheck(t *testing.T) {
	p := newProject(t, "a", "b", "c")
	p.configure(`checks: [{name: unit, run: "echo no node_modules; false"}]`)
	s := p.start(`echo $N >$T`, "--jobs", "1", "--attempts", "2")
	s.exits(ops.CheckFailed.Exit(), ops.CheckFailed)
	assert.Contains(t, s.refusal.Message, "also fails on the untouched base")
	assert.Contains(t, s.refusal.Details.Results[0].Output, "no node_modules")
	assert.Len(t, s.all(runner.Started, ""), 3)
	assert.Equal(t, plan.Ready, p.task("b").Status)
}

func TestRunGoesOnWhenTheBasePassesACheck(t *testing.T) {
	p := newProject(t, "a", "b")
	p.configure(`checks: [{name: tidy, run: "! test -e mess"}]`)
	p.finishes(`touch $T; if first; then touch mess; else rm mess; fi`)
}

func TestRunEndsAWorkerThatLingers(t *testing.T) {
	p := newProject(t, "a")
	s := p.finishes(`echo work >a; lodestar task done a --commit; hang`, "--attempts", "1")
	assert.Len(t, s.all(runner.Started, "a"), 1)
	assert.Equal(t, "work", p.landed("a"))
}

func TestRunStoresUsageAsItHappens(t *testing.T) {
	p := newProject(t, "a")
	s := p.start(`echo '{"usage":{"input_tokens":100}}'; hang`)
	p.eventually("stored usage", func() bool { return p.task("a").Usage.InputTokens == 100 })
	s.signal(syscall.SIGKILL)
	s.exits(-1, "")
	assert.Equal(t, ops.Spending{InputTokens: 100}, p.plan().Usage)
}

func TestRunSaysThatABudgetCannotBeEnforced(t *testing.T) {
	p := newProject(t, "a")
	p.write("gemini", "#!/bin/sh\necho work >a\n")
	s := p.finishes("", "--host", "gemini", "--budget", "1")
	warning := s.await(runner.Warning, "")
	assert.Contains(t, warning.Text, "--budget cannot be enforced: gemini")
	assert.False(t, warning.At.After(s.await(runner.Started, "a").At))
}

// startsConversation has a stand-in for Claude Code keep its arguments, and name its conversation.
const startsConversation = `echo "$@" >"$NOTES/args.$N"; echo '{"type":"system","subtype":"init","session_id":"s1"}'
`

func TestRunResumesAConversation(t *testing.T) {
	p := newProject(t, "a")
	p.configure(`checks: [{name: fed, run: "test -e fed || { echo still hungry; false; }"}]`)
	p.standInForClaude(startsConversation + `if first; then touch bowl; else touch fed; fi`)
	p.finishes("", "--host", "claude")
	assert.Contains(t, p.note("args.1"), "Nobody is watching")
	assert.NotContains(t, p.note("args.1"), "--resume")
	assert.Contains(t, p.note("args.2"), "--resume s1")
	assert.Contains(t, p.note("a.2"), "still hungry")
	assert.NotContains(t, p.note("a.2"), "Do a")
}

func TestRunStartsAnewWhenResumingFails(t *testing.T) {
	p := newProject(t, "a")
	p.standInForClaude(`case "$*" in *--resume*) echo No conversation found >&2; exit 1;; esac
		` + startsConversation + `first && { touch bowl; fails Crash; }; touch fed`)
	s := p.finishes("", "--host", "claude", "--attempts", "2")
	assert.Len(t, s.all(runner.Started, "a"), 3)
	assert.Regexp(t, `(?s)Do a.*ALREADY THERE.*bowl.*Crash`, p.note("a.2"))
}

func TestRunSaysWhatWasRefused(t *testing.T) {
	p := newProject(t, "fails", "idle")
	p.standInForClaude(`echo '{"type":"system","subtype":"permission_denied","tool_name":"WebFetch"}'; [ $T = idle ]`)
	s := p.start("", "--host", "claude", "--attempts", "1").ends(runner.NeedsPerson)
	for _, task := range []string{"fails", "idle"} {
		assert.Contains(t, p.task(task).Reason, "refused: WebFetch")
		log, err := os.ReadFile(s.await(runner.Started, task).Log)
		require.NoError(t, err)
		assert.Contains(t, string(log), "refused: WebFetch")
	}
	p.do("task", "answer", "p/idle", "--text", "Do without it")
}

func TestRunTakesUpAnAnsweredTask(t *testing.T) {
	p := newProject(t, "a")
	// The second question is answered before its worker exits.
	s := p.start(`ask() { lodestar task ask $T --text "$1"; }
		first && { ask Which; exit 1; }
		first again && { ask Why; await answered; exit; }
		echo $N >a`, "--wait", "--attempts", "1")
	assert.Contains(t, s.await(runner.Waiting, "a").Text, "task answer p/a")
	p.do("task", "answer", "p/a", "--text", "This")
	p.eventually("the second question", func() bool { return p.task("a").Reason == "Why" })
	p.do("task", "answer", "p/a", "--text", "Because")
	p.write("answered", "")
	s.ends(runner.Finished)
	assert.Empty(t, s.all(runner.Retry, ""))
	assert.Equal(t, "1", p.landed("a"))
}
