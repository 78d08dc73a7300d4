//go:build unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/tasks"
	"lodestar/internal/slot"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// reach succeeds if the server of a checkout answers on its port.
const reach = `git ls-remote "git://127.0.0.1:$LODESTAR_PORT/.git" >/dev/null`

func newStartedProject(t *testing.T, steps ...string) project {
	p := newProject(t, steps...)
	p.do("plan", "start", "p")
	return p
}

// withServers has set-up leave a server that logs each connection, and teardown end it. Both note "up" or "down", the
// slot and the port. Set-up goes on with the command in after.
func (p project) withServers(after string) {
	pid := fmt.Sprintf(`'%s'/pid.$LODESTAR_SLOT`, p.notes)
	note := fmt.Sprintf(` $LODESTAR_SLOT $LODESTAR_PORT >>'%s/events'`, p.notes)
	setup := fmt.Sprintf(`'%s' --verbose --reuseaddr --export-all --base-path="$LODESTAR_MAIN" `+
		`--listen=127.0.0.1 --port=$LODESTAR_PORT & echo $! >%s
		for try in $(seq 200); do %s && break; sleep 0.05; done; echo up%s; %s`,
		gitProgram(p.T, "daemon"), pid, reach, note, after)
	p.do("config", "set", "worktree.setup", setup)
	p.do("config", "set", "worktree.teardown", fmt.Sprintf(`echo down%s; [ ! -e %s ] || kill $(cat %[2]s)`, note, pid))
	p.Cleanup(func() { apptest.Try[struct{}](p.dir, "uninstall", "--yes") })
}

// happened counts the set-ups or teardowns of a slot.
func (p project) happened(event string, s slot.Slot) int {
	events, _ := os.ReadFile(filepath.Join(p.notes, "events")) // absent before the first
	return strings.Count(string(events), fmt.Sprintf("%s %d %d\n", event, s.Number, s.Port))
}

func (p project) claimWorktree(task string) tasks.TaskClaimResult {
	return apptest.Run[tasks.TaskClaimResult](p, p.dir, "task", "claim", task, "--worktree", "--agent", "ada")
}

