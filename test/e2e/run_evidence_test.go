//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/runner"
	"lodestar/internal/testutil/apptest"
	"lodestar/plan"
)

const (
	namesACommit = "\n**Commit:** `feat: add it`"
	twoItems     = "\n**Tasks:**\n- [ ] Feed the cat\n- [ ] Walk the dog"
)

func TestRunHoldsATaskThatWasNotDone(t *testing.T) {
	ways := []string{"exits", "done", "both", "verify", "undoes"}
	var steps []string
	for _, way := range ways {
		steps = append(steps, way+namesACommit)
	}
	p := newProject(t, steps...)
	s := p.start(`echo "I could not do $T"; case $T in
		done) lodestar task done $T;;
		both) lodestar task done $T --commit --verify;;
		verify) lodestar task done $T && ! lodestar task verify $T;;
		undoes) touch x; git add x; git commit -qm x; rm x;;
		esac >/dev/null`, "--merge").ends(runner.NeedsPerson)
	for _, task := range ways {
		assert.True(t, p.task(task).Held, task)
		assert.Contains(t, p.task(task).Reason, "its last words: I could not do "+task)
		assert.Len(t, s.all(runner.Started, task), 1)
		assert.Len(t, s.all(runner.Held, task), 1)
	}

	// A person retries, accepts and cancels.
	p.do("task", "reopen", "p/exits", "--reason", "Use SQLite")
	p.do("task", "reopen", "p/both")
	claimed := apptest.Run[tasks.TaskClaimResult](t, p.dir, "task", "claim", "p/both")
	apptest.Do(t, claimed.Worktree, "task", "done", "p/both", "--commit", "--verify", "--agent", "ada")
	for _, task := range []string{"done", "verify", "undoes"} {
		p.do("task", "cancel", "p/"+task)
	}
	p.finishes("echo work >$T", "--merge")
	assert.Contains(t, p.note("exits.1"), "Use SQLite")
	assert.Contains(t, p.note("exits.1"), "git stash")
	assert.Equal(t, "work", p.git("show", "main:exits"))
	assert.Contains(t, p.git("log", "-1", "--format=%B", "main"), "\nChanged nothing: both\n")
}

func TestRunHoldsATaskThatItFindsDoneWithoutWork(t *testing.T) {
	p := newProject(t, "own"+namesACommit, "shared"+namesACommit)
	p.do("plan", "start", "p")
	p.do("task", "claim", "p/own", "--worktree")
	p.do("task", "claim", "p/shared")
	p.do("task", "done", "p/own")
	p.do("task", "done", "p/shared")
	s := p.start("exit 1").ends(runner.NeedsPerson)
	assert.Empty(t, s.all(runner.Started, ""))
	assert.Equal(t, 2, p.plan().Counts.Held)
}

func TestRunReportsDeferralsAndResearch(t *testing.T) {
	p := newProject(t, "some"+twoItems, "all"+twoItems, "idle"+twoItems, "research")
	tickFirst := "lodestar task tick $T " + p.task("some").Checklist[0].ID
	s := p.start(`case $T in some|all) echo work >$T;; esac
		case $T in some|idle) ` + tickFirst + `;; research) exit;; esac
		lodestar task tick $T --all --state deferred --reason "no leash"`).ends(runner.NeedsPerson)
	assert.Contains(t, p.task("all").Reason, "deferred every item: Feed the cat (no leash), Walk the dog (no leash)")
	assert.Equal(t, "the worker changed nothing, and deferred 1 item: Walk the dog (no leash)", p.task("idle").Reason)
	assert.Equal(t, []string{"research"}, s.await(runner.Landed, "research").Unchanged)
	assert.True(t, p.task("research").Unchanged)

	p.do("task", "reopen", "p/all")
	p.do("task", "cancel", "p/idle")
	s = p.finishes("lodestar task tick $T --all")
	assert.Contains(t, p.note("all.1"), "was deferred: no leash")
	assert.Equal(t, "work", p.landed("all"))

	item := p.task("some").Checklist[1].ID
	want := plans.Shortfall{
		Deferred:  []plans.Deferral{{TaskID: "some", ItemID: item, Text: "Walk the dog", Reason: "no leash"}},
		Unchanged: []string{"research"},
	}
	assert.Equal(t, want, s.await(runner.Ended, "").Shortfall)
	assert.Equal(t, want, p.plan().Shortfall)
	assert.Equal(t, want, apptest.Run[merges.MergeResult](t, p.dir, "merge", "p", "--dry-run").Shortfall)
	p.do("merge", "p")
	assert.Contains(t, p.git("log", "-1", "--format=%B", "main"), "Deferred:\n- some: Walk the dog (no leash)\n")
}

func TestRunPassesOnAHostsQuestion(t *testing.T) {
	p := newProject(t, "a"+twoItems, "b", "script\n**Role:** script")
	p.write("claude", "#!/bin/sh\n"+workerPreamble+`[ $T = a ] || lodestar task done $T --commit --verify >&2
		echo '{"type":"result","subtype":"success","result":"Which database?"}'`)
	s := p.start("", "--host", "claude", "--role", "script=true").ends(runner.NeedsPerson)
	for _, task := range []string{"a", "b"} {
		assert.Contains(t, p.task(task).Reason, "its question: Which database?")
		assert.Len(t, s.all(runner.Started, task), 1)
	}
	assert.Equal(t, plan.Verified, p.task("script").Status)
}

