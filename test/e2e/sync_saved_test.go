package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func claimInWorktree(t *testing.T, dir string) string {
	t.Helper()
	return apptest.Run[tasks.TaskClaimResult](t, dir, "task", "claim", "t0", "--worktree").Worktree
}

func savedOn(t *testing.T, hub string) string {
	t.Helper()
	return gittest.Git(t, hub, "for-each-ref", "--format=%(objectname)", state.SavedRef("backlog", "t0"))
}

func TestSavedWorkGoesBackAndForth(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	dirs := sharedClones(t, hub, hub, 2, 1)
	first := claimInWorktree(t, dirs[0])
	apptest.Do(t, dirs[0], "task", "renew", "t0")
	assert.Empty(t, savedOn(t, hub), "there is no work yet")
	for _, name := range []string{"kept", "gone", "swap"} {
		gittest.Write(t, first, name, "1")
	}
	gittest.Git(t, first, "add", ".")
	gittest.Git(t, first, "commit", "-qm", "Begin")
	gittest.Write(t, first, "kept", "2")
	gittest.Git(t, first, "add", "kept")
	gittest.Write(t, first, ":odd *", "1")
	status := gittest.Git(t, first, "status", "--short")
	apptest.Do(t, dirs[0], "task", "save", "t0", "--summary", "Begun", "--next-action", "Go on")
	sent := savedOn(t, hub)
	require.NotEmpty(t, sent)
	assert.Equal(t, status, gittest.Git(t, first, "status", "--short"))
	apptest.Do(t, dirs[0], "task", "release", "t0")
	assert.Equal(t, sent, savedOn(t, hub), "nothing has changed")
	gittest.Write(t, first, "late", "written after the release")

	second := claimInWorktree(t, dirs[1])
	assert.Equal(t, "kept", gittest.Git(t, second, "diff", "--name-only"))
	assert.FileExists(t, filepath.Join(second, ":odd *"))
	gittest.Git(t, second, "commit", "-qam", "Go on")
	gittest.Git(t, second, "rm", "-q", "gone", "swap")
	gittest.Write(t, second, "swap/inner", "1")
	gittest.Git(t, second, "reset", "-q")
	apptest.Do(t, dirs[1], "task", "release", "t0")

	require.Equal(t, first, claimInWorktree(t, dirs[0]))
	assert.Equal(t, gittest.Git(t, second, "rev-parse", "HEAD"), gittest.Git(t, first, "rev-parse", "HEAD"))
	assert.Equal(t, gittest.Git(t, second, "status", "-s", "-uall"), gittest.Git(t, first, "status", "-s", "-uall"))
	aside := gittest.Git(t, dirs[0], "for-each-ref", "--format=%(refname)", "refs/heads/lodestar-overruled")
	assert.Equal(t, "written after the release", gittest.Git(t, dirs[0], "show", aside+":late"))

	apptest.Do(t, first, "task", "done", "t0", "--commit")
	assert.Empty(t, savedOn(t, hub))
	apptest.Do(t, dirs[1], "task", "reject", "t0", "--reason", "Once more")
	require.Equal(t, second, claimInWorktree(t, dirs[1]))
	assert.Equal(t, gittest.Git(t, first, "rev-parse", "HEAD"), gittest.Git(t, second, "rev-parse", "HEAD"))
	assert.Empty(t, gittest.Git(t, second, "status", "--short"), "the edits are in the commit now")
	gittest.Write(t, second, "kept", "3")
	apptest.Do(t, dirs[1], "task", "renew", "t0")
	assert.Equal(t, "3", gittest.Git(t, hub, "show", savedOn(t, hub)+":kept"))
}

func TestProvidedFilesDoNotTravel(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	dirs := sharedClones(t, hub, hub, 2, 1)
	gittest.Write(t, dirs[0], ".git/info/exclude", ".env\n")
	gittest.Write(t, dirs[0], ".worktreeinclude", ".env\n")
	gittest.Write(t, dirs[0], ".env", "private")
	first := claimInWorktree(t, dirs[0])
	gittest.Write(t, first, "work", "1")
	gittest.Git(t, first, "add", "--force", ".env", "work")
	apptest.Do(t, dirs[0], "task", "renew", "t0")
	gittest.Git(t, first, "commit", "-qm", "Careless")
	gittest.Write(t, first, "more", "1")
	apptest.Do(t, dirs[0], "task", "release", "t0")

	assert.NotContains(t, gittest.Git(t, hub, "rev-list", "--objects", "--all"), ".env")
	assert.Equal(t, "?? more\n?? work", gittest.Git(t, claimInWorktree(t, dirs[1]), "status", "--short"))
	apptest.Do(t, dirs[1], "task", "cancel", "t0")
	assert.Empty(t, savedOn(t, hub))
}

func TestRefusedWorkDoesNotCostTheLease(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	dirs := sharedClones(t, hub, hub, 2, 1)
	hook(t, hub, "pre-receive", "! grep -q lodestar/saved/")
	first := claimInWorktree(t, dirs[0])
	gittest.Write(t, first, "work", "1")
	before := gittest.Git(t, hub, "rev-parse", backlogRef)
	out, err := apptest.Command(dirs[0], "task", "renew", "t0").CombinedOutput()
	require.NoError(t, err, string(out))
	assert.Contains(t, string(out), "lodestar/saved/backlog/t0", "a warning")
	assert.NotEqual(t, before, gittest.Git(t, hub, "rev-parse", backlogRef))
	apptest.Do(t, dirs[0], "task", "release", "t0")

	claimInWorktree(t, dirs[1])
	brief := apptest.Run[agents.AgentBriefResult](t, dirs[1], "agent", "brief", "--task", "t0").Brief
	assert.Contains(t, brief, "The worktree holds no earlier work")

	require.NoError(t, os.Remove(filepath.Join(hub, "hooks", "pre-receive")))
	apptest.Do(t, dirs[1], "task", "release", "t0")
	assert.FileExists(t, filepath.Join(claimInWorktree(t, dirs[0]), "work"))
	apptest.Do(t, dirs[0], "task", "renew", "t0")
	assert.NotEmpty(t, savedOn(t, hub))
}

func TestSavedWorkEndsWithItsPlan(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	dir := sharedClones(t, hub, hub, 1, 0)[0]
	gittest.Write(t, dir, "../p.md", "# Plan\n\n### Step 1: One {#t0}\n")
	apptest.StartPlan(t, dir, "p", "../p.md")
	gittest.Write(t, claimInWorktree(t, dir), "work", "1")
	apptest.Do(t, dir, "agent", "leave")
	require.NotEmpty(t, gittest.Git(t, hub, "for-each-ref", state.SavedRef("p", "t0")))
	apptest.Do(t, dir, "plan", "abandon", "p")
	assert.Empty(t, gittest.Git(t, hub, "for-each-ref", state.SavedRef("p", "t0")))
}
