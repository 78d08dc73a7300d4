//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/runner"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// workerPreamble starts every worker's script. T is its task and N its attempt. Its prompt is kept in the notes as T.N,
// or T.STAGE in a flow.
const workerPreamble = `T=${LODESTAR_TASK#*/} N=$LODESTAR_ATTEMPT
cat >"$NOTES/${T:-plan}.${LODESTAR_STAGE:-$N}"
await() { until [ -e "$NOTES/$1" ]; do sleep 0.05; done; }
first() { mkdir "$NOTES/first-$T-${1-}" 2>/dev/null; }
hang() { echo hanging; exec sleep 600; }
`

// project is a repository for runs of the plan p. notes is a directory that its workers and the test share.
type project struct {
	*testing.T
	dir, notes string
}

// newProject makes a project. Each step is an id, and then any further lines of the step.
func newProject(t *testing.T, steps ...string) project {
	t.Parallel()
	p := project{t, apptest.Repo(t, "ada"), t.TempDir()}
	p.addPlan(steps...)
	return p
}

func (p project) addPlan(steps ...string) {
	if len(steps) == 0 {
		return
	}
	text := "# The plan\n\n**Purpose:** To be run.\n"
	for i, step := range steps {
		id, rest, _ := strings.Cut(step, "\n")
		text += fmt.Sprintf("\n### Step %d: Do %s {#%s}\n\n%s\n", i+1, id, id, rest)
	}
	p.do("plan", "add", p.write("p.md", text), "--id", "p")
	p.do("plan", "validate", "p")
}

func (p project) do(args ...string) { p.Helper(); apptest.Do(p, p.dir, args...) }

func (p project) git(args ...string) string { p.Helper(); return gittest.Git(p, p.dir, args...) }

func (p project) configure(settings string) {
	p.do("config", "import", p.write("settings.yaml", settings))
}

func (p project) write(name, text string) string {
	path := filepath.Join(p.notes, name)
	require.NoError(p, os.WriteFile(path, []byte(text), 0o755))
	return path
}

func (p project) note(name string) string {
	p.Helper()
	text, err := os.ReadFile(filepath.Join(p.notes, name))
	require.NoError(p, err)
	return string(text)
}

func (p project) task(id string) tasks.TaskShowResult {
	return apptest.Run[tasks.TaskShowResult](p, p.dir, "task", "show", "p/"+id)
}

func (p project) plan() plans.PlanShowResult {
	return apptest.Run[plans.PlanShowResult](p, p.dir, "plan", "show", "p")
}

// landed returns a file of the plan's branch.
func (p project) landed(name string) string {
	p.Helper()
	return p.git("show", p.plan().Branch+":"+name)
}

func (p project) eventually(what string, holds func() bool) {
	p.Helper()
	require.Eventually(p, holds, time.Minute, 50*time.Millisecond, what)
}

// lifeline makes the pipe $NOTES/life. The first function waits until a worker has opened it, and the second until
// every process that inherited it has ended.
func (p project) lifeline() (opened, closed func()) {
	path := filepath.Join(p.notes, "life")
	require.NoError(p, syscall.Mkfifo(path, 0o600))
	var pipe *os.File
	return func() {
			var err error
			pipe, err = os.Open(path)
			require.NoError(p, err)
		}, func() {
			p.Helper()
			_ = pipe.SetReadDeadline(time.Now().Add(time.Minute)) // not every system has deadlines for these
			_, err := io.ReadAll(pipe)
			require.NoError(p, err, "a worker's process lives on")
			require.NoError(p, pipe.Close())
		}
}

// supervisor is a process of lodestar run, with the events that have been read from it.
type supervisor struct {
	project
	cmd     *exec.Cmd
	lines   *bufio.Scanner
	events  []runner.Event
	refusal *ops.Error
}

