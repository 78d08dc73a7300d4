//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/report"
	"lodestar/internal/runner"
	"lodestar/internal/testutil/apptest"
	"lodestar/plan"
)

func TestRunTakesAPlanToMain(t *testing.T) {
	p := newProject(t, "a", "b", "c\n**Depends on:** #a, #b")
	before := p.git("rev-parse", "main")
	// a and b can only end if they run at once, and c only if it has their work.
	s := p.finishes(`set -e; touch "$NOTES/$T"; await a; await b; [ $T != c ] || cat a b
		echo "$LODESTAR_AGENT $LODESTAR_LEASE" >$T; printf 'wrote \377\000%s\n' $T; echo aside >&2`, "--merge")
	assert.Equal(t, before, p.git("rev-parse", "main^"))
	assert.Equal(t, p.git("rev-parse", "main"), s.await(runner.Merged, "").Commit)
	assert.Regexp(t, `^p-\d-\S+ \S+$`, p.git("show", "main:c"))
	assert.Contains(t, p.note("a.1"), "Do a")
	assert.Empty(t, s.all(runner.Retry, ""))
	assert.Empty(t, s.all(runner.Warning, ""))
	log, err := os.ReadFile(s.await(runner.Started, "a").Log)
	require.NoError(t, err)
	assert.Contains(t, string(log), "aside\n")
	assert.Empty(t, p.git("status", "--porcelain"))
	assert.NotContains(t, p.git("worktree", "list"), "\n")
	assert.Empty(t, p.finishes("exit 1", "--merge").all(runner.Started, ""))
}

func TestRunHoldsAFailingTaskAndCarriesOn(t *testing.T) {
	p := newProject(t, "a", "b", "c\n**Depends on:** #a")
	s := p.start(`echo $N >>$T; [ $T != a ] || { echo no luck >&2; exit 3; }`, "--jobs", "1", "--merge").ends(runner.NeedsPerson)
	assert.Len(t, s.all(runner.Started, "a"), 3)
	assert.Equal(t, []string{"a"}, s.refusal.Details.Tasks)
	assert.Contains(t, p.note("a.2"), "no luck")
	assert.Contains(t, p.task("a").Reason, "exit status 3")
	assert.Equal(t, plan.Verified, p.task("b").Status)

	inShell(t, p.dir, s.await(runner.Ended, "").Needs[0].Cmd)
	p.finishes("true")
	assert.Equal(t, "1\n2\n3", p.landed("a"))
}

func TestRunRestartsACrashedWorker(t *testing.T) {
	p := newProject(t, "a")
	opened, closed := p.lifeline()
	s := p.start(`[ $N = 1 ] || { echo second >>a; exit; }
		echo first >a; lodestar task save $T --summary Halfway --next-action Onwards
		touch "$(git rev-parse --git-path index.lock)"; exec 3>"$NOTES/life"; sleep 600 & kill -s KILL $$`)
	opened()
	s.ends(runner.Finished)
	closed()
	assert.Regexp(t, `(?s)Halfway.*stopped early.*signal: killed.*kept in the worktree: a.*Onwards`, p.note("a.2"))
	assert.Equal(t, "first\nsecond", p.landed("a"))
}

func TestRunRestartsASilentWorker(t *testing.T) {
	p := newProject(t, "a")
	s := p.finishes(`first && hang; echo work >a`, "--silence", "500ms", "--attempts", "50")
	assert.Contains(t, s.await(runner.Retry, "a").Text, "printed nothing for 500ms")
}

func TestRunHoldsATaskAtTheTimeLimit(t *testing.T) {
	p := newProject(t, "a")
	s := p.start(`while sleep 0.1; do echo busy; done`, "--timeout", "500ms").ends(runner.NeedsPerson)
	assert.Len(t, s.all(runner.Started, "a"), 1)
	assert.Contains(t, p.task("a").Reason, "time limit")
}

