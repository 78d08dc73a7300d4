//go:build linux

package hosts

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"lodestar/internal/testutil/standin"
)

type copilot struct{}

func (copilot) program() string {
	return "@github/copilot-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/copilot"
}

func (copilot) protocol() standin.Protocol {
	return standin.Chat{Call: func(turn standin.Turn) (string, map[string]any) {
		switch {
		case turn.Shell != "":
			return "bash", map[string]any{"command": turn.Shell, "description": "Run a command", "initial_wait": 200}
		case turn.Write != "":
			return "create", map[string]any{"path": turn.Write, "file_text": turn.Content}
		default:
			return "lodestar-" + turn.Tool, turn.Args
		}
	}}
}

func (copilot) configure(_ *testing.T, _, url string) []string {
	return []string{
		"COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_PROVIDER_API_KEY=" + madeUpKey, "COPILOT_MODEL=gpt-4.1",
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
		// The program unpacks itself into its cache, which takes longer than most cases.
		"XDG_CACHE_HOME=" + filepath.Join(os.Getenv("LODESTAR_HOSTS"), "copilot-cache"),
	}
}

func (copilot) notOffered() map[string]string { return nil }
