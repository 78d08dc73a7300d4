package e2e

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/report"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// startView starts a live view, and returns a function that reads until a line has some text.
func startView(t *testing.T, dir string, env []string, args ...string) (await func(text string)) {
	t.Helper()
	cmd := apptest.Command(dir, args...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	stuck := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
		stuck.Stop()
	})
	lines := bufio.NewScanner(out)
	return func(text string) {
		t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		require.Fail(t, "the view ended without "+text)
	}
}

func TestLiveViewsFetchAndStatusDoesNot(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	dirs := sharedClones(t, hub, hub, 4, 1)
	before := apptest.Run[report.StatusResult](t, dirs[3], "status").Remote
	require.NotZero(t, before.FetchedAt)
	watched := startView(t, dirs[1], nil, "watch")
	logged := startView(t, dirs[2], nil, "log", "--follow")

	gittest.Git(t, dirs[0], "config", "user.name", "Owner Zero")
	apptest.Do(t, dirs[0], "agent", "join", "--name", "agent0")
	apptest.Do(t, dirs[0], "task", "claim", "t0")
	machine, err := os.Hostname()
	require.NoError(t, err)
	watched(`"owner":"Owner Zero","machine":"` + machine + `"`)
	logged("claim t0")

	status := apptest.Run[report.StatusResult](t, dirs[3], "status")
	assert.Empty(t, status.Claims)
	assert.Equal(t, before, status.Remote)
	assert.True(t, apptest.Run[report.StatusResult](t, dirs[1], "status").Remote.FetchedAt.After(before.FetchedAt))
}

func TestALiveViewOutlastsARemoteThatWantsAPassword(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	dirs := sharedClones(t, hub, hub, 2, 1)
	asked := make(chan struct{}, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
		select {
		case asked <- struct{}{}:
		default:
		}
	}))
	defer server.Close()
	askPass := filepath.Join(t.TempDir(), "ask")
	require.NoError(t, os.WriteFile(askPass, []byte("#!/bin/sh\ntouch \"$0.ran\"\n"), 0o755))
	gittest.Git(t, dirs[1], "remote", "set-url", "origin", server.URL+"/hub.git")
	gittest.Git(t, dirs[1], "config", "core.askPass", askPass)
	logged := startView(t, dirs[1], []string{"GIT_ASKPASS=" + askPass}, "log", "--follow")

	select {
	case <-asked:
	case <-time.After(time.Minute):
		require.Fail(t, "the view did not fetch")
	}
	gittest.Git(t, dirs[1], "remote", "set-url", "origin", hub)
	apptest.Do(t, dirs[0], "task", "claim", "t0")
	logged("claim t0")
	assert.NoFileExists(t, askPass+".ran")
}
