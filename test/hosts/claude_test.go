//go:build linux

package hosts

import (
	"runtime"
	"strings"
	"testing"

	"lodestar/internal/testutil/standin"
)

type claude struct{}

var _ = register("claude", claude{})

func (claude) program() string {
	return "@anthropic-ai/claude-code-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/claude"
}

func (claude) protocol() standin.Protocol {
	return standin.Messages{Call: func(turn standin.Turn) (string, map[string]any) {
		switch {
		case turn.Shell != "":
			return "Bash", map[string]any{"command": turn.Shell}
		case turn.Write != "":
			return "Write", map[string]any{"file_path": turn.Write, "content": turn.Content}
		default:
			return "mcp__lodestar__" + turn.Tool, turn.Args
		}
	}}
}

func (claude) configure(_ *testing.T, _, url string) []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + madeUpKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",
	}
}

func (claude) notOffered() map[string]string { return nil }
