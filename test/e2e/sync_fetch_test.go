package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/gitcmd"
	"lodestar/internal/ops/report"
	"lodestar/internal/state"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestAFetchOutlastsAWorktreeThatIsBeingAdded(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the server is a shell script")
	}
	hub := newHub(t)
	ada, bob := cloneHub(t, hub, hub, "ada"), cloneHub(t, hub, hub, "bob")
	doAll(t, ada, "init", "sync")
	doAll(t, bob, "init")
	gittest.Git(t, bob, "worktree", "add", "--quiet", filepath.Join(t.TempDir(), "new"))
	zeros := strings.Repeat("0", len(gittest.Git(t, bob, "rev-parse", "HEAD")))

	for name, halfMade := range map[string]string{"commondir": "", "HEAD": zeros} {
		doAll(t, ada, "task create --title "+name, "sync")
		file := filepath.Join(bob, ".git/worktrees/new", name)
		require.NoError(t, os.Rename(file, file+".whole"))
		require.NoError(t, os.WriteFile(file, []byte(halfMade), 0o600))
		if name == "HEAD" {
			err := origin(t, bob).CatchUp(t.Context())
			var stuck *gitcmd.HalfMadeWorktreeError
			require.ErrorAs(t, err, &stuck)
			assert.Equal(t, "worktrees/new", stuck.Record)
			require.NotErrorIs(t, err, state.ErrUnreachable)
		}

		// The worktree becomes whole when the server is asked for the second time.
		server := `f='` + file + `'; test -e "$f.asked" && mv "$f.whole" "$f"; touch "$f.asked"; git upload-pack`
		gittest.Git(t, bob, "config", "remote.origin.uploadpack", server)
		apptest.Do(t, bob, "sync", "--pull")
		assert.Equal(t, gittest.Git(t, hub, "rev-parse", backlogRef), gittest.Git(t, bob, "rev-parse", backlogRef))
		gittest.Git(t, bob, "config", "--unset", "remote.origin.uploadpack")
	}
}

func TestStatusNamesTheRemoteThatWasFetched(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	ada := cloneHub(t, hub, hub, "ada")
	gittest.Git(t, ada, "remote", "add", "backup", newHub(t))
	doAll(t, ada, "init", "sync", "sync --remote backup")
	view := apptest.Run[report.StatusResult](t, ada, "status").Remote
	require.NotNil(t, view)
	assert.Equal(t, "backup", view.Name)
	assert.NotZero(t, view.FetchedAt)
}
