//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/term"
	"lodestar/internal/testutil/apptest"
)

const watchedPlan = `## Sign in

### Step 1: Store passwords

**Commit:** feat: store passwords

- [ ] Pick a hash
- [ ] Write the table
- [ ] Migrate old rows
- [ ] Measure it

### Step 2: ログイン画面を作る

Depends on: #step-1

- [ ] Draw the form

### Step 3: Choose a mailer

- [ ] Compare prices
`

// watchedRepo has the plan auth under way, with step-1 claimed by ada.
func watchedRepo(t *testing.T, text string) string {
	t.Helper()
	dir, file := apptest.Repo(t, "ada"), filepath.Join(t.TempDir(), "auth.md")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	apptest.Do(t, dir, "plan", "add", file)
	doAll(t, dir, "plan validate auth", "plan start auth", "task claim auth/step-1")
	return dir
}

// row waits for one row that has all these texts.
func (s *terminal) row(texts ...string) {
	s.t.Helper()
	s.until("a row with "+strings.Join(texts, " and "), func(screen string) bool {
		return slices.ContainsFunc(strings.Split(screen, "\n"), func(row string) bool {
			return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(row, text) })
		})
	})
}

// framed waits until every row between the top and the bottom one ends with a border in the last column.
func (s *terminal) framed(columns, rows int) {
	s.t.Helper()
	s.until(fmt.Sprintf("a frame of %dx%d", columns, rows), func(screen string) bool {
		lines := strings.Split(screen, "\n")
		return len(lines) == rows && strings.HasSuffix(lines[rows-2], "╯") && !slices.ContainsFunc(lines[1:rows-1], func(row string) bool {
			return term.Width(row) != columns || strings.TrimRight(row, "│╮╯") == row
		})
	})
}

const keyDown, keyLeft, keyEnd = "\x1b[B", "\x1b[D", "\x1b[F"

func TestWatchDrillsDownAndFollowsChanges(t *testing.T) {
	t.Parallel()
	dir := watchedRepo(t, watchedPlan)
	items := apptest.Run[tasks.TaskShowResult](t, dir, "task", "show", "step-1").Checklist
	doAll(t, dir, "task update step-3 --hold|Which vendor?", "task tick step-1 "+items[0].ID, "task tick step-1 --state in_progress "+items[1].ID,
		"task tick step-1 --state deferred "+items[2].ID+" --reason|none exist", "handoff put --plan auth --kind design --body|Sessions live in cookies")
	s := inTerminal(t, dir, 80, 24, nil, "watch")
	s.row("▸ auth", "Sign in", "0/3")
	s.row("implementing", "1 claimed · 1 blocked · 1 held")
	s.row("ada", "auth/step-1", "m left")
	s.row("decision", "auth/step-3", "Which vendor?")
	s.shows("Needs you", "$ lodestar task reopen auth/step-3")
	doAll(t, dir, "agent heartbeat --doing|reading about argon2")
	s.shows("reading about argon2")

	s.press("\r")
	s.row("▸", "claimed", "◆ step-1", "ada", "m left", "2/4")
	s.row("blocked", "◆ step-2", "waits for step-1")
	s.row("held", "step-3", "Which vendor?")
	s.press("\t")
	s.shows("[claimed 1]", "1 found")
	s.press("\t\t")
	s.shows("[held 1]", "held · 1 found", "step-3")
	s.press(keyLeft + "c")
	s.shows("critical path · 2 found")
	s.press(keyLeft + "/ログx\x7f\r")
	s.row("▸", "step-2")
	s.shows(`"ログ" · 1 found`)
	s.press(keyLeft + "k\r")
	s.row("[x]", "Pick a hash")
	s.row("[>]", "Write the table")
	s.row("[~]", "Migrate old rows")
	s.row("[ ]", "Measure it")
	s.row("Commit as", "feat: store passwords")
	s.shows("deferred: none exist", "on the critical path")

	checks := filepath.Join(t.TempDir(), "settings.yaml")
	require.NoError(t, os.WriteFile(checks, []byte("checks: [{name: no-markers, forbid: '^<<<<<<< '}]\n"), 0o600))
	doAll(t, dir, "config import|"+checks, "check step-1", "msg send --to task:step-1 --text|Salt each one",
		"handoff put step-1 --kind review --verdict revise --body|The cost is too low")
	s.shows("Thread 1 · Handoffs 1 · Verdicts 1")
	s.press(keyEnd)
	s.shows("Salt each one", "review · revision 1 · revise", "The cost is too low", "✓ passed", "no-markers")
	s.press("p")
	s.shows("Sessions live in cookies")

	// From an agent and from a need, enter leads to the task, and the way back is to the first screen.
	s.press(keyLeft + keyLeft + keyDown + "\r")
	s.shows("auth › step-1", "reading about argon2")
	s.press("\x1b")
	s.row("▸ ada")
	s.press("\t\ry")
	s.shows("auth › step-3", "! held", "Compare prices", "Sent to the clipboard: lodestar task reopen auth/step-3")
	s.press("?")
	s.shows("Help", "shift+tab")

	// The selection stays on its plan when another is put before it.
	s.press("?" + keyLeft + "\t")
	s.row("▸ auth")
	doAll(t, dir, "plan create --id a --title Earlier", "task create --plan a --title T", "plan validate a", "plan start a")
	s.row("Earlier", "0/1")
	s.until("it to be first", func(screen string) bool { return strings.Index(screen, "Earlier") < strings.Index(screen, "Sign in") })
	s.row("▸ auth")

	s.press("q")
	require.Zero(t, s.exit())
	s.requireRestored()
}

