//go:build linux

package hosts

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"lodestar/internal/testutil/gittest"
	"lodestar/internal/testutil/standin"
)

type opencode struct{}

func (opencode) program() string {
	return "opencode-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/bin/opencode"
}

// promptRetries is a protocol whose errors ask to be retried at once. OpenCode has no setting for its retries.
type promptRetries struct{ standin.Protocol }

func (p promptRetries) Answer(w http.ResponseWriter, request standin.Request, turn standin.Turn) bool {
	w.Header().Set("Retry-After-Ms", "10")
	return p.Protocol.Answer(w, request, turn)
}

func (opencode) protocol() standin.Protocol {
	return promptRetries{standin.Messages{Call: func(turn standin.Turn) (string, map[string]any) {
		switch {
		case turn.Shell != "":
			return "bash", map[string]any{"command": turn.Shell, "description": "Run a command"}
		case turn.Write != "":
			return "write", map[string]any{"filePath": turn.Write, "content": turn.Content}
		default:
			return "lodestar_" + turn.Tool, turn.Args
		}
	}}}
}

func (opencode) configure(t *testing.T, home, url string) []string {
	gittest.Write(t, home, ".config/opencode/opencode.json", fmt.Sprintf(`{
		"autoupdate": false, "share": "disabled", "model": "anthropic/claude-sonnet-4-5",
		"provider": {"anthropic": {"options": {"baseURL": %q, "apiKey": %q}}}
	}`, url+"/v1", madeUpKey))
	return []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1"}
}

func (opencode) notOffered() map[string]string { return nil }
