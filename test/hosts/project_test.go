//go:build linux

package hosts

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/runner"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/testutil/standin"
)

const planText = `# The plan

**Purpose:** To be run.

### Step 1: Greet people {#a}

**Tasks:**
- [ ] Write the greeting
`

// project is a repository with the plan p, whose one task a has one checklist item.
type project struct {
	*testing.T
	name string
	host host
	// dir is the repository, home the program's home, and bin the first directory on its PATH.
	dir, home, bin string
	// env is the whole environment of a run, apart from what the host adds.
	env   []string
	model *standin.Model
	// onEvent, if set, sees each event of a run as it happens.
	onEvent func(runner.Event)
	// process is the run in progress.
	process *os.Process
}

func newProject(t *testing.T, name string) *project {
	p := &project{T: t, name: name, host: hosts[name], dir: apptest.Repo(t), home: t.TempDir(), bin: t.TempDir()}
	for _, program := range []string{"lodestar", "git", "node", "npm"} {
		path, err := exec.LookPath(program)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(p.bin, program)))
	}
	// The shim keeps a copy of what the program prints.
	shim := fmt.Sprintf("#!/bin/bash\nset -o pipefail\n%q \"$@\" | tee -a %q\n", programPath(p.host), p.streamPath())
	require.NoError(t, os.WriteFile(filepath.Join(p.bin, name), []byte(shim), 0o755))

	root, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	p.env = []string{
		"HOME=" + p.home, "TMPDIR=" + t.TempDir(), "SHELL=/bin/bash", "LANG=C.UTF-8", "DO_NOT_TRACK=1",
		"PATH=" + p.bin + ":" + strings.TrimSpace(string(root)) + "/bin:/usr/bin:/bin",
		// One cache serves all runs, since compiling the standard library takes longer than any case.
		"GOCACHE=" + filepath.Join(os.Getenv("LODESTAR_HOSTS"), "go-cache"), "CGO_ENABLED=0",
		"NPM_CONFIG_UPDATE_NOTIFIER=false",
	}
	for variable, value := range gittest.Env() {
		p.env = append(p.env, variable+"="+value)
	}
	gittest.Write(t, p.bin, "plan.md", planText)
	apptest.Do(t, p.dir, "plan", "add", filepath.Join(p.bin, "plan.md"), "--id", "p")
	return p
}

func (p *project) streamPath() string { return filepath.Join(p.bin, "stream.jsonl") }

// check gives the project one trusted check.
func (p *project) check(command string) {
	gittest.Write(p, p.bin, "settings.yaml", fmt.Sprintf("checks: [{name: tests, run: %q}]", command))
	apptest.Do(p, p.dir, "config", "import", filepath.Join(p.bin, "settings.yaml"))
}

// script starts the model.
func (p *project) script(turns ...standin.Turn) {
	p.model = standin.Start(p, p.host.protocol(), turns...)
}

// outcome is how a run went.
type outcome struct {
	runner.Outcome
	events  []runner.Event
	refusal ops.Error
	// log is what the workers' log files hold.
	log string
}

func (o outcome) count(kind runner.Kind) int {
	count := 0
	for _, event := range o.events {
		if event.Kind == kind {
			count++
		}
	}
	return count
}

// run takes the plan to its end with the host.
func (p *project) run(flags ...string) outcome {
	// Validating fixes the plan's base, so it waits for the case's own commits.
	apptest.Do(p, p.dir, "plan", "validate", "p")
	ctx, cancel := context.WithTimeout(p.Context(), 4*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "lodestar", append([]string{"--json", "run", "p", "--host", p.name}, flags...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 30 * time.Second
	cmd.Dir, cmd.Stderr = p.dir, p.Output()
	cmd.Env = append(p.host.configure(p.T, p.home, p.model.URL), p.env...)
	out, err := cmd.StdoutPipe()
	require.NoError(p, err)
	require.NoError(p, cmd.Start())
	p.process = cmd.Process

	var result outcome
	logs := map[string]bool{}
	lines := bufio.NewScanner(out)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		var reply ops.Reply[runner.Event]
		require.NoError(p, json.Unmarshal(lines.Bytes(), &reply), lines.Text())
		if !reply.OK {
			p.Log(lines.Text())
			result.refusal = *reply.Error
			continue
		}
		event := *reply.Data
		if event.Kind != runner.Progress && event.Kind != runner.Doing {
			p.Logf("%s: %s", event.Kind, strings.TrimSpace(event.Text))
		}
		if event.Kind == runner.Started {
			logs[event.Log] = true
		}
		result.events = append(result.events, event)
		result.Outcome = event.Outcome
		if p.onEvent != nil {
			p.onEvent(event)
		}
	}
	require.NoError(p, lines.Err())
	_ = cmd.Wait() // The last event says how it ended.
	require.NoError(p, ctx.Err(), "the run did not end")
	for path := range logs {
		text, err := os.ReadFile(path)
		require.NoError(p, err)
		result.log += string(text)
	}
	return result
}

func (p *project) task() tasks.TaskShowResult {
	return apptest.Run[tasks.TaskShowResult](p, p.dir, "task", "show", "p/a")
}

// landed returns a file of the plan's branch.
func (p *project) landed(name string) string {
	p.Helper()
	branch := apptest.Run[plans.PlanShowResult](p, p.dir, "plan", "show", "p").Branch
	return gittest.Git(p, p.dir, "show", branch+":"+name)
}

// recordStream stores what the program printed as the host's sample, if -record asks for that. The test's directories
// are all below one, which becomes /test.
func (p *project) recordStream() {
	if !*record {
		return
	}
	stream, err := os.ReadFile(p.streamPath())
	require.NoError(p, err)
	root := filepath.Dir(p.home)
	dashed := strings.NewReplacer("/", "-", "_", "-", ".", "-").Replace(root)
	text := strings.NewReplacer(root, "/test", dashed, "-test", os.Getenv("LODESTAR_HOSTS"), "/hosts").Replace(string(stream))
	gittest.Write(p, "../../internal/agentcmd/testdata", p.name+".jsonl", text)
}
