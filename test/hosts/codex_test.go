//go:build linux

package hosts

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"lodestar/internal/testutil/gittest"
	"lodestar/internal/testutil/standin"
)

type codex struct{}

func (codex) program() string {
	if runtime.GOARCH == "arm64" {
		return "@openai/codex-linux-arm64/vendor/aarch64-unknown-linux-musl/bin/codex"
	}
	return "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex"
}

// codexShell runs a command to its end. Both pauses are long, since the script cannot answer an early return.
const codexShell = `// @exec: {"yield_time_ms": 200000}
let step = await tools.exec_command({cmd: %q, yield_time_ms: 30000});
text(step.output);
while (step.session_id !== undefined) {
  step = await tools.write_stdin({session_id: step.session_id, yield_time_ms: 30000});
  text(step.output);
}`

func (codex) protocol() standin.Protocol {
	return standin.Responses{Script: func(turn standin.Turn) string {
		switch {
		case turn.Shell != "":
			return fmt.Sprintf(codexShell, turn.Shell)
		case turn.Write != "":
			lines := strings.ReplaceAll(strings.TrimSuffix(turn.Content, "\n"), "\n", "\n+")
			patch := "*** Begin Patch\n*** Add File: " + turn.Write + "\n+" + lines + "\n*** End Patch"
			return fmt.Sprintf("text(await tools.apply_patch(%q))", patch)
		default:
			args, _ := json.Marshal(turn.Args) // A script's arguments are plain values.
			return fmt.Sprintf("// @exec: {\"yield_time_ms\": 200000}\ntext(await tools.mcp__lodestar__%s(%s ?? {}))", turn.Tool, args)
		}
	}}
}

// codexConfig keeps the temporary folder out of the sandbox, since the whole project is in it.
const codexConfig = `model_provider = "standin"
check_for_update_on_startup = false
analytics.enabled = false
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.standin]
name = "standin"
base_url = "%s/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
`

func (codex) configure(t *testing.T, home, url string) []string {
	if strings.HasPrefix(home, "/dev/") {
		t.Skip("Codex's sandbox has a /dev of its own, which hides the project: set TMPDIR to another place")
	}
	gittest.Write(t, home, ".codex/config.toml", fmt.Sprintf(codexConfig, url))
	return []string{"OPENAI_API_KEY=" + madeUpKey}
}

func (codex) notOffered() map[string]string {
	return map[string]string{
		"Strict":                              "Codex has no list of commands: it runs any, inside its sandbox",
		"lodestar task tick p/a --all --json": "the sandbox makes .git read-only, so state is written with the MCP tools",
	}
}