func TestWatchKeepsTextAsTextAtEverySize(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b]0;stolen\a\x1b[2J\x1b[31m\u009b1m\u202e 漢字 👩‍👩‍👧 ❤️ e\u0301\rend"
	dir := watchedRepo(t, watchedPlan)
	doAll(t, dir, "agent heartbeat --doing|"+hostile, "task update step-3 --hold|"+hostile, "msg send --to task:step-1 --text|"+hostile,
		"handoff put step-1 --kind note --body|"+strings.Repeat("漢", 200)+"\n\t"+hostile)
	s := inTerminal(t, dir, 200, 50, []string{"NO_COLOR=yes"}, "watch")
	for _, screen := range []struct{ keys, text string }{{"", "Needs you"}, {"\r", "[all 3]"}, {"\r", "auth › step-1"}} {
		s.press(screen.keys)
		s.shows(screen.text, "]0;stolen[2J[31m1m 漢字")
		s.framed(200, 50)
		for _, size := range [][2]int{{1, 1}, {7, 3}, {3, 30}, {21, 8}, {81, 24}, {200, 50}} {
			s.resize(size[0], size[1])
			if size[0] > 20 {
				s.framed(size[0], size[1])
			}
		}
	}
	require.NoError(t, s.cmd.Process.Signal(syscall.SIGTERM))
	require.Zero(t, s.exit())
	s.requireRestored()
	for _, code := range []string{"\x1b]0;stolen", "\u009b", "\u202e"} {
		assert.NotContains(t, s.output(), code)
	}
	assert.NotRegexp(t, `\x1b\[[0-9;]*[1-9][0-9;]*m`, s.output(), "NO_COLOR allows no style")
}

func TestWatchShowsFlowsAndLeasesThatRunOut(t *testing.T) {
	t.Parallel()
	dir := watchedRepo(t, watchedPlan)
	s := inTerminal(t, dir, 200, 50, nil, "watch", "auth")
	s.row("▸", "claimed", "step-1")
	stage := apptest.Run[ops.FlowState](t, dir, "flow", "start", "step-1", "--name", "implement").Stage
	s.row("▸", "step-1", "["+stage+"]")
	s.shows("implement at " + stage + ", running")

	// A lease runs out without a commit. The message shows that the screen has caught up with the claim.
	doAll(t, dir, "task claim step-3 --ttl 1s", "msg send --to task:step-1 --text|Mailer taken")
	s.shows("Mailer taken")
	s.row("ready", "step-3")

	doAll(t, dir, "plan create --id later --title Later")
	stage = apptest.Run[ops.FlowState](t, dir, "flow", "start", "--plan", "later", "--name", "plan").Stage
	s.press(keyLeft)
	s.row("later", "["+stage+"] Later")
}

func TestWatchHandlesTenThousandTasks(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	text.WriteString("## Work\n")
	for i := 1; i <= 10_000; i++ {
		fmt.Fprintf(&text, "\n### Step %d: Part %d\n\n- [ ] Write it\n", i, i)
	}
	dir := watchedRepo(t, text.String())
	s := inTerminal(t, dir, 80, 24, nil, "watch", "auth")
	assert.NotContains(t, s.shows("1–16 of 10000"), "step-17")
	s.press(keyEnd)
	s.row("▸", "ready", "step-10000")
	doAll(t, dir, "task release step-1", "task claim step-10000")
	s.row("▸", "claimed", "step-10000", "ada")
	s.press("/part 7777\r\r")
	s.shows("auth › step-7777", "Write it")
	s.press("\x03")
	require.Zero(t, s.exit())
	s.requireRestored()
}

func TestWatchWithoutATerminal(t *testing.T) {
	t.Parallel()
	holdFirstLine(t, "watch")
	dir := watchedRepo(t, watchedPlan)
	out, err := exec.Command("lodestar", "-C", dir, "watch").CombinedOutput()
	require.EqualError(t, err, "exit status 2")
	assert.Regexp(t, "without a terminal.*\nhint: lodestar status\nhint: lodestar log --follow\n", string(out))
	assert.Equal(t, ops.NotFound, apptest.Try[report.Overview](dir, "watch", "missing").Error.Code)

	doAll(t, dir, "plan create --id other --title Other")
	cmd := apptest.Command(dir, "watch", "auth")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	defer func() { _ = cmd.Process.Kill() }()
	lines := json.NewDecoder(stdout)
	next := func() *report.Overview {
		var reply ops.Reply[report.Overview]
		require.NoError(t, lines.Decode(&reply))
		require.True(t, reply.OK)
		return reply.Data
	}
	first := next()
	require.Len(t, first.Plans, 1)
	require.Len(t, first.Claims, 1)
	doAll(t, dir, "task release step-1")
	for latest := first; len(latest.Claims) > 0; {
		latest = next()
	}
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.NoError(t, cmd.Wait())
}
