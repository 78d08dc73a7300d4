//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/runner"
	"lodestar/internal/testutil/apptest"
	"lodestar/plan"
)

func TestRunStopsAndResumes(t *testing.T) {
	t.Parallel()
	for why, stop := range map[string]func(*supervisor){
		"interrupted": func(s *supervisor) { s.signal(syscall.SIGINT) },
		"paused":      func(s *supervisor) { s.do("plan", "pause", "p") },
	} {
		t.Run(why, func(t *testing.T) {
			p := newProject(t, "a")
			opened, closed := p.lifeline()
			s := p.start(`echo first >a; exec 3>"$NOTES/life"; sleep 600 & hang`)
			opened()
			s.await(runner.Output, "a")
			p.start("true").exits(6, ops.Busy)
			stop(s)
			s.ends(runner.Interrupted)
			closed()
			assert.Nil(t, p.task("a").Lease)
			p.finishes("echo second >>a")
			assert.Regexp(t, "stopped early: .*"+why, p.note("a.1"))
			assert.Equal(t, "first\nsecond", p.landed("a"))
		})
	}
}

func TestRunInterruptedWhileJudgingHoldsNothing(t *testing.T) {
	p := newProject(t, "a")
	opened, closed := p.lifeline()
	p.configure(`checks: [{name: slow, run: 'test -e "$NOTES/go" || exec sleep 600 3>"$NOTES/life"'}]`)
	s := p.start("echo work >a")
	opened()
	s.signal(syscall.SIGINT)
	s.ends(runner.Interrupted)
	closed()
	p.write("go", "")
	p.finishes("true")
	assert.Equal(t, "work", p.landed("a"))
}

func TestRunRemembersFeedbackAcrossAStop(t *testing.T) {
	p := newProject(t, "a\n**Tasks:**\n- [ ] Feed the cat")
	s := p.start(`[ $N = 1 ] || hang`)
	s.await(runner.Output, "a")
	s.signal(syscall.SIGTERM)
	s.ends(runner.Interrupted)
	assert.Contains(t, p.task("a").Savepoint.Summary, "Feed the cat")
}

func TestRunPausedByItsWorkerHoldsNothing(t *testing.T) {
	p := newProject(t, "a")
	s := p.start("echo work >a; exec lodestar plan pause p").ends(runner.Interrupted)
	assert.Empty(t, s.all(runner.Held, ""))
	p.finishes("true")
	assert.Equal(t, "work", p.landed("a"))
}

func TestRunResumesAfterItsSupervisorIsKilled(t *testing.T) {
	t.Parallel()
	for _, ttl := range []string{"15m", "300ms"} {
		t.Run(ttl, func(t *testing.T) {
			p := newProject(t, "a")
			p.configure("lease: {ttl: " + ttl + "}")
			child := "sh -c"
			if _, err := os.Stat("/proc/self/environ"); err == nil {
				if _, err := exec.LookPath("setsid"); err == nil {
					child = "setsid sh -c"
				}
			}
			opened, closed := p.lifeline()
			s := p.start(`echo first >a; trap '' TERM HUP; exec 3>"$NOTES/life"; sleep 600 & ` + child + ` 'echo apart; sleep 600' & wait`)
			opened()
			s.await(runner.Output, "a")
			require.NoError(t, s.cmd.Process.Kill())
			closed()
			s.exits(-1, "")
			if ttl != "15m" {
				p.eventually("the lease's end", func() bool { return p.task("a").Status == plan.Ready })
			}
			p.finishes("echo second >>a")
			assert.Contains(t, p.note("a.1"), "its supervisor was killed")
			assert.Equal(t, "first\nsecond", p.landed("a"))
		})
	}
}

func TestRunStopsAWorkerWhoseTaskIsTakenAway(t *testing.T) {
	p := newProject(t, "a", "b")
	s := p.start("hang")
	s.await(runner.Output, "a")
	s.await(runner.Output, "b")
	p.do("task", "cancel", "p/a")
	p.do("task", "update", "p/b", "--hold", "not now")
	s.ends(runner.NeedsPerson)
	assert.Equal(t, "not now", p.task("b").Reason)
}

func TestRunWaitsForOthersAndForAPerson(t *testing.T) {
	p := newProject(t, "a", "b\n**Depends on:** #a")
	p.do("plan", "start", "p")
	claimed := apptest.Run[tasks.TaskClaimResult](t, p.dir, "task", "claim", "p/a", "--worktree")
	require.NoError(t, os.WriteFile(filepath.Join(claimed.Worktree, "a"), []byte("by hand\n"), 0o644))
	s := p.start("! first && cp a b", "--wait", "--attempts", "1")
	assert.Contains(t, s.await(runner.Waiting, "").Text, "others")
	apptest.Do(t, claimed.Worktree, "task", "done", "p/a", "--commit", "--agent", "ada")
	inShell(t, p.dir, s.await(runner.Waiting, "b").Needs[0].Cmd)
	s.ends(runner.Finished)
	assert.Equal(t, "by hand", p.landed("b"))
}

func TestRunInTwoClones(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	one := project{t, cloneHub(t, hub, hub, "ada"), t.TempDir()}
	one.configure("sync: {mode: shared}")
	one.addPlan("a", "b", "c\n**Depends on:** #a, #b")
	one.do("sync")
	two := project{t, cloneHub(t, hub, hub, "bob"), one.notes}
	// With one worker each, a and b can only end if both clones work.
	const script = `touch "$NOTES/$T"; await a; await b; if [ $T = c ]; then cat a b >c; else echo $T >$T; fi
		echo '{"usage":{"input_tokens":1}}'`
	first, second := one.start(script, "--jobs", "1"), two.start(script, "--jobs", "1")
	first.ends(runner.Finished)
	second.ends(runner.Finished)
	assert.Len(t, append(first.all(runner.Started, ""), second.all(runner.Started, "")...), 3)
	one.do("sync")
	assert.EqualValues(t, 3, one.plan().Usage.InputTokens)
	one.finishes("false", "--merge")
	assert.Equal(t, "a\nb", one.git("show", "main:c"))
}