// start runs the plan p with a shell script as the worker, or with what the flags name if the script is empty.
func (p project) start(script string, flags ...string) *supervisor {
	args := append([]string{"run", "p"}, flags...)
	if script != "" {
		args = append(args, "--", "sh", "-c", workerPreamble+script)
	}
	s := &supervisor{project: p, cmd: apptest.Command(p.dir, args...)}
	s.cmd.Env = append(os.Environ(), "NOTES="+p.notes, "PATH="+p.notes+":"+os.Getenv("PATH"))
	s.cmd.Stderr, s.cmd.SysProcAttr = p.Output(), &syscall.SysProcAttr{Setpgid: true}
	out, err := s.cmd.StdoutPipe()
	require.NoError(p, err)
	require.NoError(p, s.cmd.Start())
	s.lines = bufio.NewScanner(out)
	stuck := time.AfterFunc(2*time.Minute, func() { _ = s.cmd.Process.Kill() })
	p.Cleanup(func() { stuck.Stop(); _ = s.cmd.Process.Kill(); _ = s.cmd.Wait() })
	return s
}

// kindsSeen has the kinds of event that were held against the schema.
var kindsSeen sync.Map

// read takes one line. Refusals, last events, and the first event of each kind have to fit the schema.
func (s *supervisor) read() bool {
	if !s.lines.Scan() {
		return false
	}
	var reply ops.Reply[runner.Event]
	require.NoError(s, json.Unmarshal(s.lines.Bytes(), &reply), s.lines.Text())
	check := !reply.OK || reply.Data.Kind == runner.Ended
	if !check {
		_, seen := kindsSeen.LoadOrStore(reply.Data.Kind, true)
		check = !seen
	}
	if check {
		require.NoError(s, apptest.FitsSchema([]string{"run"}, s.lines.Text()))
	}
	s.refusal = reply.Error
	if reply.OK {
		s.events = append(s.events, *reply.Data)
	}
	if !reply.OK || reply.Data.Kind != runner.Progress && len(s.events) < 60 {
		s.Log(s.lines.Text())
	}
	return true
}

// all returns the events of a kind so far, for one task or, if that is empty, for any.
func (s *supervisor) all(kind runner.Kind, task string) []runner.Event {
	return slices.DeleteFunc(slices.Clone(s.events), func(e runner.Event) bool { return e.Kind != kind || task != "" && e.TaskID != task })
}

// await returns the first such event, and reads on until there is one.
func (s *supervisor) await(kind runner.Kind, task string) runner.Event {
	s.Helper()
	for len(s.all(kind, task)) == 0 {
		require.True(s, s.read(), "the run ended without the event %s %s", kind, task)
	}
	return s.all(kind, task)[0]
}

// signal reaches the supervisor's whole process group, as from a terminal.
func (s *supervisor) signal(signal syscall.Signal) {
	require.NoError(s, syscall.Kill(-s.cmd.Process.Pid, signal))
}

func (s *supervisor) exits(status int, code ops.Code) {
	s.Helper()
	for s.read() {
	}
	_ = s.cmd.Wait() // the status says how it ended
	require.Equal(s, status, s.cmd.ProcessState.ExitCode())
	if code != "" {
		require.Equal(s, code, s.refusal.Code)
	}
}

// ends waits for an orderly end with this outcome, which leaves none of the team's leases behind.
func (s *supervisor) ends(outcome runner.Outcome) *supervisor {
	s.Helper()
	switch outcome {
	case runner.Finished:
		s.exits(0, "")
	case runner.NeedsPerson:
		s.exits(4, ops.Held)
	case runner.OverBudget:
		s.exits(4, ops.OverBudget)
	case runner.Interrupted:
		s.exits(6, ops.Interrupted)
	case runner.Failed:
		s.exits(ops.LaunchFailed.Exit(), ops.LaunchFailed)
	}
	last := s.events[len(s.events)-1]
	require.Equal(s, outcome, last.Outcome)
	assert.Zero(s, last.Counts.Claimed)
	return s
}

func (p project) finishes(script string, flags ...string) *supervisor {
	p.Helper()
	return p.start(script, flags...).ends(runner.Finished)
}