func TestRunHoldsAFlowThatDidNoWork(t *testing.T) {
	p := newProject(t, "a"+namesACommit)
	const roles = `case $LODESTAR_ROLE in
		architect) echo '{"approach":"Write a","files":["a"]}';;
		coder) first || echo work >a; echo '{"summary":"Wrote a"}';;
		reviewer) echo '{"verdict":"approve","summary":"Good"}';;
		committer) echo '{"message":"Write a"}';;
		esac`
	p.start(roles, "--flow", "implement").ends(runner.NeedsPerson)
	assert.Contains(t, p.task("a").Reason, "changed nothing")
	assert.Contains(t, p.note("a.code"), "git stash")
	p.do("task", "reopen", "p/a")
	p.finishes(roles, "--flow", "implement")
	assert.Equal(t, "work", p.landed("a"))
}

func TestRunCountsTheWorkOfChildren(t *testing.T) {
	p := newProject(t, "a"+namesACommit)
	p.finishes(`[ $T = a ] || echo work >$T
		[ $T != a ] || ! first || lodestar task create --plan p --parent a --id part --title Part`)
	assert.Equal(t, "work", p.landed("part"))
}

func (p project) wantConventionalSubjects() {
	hooks := filepath.Join(p.dir, ".git", "hooks")
	hook := "#!/bin/sh\nhead -1 \"$1\" | grep -q '^feat' || { echo subject needs a type; exit 1; }\n"
	require.NoError(p, os.MkdirAll(hooks, 0o755))
	require.NoError(p, os.WriteFile(filepath.Join(hooks, "commit-msg"), []byte(hook), 0o755))
}

// reword runs the command that a refusal ends with, with a message that the hook accepts.
func (p project) reword(refusal string) {
	p.Helper()
	const lead = "run "
	command := refusal[strings.LastIndex(refusal, lead)+len(lead):]
	inShell(p.T, p.dir, strings.ReplaceAll(command, "MESSAGE", "feat"))
}

func TestRunStopsWhenAHookRefusesItsMessage(t *testing.T) {
	for name, script := range map[string]string{
		"the supervisor commits": "echo work >>$T",
		"the worker finishes":    "echo work >>$T; lodestar task done $T --commit",
		"the worker commits":     "echo work >>$T; git add $T; git commit -qm feat",
		"the worker does both":   "echo work >>$T; git add $T; git commit -qm feat; lodestar task done $T --verify",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "a", "b")
			p.wantConventionalSubjects()
			for _, started := range []int{1, 0} {
				s := p.start(script, "--jobs", "1")
				s.exits(5, ops.CheckFailed)
				assert.Len(t, s.all(runner.Started, ""), started)
				assert.Regexp(t, `(?s)subject needs a type.*\*\*Commit:\*\*.*plan update p`, s.refusal.Message)
			}

			text := strings.ReplaceAll(p.note("p.md"), "}\n", "}\n"+namesACommit+"\n")
			p.do("plan", "update", "p", p.write("p.md", text))
			s := p.start(script, "--merge")
			s.exits(5, ops.CheckFailed)
			assert.Empty(t, s.all(runner.Started, "a"))
			p.reword(s.refusal.Message)
			assert.Equal(t, "work", p.git("show", "main:a"))
		})
	}
}

func TestRunKeepsWorkWhoseLandingAHookRefuses(t *testing.T) {
	p := newProject(t, "a")
	p.wantConventionalSubjects()
	s := p.start("echo work >a; git add a; git commit -qm feat")
	s.exits(5, ops.CheckFailed)
	p.reword(s.refusal.Message)
	assert.Equal(t, "work", p.landed("a"))
}

func TestRunSendsBackWhatMayNotLand(t *testing.T) {
	p := newProject(t, "a"+namesACommit)
	p.finishes(`[ $N = 1 ] || { rm -rf inner; echo work >a; exit; }
		git init -q inner; git -C inner commit -q --allow-empty -m inner`)
	assert.Regexp(t, `(?s)LAST ATTEMPT FAILED.*inner`, p.note("a.2"))
}

func TestRunSendsBackAConflictThatWasLeftAlone(t *testing.T) {
	p := newProject(t, "a", "b")
	p.landAFirst(`case $N in 1) printf '%s\0' $T >same;; 3) printf both >same;; esac`).ends(runner.Finished)
	assert.Regexp(t, `(?s)LAST ATTEMPT FAILED.*binary.*same`, p.note("b.3"))
	assert.Equal(t, "both", p.landed("same"))
}

func TestRunStopsWhenVerifiedWorkIsLost(t *testing.T) {
	p := newProject(t, "a", "b\n**Depends on:** #a")
	p.do("plan", "start", "p")
	s := p.start(`[ $T = a ] || { git reset -q --hard main; git -C '`+p.plan().Worktree+`' reset -q --hard main; }
		echo work >$T`, "--merge")
	s.exits(3, ops.CodeMissing)
	assert.Equal(t, []string{"a"}, s.refusal.Details.Tasks)
	assert.Empty(t, s.all(runner.Retry, ""))
}
