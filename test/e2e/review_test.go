//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReviewWalksThroughWhatWaits(t *testing.T) {
	t.Parallel()
	dir := watchedRepo(t, "## Sign in\n#### Step 1: Hash\nUse a slow function.\n#### Step 2: Choose a vendor\n")
	finish := func(content string) {
		doAll(t, dir, "task claim step-1 --worktree --agent rev")
		s := inTerminal(t, dir, 400, 10, nil, "worktree", "path", "auth/step-1")
		require.Zero(t, s.exit())
		worktree := strings.TrimSpace(s.output())
		require.NoError(t, os.WriteFile(filepath.Join(worktree, "hash.txt"), []byte(content), 0o600))
		doAll(t, worktree, "task done step-1 --commit --agent rev")
	}
	review := func() *terminal {
		return inTerminal(t, dir, 120, 100, []string{"GIT_PAGER=sed s/^/paged:/", "NO_COLOR=1"}, "review")
	}
	doAll(t, dir, "task release step-1", "agent join --name rev", "task claim step-2 --agent rev",
		"task ask step-2 --agent rev --option Acme --option Initech --text|Which vendor?")
	finish("md5\n")

	s := review()
	s.shows("Which vendor?", "(2) Initech", "[a] answer")
	s.press("a\n2\n")
	s.shows("Answered", "Use a slow function.", "paged:+md5", "[a] approve")
	s.press("r\nToo fast\nnone.txt:1:No\nhash.txt:1:Not this one\n\n")
	s.shows("no such file", "Rejected", "Nothing waits")
	require.Zero(t, s.exit())

	finish("md5\nscrypt\n")
	s = review()
	screen := s.shows("Too fast", "hash.txt:1: Not this one", "since the last review", "paged:+scrypt", "[w] whole diff")
	assert.NotContains(t, screen, "paged:+md5")
	s.press("w\n")
	s.shows("paged:+md5")
	s.press("\x04") // the end of the input quits, and decides nothing
	require.Zero(t, s.exit())

	s = review()
	s.shows("[a] approve")
	s.press("a\n")
	s.shows("Verified auth/step-1", "Nothing waits")
	require.Zero(t, s.exit())

	s = inTerminal(t, dir, 120, 100, nil, "agent", "brief", "--task", "auth/step-2")
	s.shows("Answer: (2) Initech")
}
