package forge

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

// standIn is a forge on loopback, for a real client. It is also the client's proxy, so no request goes anywhere else.
type standIn struct {
	host string
	mu   sync.Mutex
	// replies are tried from the last to the first.
	replies []reply
	seen    []string
}

// reply answers the requests whose method, address and body contain its text. It refuses them if it has no body.
type reply struct{ text, body string }

// newStandIn shuts out the user's logins, and skips the test if the client is not installed.
func newStandIn(t *testing.T, client string) *standIn {
	t.Helper()
	gittest.SkipIfShort(t)
	if _, err := exec.LookPath(client); err != nil {
		t.Skipf("%s is not installed", client)
	}
	s := &standIn{}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.host = hostOf(server.URL)
	isolate(t)
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		t.Setenv(name, server.URL)
	}
	return s
}

func isolate(t *testing.T) {
	t.Helper()
	home := t.TempDir()
	for _, name := range strings.Fields("HOME XDG_CONFIG_HOME XDG_STATE_HOME GH_CONFIG_DIR GLAB_CONFIG_DIR") {
		t.Setenv(name, home)
	}
	for _, name := range strings.Fields(`NO_PROXY no_proxy GH_HOST GH_REPO GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN
		GITHUB_ENTERPRISE_TOKEN GITLAB_HOST GITLAB_URI GL_HOST CI_SERVER_URL GITLAB_API_HOST GITLAB_TOKEN GITEA_TOKEN
		GITLAB_ACCESS_TOKEN OAUTH_TOKEN DBUS_SESSION_BUS_ADDRESS`) {
		t.Setenv(name, "")
	}
	for _, name := range strings.Fields("GH_TELEMETRY GLAB_SEND_TELEMETRY") {
		t.Setenv(name, "false")
	}
}

func (s *standIn) on(text, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append(s.replies, reply{text, body})
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	request := strings.Join([]string{
		r.Method, r.URL.RequestURI(), string(body), r.Header.Get("Authorization"), r.Header.Get("Private-Token"),
	}, " ")
	s.seen = append(s.seen, request)
	w.Header().Set("Content-Type", "application/json")
	var answer string
	for _, reply := range s.replies {
		if strings.Contains(request, reply.text) {
			answer = reply.body
		}
	}
	if answer != "" && !json.Valid([]byte(answer)) {
		w.Header().Set("Content-Type", "text/plain")
	}
	if answer == "" {
		w.WriteHeader(http.StatusForbidden)
		answer = `{"message":"Resource not accessible"}`
	}
	_, _ = io.WriteString(w, answer)
}

// requests returns all that it has been asked so far, and forgets it.
func (s *standIn) requests() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := strings.Join(s.seen, "\n")
	s.seen = nil
	return all
}

func find(t *testing.T, base, head string, settings Settings) Forge {
	t.Helper()
	project := Project{Dir: t.TempDir(), Base: ParseRemote(base), Head: ParseRemote(head)}
	found, err := Find(t.Context(), project, settings)
	require.NoError(t, err)
	return found
}

var proposal = Proposal{Head: "lodestar/impl/p", Base: "main", Title: "@Title, too", Body: "Body\n"}

// gist drops what a test does not compare.
func gist(comments []Comment) []Comment {
	for i, c := range comments {
		comments[i] = Comment{
			ID: c.ID, Kind: c.Kind, Author: c.Author, FromTeam: c.FromTeam, Body: c.Body,
			Path: c.Path, Line: c.Line, Resolved: c.Resolved,
		}
	}
	return comments
}
