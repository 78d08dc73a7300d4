package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
)

// Every command pays for the initialisers of every package in the program. Unlike their time, what they allocate is
// the same in each run. The limits leave room for another release of Go, and not for another large library.
func TestStartUpDoesNotGrow(t *testing.T) {
	t.Parallel()
	if os.Getenv("LODESTAR_COVER") != "" {
		t.Skip("recording coverage adds an initialiser to every package")
	}
	const mostPackages, mostBytes, mostAllocations = 170, 430_000, 2400
	// One of our own packages has no room to compile a regular expression or a template. sync.OnceValue puts that off.
	const mostOwnBytes = 4600

	cmd := apptest.Command(t.TempDir(), "version")
	cmd.Env = append(cmd.Environ(), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", trace)
	var packages, allBytes, allAllocations int
	for line := range strings.Lines(string(trace)) {
		if !strings.HasPrefix(line, "init ") {
			continue
		}
		var name string
		var start, took float64
		var bytes, allocations int
		_, err := fmt.Sscanf(line, "init %s @%f ms, %f ms clock, %d bytes, %d allocs",
			&name, &start, &took, &bytes, &allocations)
		require.NoError(t, err, line)
		packages++
		allBytes += bytes
		allAllocations += allocations
		if strings.HasPrefix(name, "lodestar/") {
			assert.LessOrEqual(t, bytes, mostOwnBytes, "bytes that %s allocates at start-up", name)
		}
	}
	require.Positive(t, packages, "%s", trace)
	const hint = "at start-up; GODEBUG=inittrace=1 shows whose they are"
	assert.LessOrEqual(t, packages, mostPackages, "initialisers "+hint)
	assert.LessOrEqual(t, allBytes, mostBytes, "bytes "+hint)
	assert.LessOrEqual(t, allAllocations, mostAllocations, "allocations "+hint)
}
