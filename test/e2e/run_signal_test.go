//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/runner"
)

// Ctrl-C can end git before the supervisor has noticed it. Here only git gets the signal, which is the latest case.
func TestRunHoldsNothingWhenASignalEndsGitFirst(t *testing.T) {
	p := newProject(t, "a")
	hook := filepath.Join(p.dir, ".git", "hooks", "pre-commit")
	require.NoError(t, os.MkdirAll(filepath.Dir(hook), 0o755))
	require.NoError(t, os.WriteFile(hook, []byte("#!/bin/sh\nkill -TERM $PPID\n"), 0o755))
	s := p.start("echo work >a").ends(runner.Interrupted)
	assert.Empty(t, s.all(runner.Held, ""))

	require.NoError(t, os.Remove(hook))
	p.finishes("true")
	assert.Equal(t, "work", p.landed("a"))
}
