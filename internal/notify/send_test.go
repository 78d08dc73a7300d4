//go:build unix

package notify_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/notify"
	"lodestar/internal/testutil/gittest"
)

func TestAHungNotifierIsEndedAndTheNextEventIsSent(t *testing.T) {
	dir := gittest.Repo(t)
	gittest.Git(t, dir, "config", notify.Setting, `read e; echo "$e" >>got; test "$e" = 2 || sleep 600`)
	git, err := gitstore.Open(dir)
	require.NoError(t, err)
	defer func() { _ = git.Close() }()

	notify.Send(t.Context(), git, dir, 3*time.Second, []int{1, 2})

	got, err := os.ReadFile(filepath.Join(dir, "got"))
	require.NoError(t, err)
	assert.Contains(t, string(got), "2\n")
	failures, err := notify.Failures(git)
	require.NoError(t, err)
	require.Len(t, failures, 1)
	assert.Contains(t, failures[0], "the notifier was ended after 3s")
}
