//go:build unix

package e2e

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func gitProgram(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(gittest.Git(t, "", "--exec-path"), "git-"+name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("this git has no %s", name)
	}
	return path
}

// serveDaemon runs git daemon for each connection, as inetd does, so that no port has to be guessed.
func serveDaemon(t *testing.T, hub string) (url string, stop func()) {
	t.Helper()
	daemon := gitProgram(t, "daemon")
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	var group sync.WaitGroup
	group.Go(func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			socket, err := conn.File()
			if assert.NoError(t, err) && assert.NoError(t, conn.Close()) {
				cmd := exec.Command(daemon, "--inetd", "--export-all", "--enable=receive-pack", "--log-destination=none", "--base-path="+filepath.Dir(hub))
				cmd.Stdin, cmd.Stdout = socket, socket
				group.Go(func() { _, _ = cmd.Run(), socket.Close() }) // the client reports any failure
			}
		}
	})
	stop = func() { _ = listener.Close(); group.Wait() }
	t.Cleanup(stop)
	return "git://" + listener.Addr().String() + "/hub.git", stop
}

func TestGitDaemon(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	url, stop := serveDaemon(t, hub)
	dirs := sharedClones(t, hub, url, 3, 4)
	raceClones(t, hub, dirs, 4)
	apptest.Do(t, dirs[0], "task", "create", "--id", "late", "--title", "Work")
	stop()
	refusal(t, ops.RemoteUnavailable, dirs[0], "task", "claim", "late")
	assert.Equal(t, 5, apptest.Run[tasks.TaskListResult](t, dirs[0], "task", "list").Total)
}

// host is git http-backend behind basic authentication.
type host struct {
	url     string
	backend http.Handler
	// faults take the place of the next pushes, one each.
	faults chan http.HandlerFunc
	down   atomic.Bool
	// fetches and pushes count the rounds that got past authentication.
	fetches, pushes atomic.Int64
}

func serveHTTP(t *testing.T, hub string) *host {
	t.Helper()
	gitProgram(t, "remote-http")
	h := &host{faults: make(chan http.HandlerFunc, 8), backend: &cgi.Handler{
		Path: gitProgram(t, "http-backend"), Stderr: io.Discard, InheritEnv: []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"},
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(hub), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=ada"},
	}}
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	h.url = strings.Replace(server.URL, "//", "//ada:sesame@", 1) + "/hub.git"
	return h
}

func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.down.Load() {
		panic(http.ErrAbortHandler)
	}
	if user, password, _ := r.BasicAuth(); user != "ada" || password != "sesame" {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if r.URL.Query().Get("service") == "git-upload-pack" {
		h.fetches.Add(1)
	}
	if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
		h.pushes.Add(1)
		select {
		case fault := <-h.faults:
			fault(w, r)
			return
		default:
		}
	}
	h.backend.ServeHTTP(w, r)
}

// hangUp ends a connection in the middle of its answer. Before any answer, curl would send the request again unseen.
func hangUp(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// cutRequest gives git all of a push but the end of its pack.
func (h *host) cutRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	body = body[:len(body)-40]
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	h.cutAnswer(w, r)
}

// cutAnswer lets a push take effect without telling the client.
func (h *host) cutAnswer(w http.ResponseWriter, r *http.Request) {
	h.backend.ServeHTTP(httptest.NewRecorder(), r)
	hangUp(w)
}

