package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

const backlogRef = state.PlanPrefix + "backlog"

// newHub makes a bare repository with one commit.
func newHub(t *testing.T) string {
	t.Helper()
	source := gittest.Repo(t)
	hub := filepath.Join(filepath.Dir(source), "hub.git")
	gittest.Git(t, source, "clone", "-q", "--bare", "--template=", "-c", "core.fsync=none", "-c", "gc.auto=0", source, hub)
	return hub
}

// cloneHub makes a clone that reaches the hub at url, and sets Lodestar up in it with one agent.
func cloneHub(t *testing.T, hub, url, agent string) string {
	t.Helper()
	dir := filepath.Join(filepath.Dir(hub), agent)
	gittest.Git(t, hub, "clone", "-q", "--template=", "-c", "core.fsync=none", "-c", "lodestar.autoGC=false", hub, dir)
	gittest.Git(t, dir, "remote", "set-url", "origin", url)
	apptest.Do(t, dir, "init")
	apptest.Do(t, dir, "agent", "join", "--name", agent)
	return dir
}

// sharedClones returns clones in shared mode whose backlog has the tasks t0, t1 and so on.
func sharedClones(t *testing.T, hub, url string, clones, tasks int) []string {
	t.Helper()
	dirs := []string{cloneHub(t, hub, url, "agent0")}
	for i := range tasks {
		apptest.Do(t, dirs[0], "task", "create", "--id", fmt.Sprint("t", i), "--title", "Work")
	}
	apptest.Do(t, dirs[0], "config", "set", "sync.mode", "shared")
	apptest.Do(t, dirs[0], "sync")
	for i := 1; i < clones; i++ {
		dirs = append(dirs, cloneHub(t, hub, url, fmt.Sprint("agent", i)))
	}
	return dirs
}

func claimsOn(t *testing.T, dir string) string {
	t.Helper()
	return gittest.Git(t, dir, "rev-list", "--count", "--grep=^claim ", backlogRef)
}

// raceClones has every clone claim one task at once, and then drain the rest.
func raceClones(t *testing.T, hub string, dirs []string, listed int) {
	t.Helper()
	var group sync.WaitGroup
	var guard sync.Mutex
	granted := map[string]int{}
	claim := func(dir, what string, loser ops.Code) bool {
		reply := apptest.Try[tasks.TaskClaimResult](dir, "task", "claim", what)
		if !reply.OK {
			assert.Equal(t, loser, reply.Error.Code, reply.Error.Message)
			return false
		}
		guard.Lock()
		defer guard.Unlock()
		granted[reply.Data.TaskID]++
		return true
	}
	for _, dir := range dirs {
		group.Go(func() {
			claim(dir, "t0", ops.AlreadyClaimed)
			for more := true; more; {
				more = claim(dir, "--next", ops.NothingReady)
			}
		})
	}
	group.Wait()
	require.Len(t, granted, listed)
	for task, times := range granted {
		assert.Equal(t, 1, times, task)
	}
	assert.Equal(t, fmt.Sprint(listed), claimsOn(t, hub))
	gittest.Git(t, hub, "fsck", "--strict")
}

func TestSharedModeGrantsEachTaskOnce(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	dirs := sharedClones(t, hub, hub, 5, 12)
	raceClones(t, hub, append(dirs, dirs[0]), 12) // one clone runs two processes
}

func TestRacingSyncsAllSucceed(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	var dirs []string
	for i := range 5 {
		dirs = append(dirs, cloneHub(t, hub, hub, fmt.Sprint("agent", i)))
		apptest.Do(t, dirs[i], "task", "create", "--title", "Work")
	}
	var group sync.WaitGroup
	for _, dir := range dirs {
		group.Go(func() { assert.Nil(t, apptest.Try[struct{}](dir, "sync").Error) })
	}
	group.Wait()
	assert.Equal(t, 5, apptest.Run[tasks.TaskListResult](t, cloneHub(t, hub, hub, "late"), "task", "list").Total)
}

func TestADecisionKeepsWhatWasOnlyFetched(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	dirs := sharedClones(t, hub, hub, 2, 1)
	git, err := gitstore.Open(dirs[0])
	require.NoError(t, err)
	defer func() { _ = git.Close() }()
	remote := &exchange.Remote{Store: state.New(git), Name: "origin", Git: gitcmd.In(dirs[0])}
	require.NoError(t, remote.CatchUp(t.Context()))
	apptest.Do(t, dirs[1], "task", "claim", "t0")
	apptest.Do(t, dirs[0], "sync", "--push")
	require.NoError(t, remote.Decide(t.Context(), backlogRef, func(base gitstore.Hash) (state.Decision, error) {
		commit, err := git.Build(base, func(tx *gitstore.Tx) error {
			tx.Put("note", []byte("decided"))
			return nil
		})
		return state.Decision{Commit: commit}, err
	}))
	assert.Equal(t, "1", claimsOn(t, hub))
}

// hook gives the hub a hook that is a shell script.
func hook(t *testing.T, hub, name, script string) {
	t.Helper()
	gittest.Write(t, hub, "hooks/"+name, "#!/bin/sh\n"+script+"\n")
	require.NoError(t, os.Chmod(filepath.Join(hub, "hooks", name), 0o755))
}

func TestARefusedRideAlongDoesNotKeepAClaimOut(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"update":      `case $1 in */agents/*) echo "no agents here"; exit 1; esac`,
		"pre-receive": `if grep -q /agents/; then echo "no agents here"; exit 1; fi`,
	} {
		hub := newHub(t)
		dir := sharedClones(t, hub, hub, 2, 1)[1]
		hook(t, hub, name, script)
		apptest.Do(t, dir, "task", "claim", "t0")
		assert.Equal(t, "1", claimsOn(t, hub))
		assert.Contains(t, refusal(t, ops.RemoteRefused, dir, "sync"), "no agents here")
	}
}
