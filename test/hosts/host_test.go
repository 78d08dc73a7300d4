//go:build linux

package hosts

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lodestar/internal/testutil/standin"
)

// madeUpKey is the only key that a program gets.
const madeUpKey = "made-up-key"

// host is a real agent program.
type host interface {
	// program is the executable's path below node_modules.
	program() string
	protocol() standin.Protocol
	// configure points the program at the stand-in, and turns telemetry and updates off. It may write files into the
	// new home, and returns NAME=value pairs.
	configure(t *testing.T, home, url string) []string
	// notOffered gives the reason for each case that the program cannot pass. A case is named as its test is, without
	// "Test". A single probe is named by its command.
	notOffered() map[string]string
}

// hosts has each program under its name for --host.
var hosts = map[string]host{
	"claude": claude{}, "codex": codex{}, "copilot": copilot{}, "gemini": gemini{}, "opencode": opencode{},
}

func programPath(h host) string {
	return filepath.Join(os.Getenv("LODESTAR_HOSTS"), "node_modules", h.program())
}

func skipUnlessRunnable(t *testing.T, h host) {
	if skipReason != "" {
		t.Skip(skipReason)
	}
	if _, err := os.Stat(programPath(h)); err != nil {
		t.Skipf("the program is not installed: %v", err)
	}
}

// eachHost runs a case in a new project for each host that offers it.
func eachHost(t *testing.T, test func(p *project)) {
	t.Parallel()
	caseName := strings.TrimPrefix(t.Name(), "Test")
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		t.Run(name, func(t *testing.T) {
			if reason := hosts[name].notOffered()[caseName]; reason != "" {
				t.Skip("not offered: " + reason)
			}
			skipUnlessRunnable(t, hosts[name])
			t.Parallel()
			test(newProject(t, name))
		})
	}
}