func TestHTTPPushesThatAreCut(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	h := serveHTTP(t, hub)
	dirs := sharedClones(t, hub, h.url, 2, 7)
	ada, bob := dirs[0], dirs[1]
	claim := func(task string, wantPushes int, faults ...http.HandlerFunc) {
		t.Helper()
		for _, fault := range faults {
			h.faults <- fault
		}
		h.pushes.Store(0)
		granted := apptest.Run[tasks.TaskClaimResult](t, ada, "task", "claim", task)
		assert.EqualValues(t, wantPushes, h.pushes.Load())
		assert.Equal(t, granted.LeaseID, apptest.Run[tasks.TaskShowResult](t, ada, "task", "show", task).Lease.LeaseID)
		refusal(t, ops.AlreadyClaimed, bob, "task", "claim", task)
	}
	claim("t0", 1, h.cutAnswer)
	claim("t1", 2, h.cutRequest)

	gittest.Git(t, ada, "config", "lodestar.timeout", "5")
	claim("t2", 1, func(_ http.ResponseWriter, r *http.Request) {
		h.backend.ServeHTTP(httptest.NewRecorder(), r)
		<-r.Context().Done()
	})
	gittest.Git(t, ada, "config", "--unset", "lodestar.timeout")
	assert.Equal(t, "3", claimsOn(t, hub))

	t.Log("a push that never gets through grants nothing, however busy the remote is")
	near := cloneHub(t, hub, hub, "near")
	for range 3 {
		h.faults <- func(w http.ResponseWriter, _ *http.Request) {
			assert.Nil(t, apptest.Try[struct{}](near, "task", "create", "--title", "More").Error)
			hangUp(w)
		}
	}
	refusal(t, ops.RemoteUnavailable, ada, "task", "claim", "t3")
	assert.Nil(t, apptest.Run[tasks.TaskShowResult](t, ada, "task", "show", "t3").Lease)

	t.Log("a push that cannot be looked at is reported as unknown")
	h.faults <- func(w http.ResponseWriter, r *http.Request) {
		h.down.Store(true)
		h.cutAnswer(w, r)
	}
	assert.Contains(t, refusal(t, ops.RemoteUnavailable, ada, "task", "claim", "t4"), "unknown")
	h.down.Store(false)
	apptest.Do(t, ada, "sync")
	apptest.Do(t, ada, "task", "done", "t4")

	t.Log("a sync survives both cuts")
	apptest.Do(t, ada, "msg", "send", "--to", "task:t5", "--text", "hello")
	h.faults <- h.cutRequest
	h.faults <- h.cutAnswer
	apptest.Do(t, ada, "sync")
	assert.Equal(t, gittest.Git(t, ada, "rev-parse", backlogRef), gittest.Git(t, hub, "rev-parse", backlogRef))
	gittest.Git(t, hub, "fsck", "--strict")
}

func TestHTTPRounds(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	h := serveHTTP(t, hub)
	dirs := sharedClones(t, hub, h.url, 3, 4)
	rounds := func(args ...string) [2]int64 {
		fetches, pushes := h.fetches.Load(), h.pushes.Load()
		apptest.Do(t, dirs[0], args...)
		return [2]int64{h.fetches.Load() - fetches, h.pushes.Load() - pushes}
	}
	assert.Equal(t, [2]int64{1, 0}, rounds("sync"))
	assert.Equal(t, [2]int64{0, 1}, rounds("task", "claim", "t0"))
	assert.Equal(t, [2]int64{0, 0}, rounds("agent", "heartbeat"))
	assert.Equal(t, [2]int64{0, 0}, rounds("msg", "send", "--to", "task:t0", "--text", "hello"))
	assert.Equal(t, [2]int64{0, 0}, rounds("status"))
	assert.Equal(t, [2]int64{1, 1}, rounds("sync"))
}

func TestCredentials(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	h := serveHTTP(t, hub)
	dir := sharedClones(t, hub, h.url, 1, 1)[0]

	gittest.Git(t, dir, "remote", "set-url", "origin", strings.Replace(h.url, "ada:sesame@", "", 1))
	for _, args := range [][]string{{"sync"}, {"task", "claim", "t0"}} {
		cmd := apptest.Command(dir, args...)
		cmd.Env = append(cmd.Environ(), "GIT_TERMINAL_PROMPT=1", "GIT_ASKPASS=", "SSH_ASKPASS=", "LC_ALL=C")
		out, _ := cmd.Output()
		assert.Equal(t, ops.RemoteUnavailable.Exit(), cmd.ProcessState.ExitCode())
		assert.Contains(t, string(out), "terminal prompts disabled")
	}

	gittest.Git(t, dir, "remote", "set-url", "origin", strings.Replace(h.url, "sesame", "barley", 1))
	assert.NotContains(t, refusal(t, ops.RemoteUnavailable, dir, "sync"), "barley")

	gittest.Git(t, dir, "remote", "set-url", "origin", "company:hub.git")
	gittest.Git(t, dir, "config", "url."+strings.TrimSuffix(strings.Replace(h.url, "ada:sesame@", "", 1), "hub.git")+".insteadOf", "company:")
	gittest.Git(t, dir, "config", "credential.helper", `!printf 'username=ada\npassword=sesame\n'; :`)
	apptest.Do(t, dir, "task", "claim", "t0")
	assert.Equal(t, "1", claimsOn(t, hub))
}