func TestRunSendsUnfinishedWorkBack(t *testing.T) {
	p := newProject(t, "a\n**Tasks:**\n- [ ] Feed the cat")
	p.configure(`checks: [{name: fed, run: "test -e fed || { echo still hungry; false; }"}]`)
	hook := "#!/bin/sh\ntest -e tidy || { echo untidy; false; }\n"
	require.NoError(t, os.MkdirAll(filepath.Join(p.dir, ".git", "hooks"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(p.dir, ".git", "hooks", "pre-commit"), []byte(hook), 0o755))
	p.finishes(`case $N in 1) touch a;; 2) lodestar task tick $T --all;; 3) touch tidy;; 4) touch fed;; esac`, "--attempts", "4")
	assert.Regexp(t, `(?s)LAST ATTEMPT FAILED.*Feed the cat`, p.note("a.2"))
	assert.Regexp(t, `(?s)LAST ATTEMPT FAILED.*untidy`, p.note("a.3"))
	assert.Regexp(t, `(?s)LAST ATTEMPT FAILED.*still hungry`, p.note("a.4"))
}

// afterA has b's worker begin before a has landed, and end after that.
const afterA = `touch "$NOTES/$T"; await b; [ $T = a ] || await landed
`

func (p project) landAFirst(script string, flags ...string) *supervisor {
	s := p.start(afterA+script, flags...)
	s.await(runner.Landed, "a")
	p.write("landed", "")
	return s
}

func TestRunHasConflictsResolved(t *testing.T) {
	p := newProject(t, "a", "b")
	// The second attempt leaves the markers, and none of them runs git.
	p.landAFirst(`case $N in 1) echo $T >same;; 3) grep -x '[ab]' same | sort >both; mv both same;; esac`).ends(runner.Finished)
	assert.Regexp(t, `(?s)LAST ATTEMPT FAILED.*conflicts.*same`, p.note("b.2"))
	assert.Regexp(t, `(?s)LAST ATTEMPT FAILED.*conflict.*same`, p.note("b.3"))
	assert.Equal(t, "a\nb", p.landed("same"))
}

func TestRunCatchesWorkThatOnlyFailsTogether(t *testing.T) {
	p := newProject(t, "a", "b")
	p.configure(`checks: [{name: apart, run: "! ls a b"}]`)
	p.landAFirst(`if [ $N = 1 ]; then echo $T >$T; else test -e a && mv b c; fi`).ends(runner.Finished)
	assert.Regexp(t, `(?s)LAST ATTEMPT FAILED.*apart`, p.note("b.2"))
	assert.Equal(t, "b", p.landed("c"))
}

func TestRunWithWorkersThatReportThemselves(t *testing.T) {
	p := newProject(t, "done", "verified", "crashed", "released", "split")
	s := p.finishes(`echo work >>$T; case $T in
		done) lodestar task done $T --commit;;
		verified) lodestar task done $T --commit --verify;;
		crashed) lodestar task done $T --commit; exit 1;;
		released) [ $N = 2 ] || lodestar task release $T;;
		split) ! first || lodestar task create --plan p --parent split --id part --title Part;;
		esac`)
	for _, task := range []string{"done", "verified", "crashed", "part"} {
		assert.Equal(t, "work", p.landed(task))
	}
	assert.Equal(t, "work\nwork", p.landed("released"))
	assert.Contains(t, p.landed("split"), "work")
	assert.Contains(t, s.await(runner.Retry, "released").Text, "gave the task up")
}

func TestRunCountsFailuresAcrossJobs(t *testing.T) {
	p := newProject(t, "a")
	p.configure(`checks: [{name: never, run: "false", at: [verify]}]`)
	s := p.start(`echo work >>a; lodestar task done a --commit; exit 1`).ends(runner.NeedsPerson)
	assert.Len(t, s.all(runner.Started, "a"), 2)
}

func TestRunMakesADeletedWorktreeAgain(t *testing.T) {
	p := newProject(t, "a")
	p.finishes(`first && { rm -rf "$PWD"; exit 1; }; echo work >a`)
	assert.Equal(t, "work", p.landed("a"))
}

func TestRunWaitsForASignOff(t *testing.T) {
	p := newProject(t, "a")
	p.configure(`checks: [{name: look, sign_off: true}]`)
	assert.Len(t, p.start("echo work >a").ends(runner.NeedsPerson).all(runner.Waiting, "a"), 1)
	p.do("agent", "leave")
	p.git("config", "user.name", "Ada")
	s := p.start("exit 1", "--wait")
	s.await(runner.Waiting, "a")
	p.do("check", "p/a", "--sign-off", "look")
	s.ends(runner.Finished)
	assert.Equal(t, "work", p.landed("a"))
}

func TestRunWaitsOutAUsageLimit(t *testing.T) {
	p := newProject(t, "a")
	s := p.finishes(`first && exit 75; first again && { echo Usage limit reached >&2; exit 1; }; echo $N >a`, "--attempts", "1", "--limit-wait", "10ms")
	assert.Len(t, s.all(runner.Limited, "a"), 2)
	assert.Equal(t, "1", p.landed("a"))
}

func TestRunStopsWhenALaunchFails(t *testing.T) {
	p := newProject(t, "a", "b\n**Depends on:** #c\n**Role:** broken", "c")
	opened, closed := p.lifeline()
	broken := p.write("broken", "#!/no/such/interpreter\n")
	s := p.start(`[ $T = a ] || { await a; exit; }; echo work >a; exec 3>"$NOTES/life"; touch "$NOTES/a"; hang`, "--role", "broken="+broken)
	opened()
	s.ends(runner.Failed)
	closed()
	assert.Equal(t, plan.Ready, p.task("b").Status)
	p.finishes("true")
	assert.Equal(t, "work", p.landed("a"))
}

func TestRunRenewsLeasesAndShowsActivity(t *testing.T) {
	p := newProject(t, "a")
	p.configure("lease: {ttl: 400ms}")
	s := p.start(`echo reading the manual; await go; touch a`)
	s.await(runner.Doing, "a")
	roster := apptest.Run[report.StatusResult](t, p.dir, "status").Agents
	assert.True(t, slices.ContainsFunc(roster, func(a agents.Agent) bool { return a.Doing == "reading the manual" }), roster)
	p.eventually("three renewals", func() bool {
		return strings.Count(p.git("log", "--format=%s", "refs/lodestar/plans/p"), "renew") >= 3
	})
	p.write("go", "")
	assert.Len(t, s.ends(runner.Finished).all(runner.Started, ""), 1)
	assert.Len(t, apptest.Run[report.StatusResult](t, p.dir, "status").Agents, 1)
}

func TestRunSumsCostsAndKeepsToTheBudget(t *testing.T) {
	p := newProject(t, "a", "b\n**Depends on:** #a")
	const spend = `echo '{"usage":{"input_tokens":100,"output_tokens":10,"cost_usd":0.25}}'; echo work >>$T;`
	p.start(spend+`[ $T = a ] || hang`, "--budget", "0.40").ends(runner.OverBudget)
	assert.Empty(t, p.start(spend, "--budget-tokens", "220").ends(runner.OverBudget).all(runner.Started, ""))
	s := p.finishes(spend, "--budget", "5")
	assert.Equal(t, ops.Spending{InputTokens: 200, OutputTokens: 20, CostUSD: 0.5}, p.task("b").Usage)
	assert.Equal(t, ops.Spending{InputTokens: 300, OutputTokens: 30, CostUSD: 0.75}, p.plan().Usage)
	assert.Equal(t, p.plan().Usage, s.await(runner.Ended, "").Usage)
	assert.Equal(t, "work\nwork", p.landed("b"))
}

func TestRunStartsAHostByItsName(t *testing.T) {
	p := newProject(t, "a")
	p.write("claude", "#!/bin/sh\n"+workerPreamble+`echo "$@" >a
		echo '{"type":"result","subtype":"success","result":"All done","total_cost_usd":0.5,"usage":{"input_tokens":7,"output_tokens":3}}'`)
	p.finishes("", "--host", "claude", "--host-arg", "--model=small", "--budget", "2")
	assert.Regexp(t, `--permission-mode acceptEdits.* --max-budget-usd 2.* --model=small$`, p.landed("a"))
	assert.Contains(t, p.note("a.1"), "Do a")
	assert.Equal(t, ops.Spending{InputTokens: 7, OutputTokens: 3, CostUSD: 0.5}, p.task("a").Usage)
	p.do("handoff", "get", "p/a", "--kind", "result")
}

func TestRunLosesNoOutputToASlowReader(t *testing.T) {
	p := newProject(t, "a")
	// This fits the worker's pipe, and as events it fills the supervisor's.
	s := p.start(`seq 1000; sleep 0.2; echo last words; touch "$NOTES/over"`)
	p.eventually("the worker's end", func() bool { _, err := os.Stat(filepath.Join(p.notes, "over")); return err == nil })
	time.Sleep(2500 * time.Millisecond) // the reader's stall is what is tested
	output := s.ends(runner.Finished).all(runner.Output, "a")
	assert.Equal(t, "last words", output[len(output)-1].Text)
}