func isServed(s slot.Slot) bool {
	connection, err := net.Dial("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port)))
	return err == nil && connection.Close() == nil
}

func (p project) awaitDown(s slot.Slot) {
	p.Helper()
	p.eventually("the server has ended", func() bool { return !isServed(s) })
}

func TestClaimsThatRaceGetSlotsOfTheirOwn(t *testing.T) {
	p := newStartedProject(t, "a", "b", "c", "d", "e")
	claims := apptest.AtOnce[tasks.TaskClaimResult](p.dir, 4, func(i int) []string {
		return []string{"task", "claim", "abcd"[i : i+1], "--worktree", "--agent", "ada"}
	})
	var numbers []int
	ports := map[int]bool{}
	for _, claim := range claims {
		require.Nil(t, claim.Error)
		numbers = append(numbers, claim.Data.Number)
		ports[claim.Data.Port/10] = true
	}
	assert.ElementsMatch(t, []int{2, 3, 4, 5}, numbers, "the plan's worktree has the first")
	assert.Len(t, ports, 4)
	assert.Contains(t, p.brief("a"), strings.Join(claims[0].Data.Env(), " "))

	require.NoError(t, os.RemoveAll(filepath.Join(p.dir, ".git", "lodestar")))
	assert.Equal(t, 6, p.claimWorktree("e").Number)
}

func TestRunGivesEachCheckoutAServerUntilItGoes(t *testing.T) {
	p := newProject(t, "a", "b")
	p.withServers("")
	p.do("config", "set", "checks", "[{name: server, run: "+strconv.Quote(reach)+"}]")
	p.finishes(`set -e; touch "$NOTES/$T"; await a; await b; `+reach+`; lodestar check; echo $LODESTAR_PORT >$T`, "--merge")
	assert.NotEqual(t, p.git("show", "main:a"), p.git("show", "main:b"))

	live := map[slot.Slot]bool{}
	for line := range strings.Lines(p.note("events")) {
		var event string
		var s slot.Slot
		_, err := fmt.Sscan(line, &event, &s.Number, &s.Port)
		require.NoError(t, err)
		assert.False(t, event == "up" && live[s], "slot %d was set up twice", s.Number)
		live[s] = event == "up"
	}
	assert.GreaterOrEqual(t, len(live), 2)
	assert.NotContains(t, fmt.Sprint(live), "true")
	for s := range live {
		p.awaitDown(s)
	}
}

func TestAKeptWorktreeKeepsItsServer(t *testing.T) {
	p := newStartedProject(t, "a")
	p.withServers("")
	a := p.claimWorktree("a")
	gittest.Write(t, a.Worktree, "a", "a\n")
	apptest.Do(t, a.Worktree, "task", "done", "a", "--commit", "--agent", "ada")
	p.git("worktree", "lock", a.Worktree)
	p.do("task", "verify", "a")
	assert.True(t, isServed(a.Slot))
	assert.Zero(t, p.happened("down", a.Slot))

	p.git("worktree", "unlock", a.Worktree)
	p.do("worktree", "prune", "--dry-run")
	assert.Zero(t, p.happened("down", a.Slot))
	p.do("worktree", "prune")
	assert.Equal(t, 1, p.happened("down", a.Slot))
	p.awaitDown(a.Slot)
}

func TestAWorktreeRemovedByHandIsTornDownBeforeItsSlotIsUsed(t *testing.T) {
	p := newStartedProject(t, "a", "b")
	p.withServers("")
	a := p.claimWorktree("a")
	p.git("worktree", "remove", a.Worktree)
	b := p.claimWorktree("b")
	assert.Equal(t, 1, p.happened("down", a.Slot))
	assert.Equal(t, a.Number, b.Number)
	assert.True(t, isServed(b.Slot))

	p.do("uninstall", "--yes")
	p.awaitDown(b.Slot)
	assert.DirExists(t, b.Worktree)
}

func TestAFailedSetUpIsTornDownBeforeItRunsAgain(t *testing.T) {
	p := newStartedProject(t, "a")
	p.withServers("exit 1")
	first := p.claimWorktree("a")
	p.do("task", "release", "a", "--agent", "ada")
	assert.Equal(t, first.Slot, p.claimWorktree("a").Slot)
	assert.Equal(t, 2, p.happened("up", first.Slot))
	assert.Equal(t, 1, p.happened("down", first.Slot))
}

func TestAScratchCheckoutLeftByAKillIsTornDown(t *testing.T) {
	p := newStartedProject(t, "a")
	a := p.claimWorktree("a")
	gittest.Write(t, a.Worktree, "a", "a\n")
	apptest.Do(t, a.Worktree, "task", "done", "a", "--commit", "--agent", "ada")
	p.withServers("")
	p.do("config", "set", "checks", `[{name: fatal, run: "kill -9 $PPID"}]`)
	require.Error(t, apptest.Command(p.dir, "task", "verify", "a").Run())
	var left slot.Slot
	_, err := fmt.Sscanf(p.note("events"), "up %d %d", &left.Number, &left.Port)
	require.NoError(t, err)
	require.True(t, isServed(left))

	p.do("gc")
	assert.Equal(t, 1, p.happened("down", left))
	p.awaitDown(left)
}

func TestATeardownThatFailsOrIsNotTrustedIsAWarning(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("without /proc, only the teardown ends a server")
	}
	p := newStartedProject(t, "a", "b")
	p.withServers("")
	a, b := p.claimWorktree("a"), p.claimWorktree("b")
	land := func(claim tasks.TaskClaimResult) string {
		gittest.Write(t, claim.Worktree, claim.TaskID, "work\n")
		apptest.Do(t, claim.Worktree, "task", "done", claim.TaskID, "--commit", "--agent", "ada")
		out, err := apptest.Command(p.dir, "task", "verify", claim.TaskID).Output()
		require.NoError(t, err, "%s", out)
		assert.NoDirExists(t, claim.Worktree)
		p.awaitDown(claim.Slot)
		return string(out)
	}
	teardown := fmt.Sprintf(`echo down $LODESTAR_SLOT $LODESTAR_PORT >>'%s/events'; echo stuck; exit 3`, p.notes)
	p.do("config", "set", "worktree.teardown", teardown)
	assert.Contains(t, land(a), "with exit status 3: stuck")

	require.NoError(t, os.RemoveAll(filepath.Join(p.dir, ".git", "lodestar", "trust")))
	assert.Contains(t, land(b), "worktree.teardown did not run")
	assert.Zero(t, p.happened("down", b.Slot))
	p.do("config", "set", "worktree.teardown", teardown) // which trusts it
	p.do("worktree", "prune")
	assert.Equal(t, 1, p.happened("down", b.Slot))
}
