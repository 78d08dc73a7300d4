package agentcmd

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newJob(t *testing.T) Job {
	t.Helper()
	return Job{
		Dir: t.TempDir(), Scratch: t.TempDir(), Prompt: "--" + strings.Repeat("long ", 20_000),
		Lodestar: `/opt/a "b" \é/lodestar`, Env: []string{"LODESTAR_AGENT=ada", "LODESTAR_LEASE=a=b"},
		Checks: []string{"go vet ./... && go test ./...", "cat list | sh"},
	}
}

func launch(t *testing.T, host string, job Job) Launch {
	t.Helper()
	got, err := Named(host).Launch(job)
	require.NoError(t, err)
	return got
}

func valueOf(t *testing.T, argv []string, flag string) string {
	t.Helper()
	require.Contains(t, argv, flag)
	return argv[slices.Index(argv, flag)+1]
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func TestEveryLaunch(t *testing.T) {
	assert.Nil(t, Named("other"))
	for _, host := range []string{"claude", "codex", "gemini", "opencode", "copilot"} {
		job := newJob(t)
		job.Args = []string{"--model", "m"}
		got := launch(t, host, job)
		assert.Equal(t, host, got.Argv[0])
		assert.Equal(t, job.Args, got.Argv[len(got.Argv)-2:], host)
		assert.Equal(t, job.Prompt, got.Stdin, host)
		got.Argv = slices.DeleteFunc(got.Argv, func(arg string) bool { return strings.HasPrefix(arg, "--deny-tool=") })
		if denials := slices.Index(got.Argv, "--disallowedTools"); denials >= 0 {
			got.Argv = slices.Delete(got.Argv, denials, slices.Index(got.Argv, "--mcp-config"))
		}
		assert.NotRegexp(t, `long long|bypass|yolo|danger|allow-all|--auto|--max-|task.done|task.verify|task.update|cat list`, strings.Join(slices.Concat(got.Argv, got.Env), " "))
		written, err := os.ReadDir(job.Dir)
		require.NoError(t, err)
		assert.Empty(t, written, host)
	}
}

func TestClaudeAndCopilotLaunch(t *testing.T) {
	job := newJob(t)
	claude, copilot := launch(t, "claude", job).Argv, launch(t, "copilot", job).Argv
	assert.Subset(t, claude, []string{"Bash(go test ./... *)", "Bash(git diff *)", "Bash(lodestar task tick *)", "mcp__lodestar__task_save"})
	assert.Subset(t, copilot, []string{"--allow-tool=shell(go test:*)", "--allow-tool=write", "--allow-tool=lodestar"})
	for path, tools := range map[string][]string{
		valueOf(t, claude, "--mcp-config"):                 nil,
		valueOf(t, copilot, "--additional-mcp-config")[1:]: WorkerTools(),
	} {
		var config struct {
			MCPServers map[string]struct {
				Command     string
				Args, Tools []string
				Env         map[string]string
			}
		}
		require.NoError(t, json.Unmarshal(read(t, path), &config))
		server := config.MCPServers["lodestar"]
		assert.Equal(t, job.Scratch, filepath.Dir(path))
		assert.Equal(t, []string{job.Lodestar, "mcp", "serve"}, append([]string{server.Command}, server.Args...))
		assert.Equal(t, map[string]string{"LODESTAR_AGENT": "ada", "LODESTAR_LEASE": "a=b"}, server.Env)
		assert.Equal(t, tools, server.Tools)
	}
}

func TestBudget(t *testing.T) {
	job := newJob(t)
	for budget, want := range map[float64][2]string{12.5: {"12.50", "1250"}, 0.0001: {"0.01", "30"}} {
		job.BudgetUSD = budget
		assert.Equal(t, want[0], valueOf(t, launch(t, "claude", job).Argv, "--max-budget-usd"))
		assert.Equal(t, want[1], valueOf(t, launch(t, "copilot", job).Argv, "--max-ai-credits"))
	}
}

func TestCodexLaunch(t *testing.T) {
	job := newJob(t)
	argv := launch(t, "codex", job).Argv
	assert.Equal(t, "workspace-write", valueOf(t, argv, "--sandbox"))
	var config struct {
		Servers map[string]struct {
			Command  string
			Passed   []string `toml:"env_vars"`
			Approval string   `toml:"default_tools_approval_mode"`
		} `toml:"mcp_servers"`
	}
	require.NoError(t, toml.Unmarshal([]byte(valueOf(t, argv, "-c")), &config))
	assert.Equal(t, job.Lodestar, config.Servers["lodestar"].Command)
	assert.Equal(t, []string{"LODESTAR_AGENT", "LODESTAR_LEASE", "SSH_AUTH_SOCK"}, config.Servers["lodestar"].Passed)
	assert.Equal(t, "approve", config.Servers["lodestar"].Approval)
}

func TestGeminiLaunch(t *testing.T) {
	job := newJob(t)
	job.Checks = []string{`make "a b"`}
	var policy struct {
		Rule []struct{ CommandPrefix []string }
	}
	require.NoError(t, toml.Unmarshal(read(t, valueOf(t, launch(t, "gemini", job).Argv, "--policy")), &policy))
	assert.Subset(t, policy.Rule[0].CommandPrefix, []string{`make "a b"`, "lodestar task save"})

	job.Scratch = filepath.Join(job.Scratch, "a,b")
	require.NoError(t, os.Mkdir(job.Scratch, 0o700))
	_, err := gemini{}.Launch(job)
	assert.ErrorContains(t, err, "comma")
}

func TestOpenCodeLaunch(t *testing.T) {
	got := launch(t, "opencode", newJob(t))
	config, ok := strings.CutPrefix(got.Env[0], "OPENCODE_CONFIG_CONTENT=")
	require.True(t, ok)
	assert.True(t, json.Valid([]byte(config)))
	assert.Contains(t, config, `"`+valueOf(t, got.Argv, "--agent")+`":{"mode":"primary","permission":{"*":"deny","bash":{"*":"deny",`)
	assert.Contains(t, config, `"go test ./... *":"allow"`)
	assert.Contains(t, config, `"lodestar_task_tick":"allow"`)
	assert.Contains(t, config, `"LODESTAR_LEASE":"a=b"`)
}

func TestUserArgumentReplacesDefault(t *testing.T) {
	for _, test := range [][3]string{
		{"claude", "--permission-mode=plan", "acceptEdits"},
		{"codex", "-s", "workspace-write"},
		{"gemini", "--yolo", "auto_edit"},
		{"opencode", "--agent=build", opencodeAgent},
	} {
		job := newJob(t)
		assert.Contains(t, launch(t, test[0], job).Argv, test[2])
		job.Args = []string{test[1]}
		assert.NotContains(t, launch(t, test[0], job).Argv, test[2])
	}
}

func TestLaunchWithoutScratch(t *testing.T) {
	for _, host := range []Host{claude{}, gemini{}, copilot{}} {
		_, err := host.Launch(Job{})
		require.ErrorContains(t, err, "no scratch directory")
		_, err = host.Launch(Job{Scratch: filepath.Join(t.TempDir(), "gone")})
		require.ErrorIs(t, err, os.ErrNotExist)
	}
}

func TestSimpleCommands(t *testing.T) {
	assert.Equal(t, []string{"cd web", "npm test", "make"}, simpleCommands("cd web && npm test;\nmake\n"))
	for _, check := range []string{" ", "a) Bash(b", "a,b", "*", "a | sh", "a || b", "a $(b)", "a > b", `sh -c "a; b"`, "# a; b"} {
		assert.Empty(t, simpleCommands(check), check)
	}
}
