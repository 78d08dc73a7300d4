package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestMain(m *testing.M) {
	_ = os.Unsetenv("LODESTAR_MCP_TOKEN")
	os.Exit(apptest.Main(m))
}

// The protocol's last version with sessions, and its first without.
const withSessions, sessionless = "2025-11-25", "2026-07-28"

// patience bounds a wait for something that should happen at once. It is less than the server's longest wait.
const patience = 30 * time.Second

const planText = `# Plan

### Step 1: First {#a}

- [ ] Write a

### Step 2: Second {#b}

- [ ] Write b
`

// started makes a repository in which plan p, with the tasks a and b, is being implemented.
func started(t *testing.T, agents ...string) string {
	t.Helper()
	dir := apptest.Repo(t, agents...)
	gittest.Commit(t, dir, "p.md", planText)
	apptest.StartPlan(t, dir, "p", "p.md")
	return dir
}

func serveCommand(dir string, flags ...string) *exec.Cmd {
	cmd := apptest.Command(dir, append([]string{"mcp", "serve"}, flags...)...)
	cmd.Stderr = os.Stderr
	return cmd
}

// endpoint is a running HTTP server.
type endpoint struct {
	URL, Token string
	// line is what it printed on starting.
	line []byte
}

func listen(t *testing.T, cmd *exec.Cmd) endpoint {
	t.Helper()
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	line, err := bufio.NewReader(out).ReadBytes('\n')
	require.NoError(t, err)
	var reply ops.Reply[endpoint]
	require.NoError(t, json.Unmarshal(line, &reply))
	require.True(t, reply.OK, "%s", line)
	reply.Data.line = line
	return *reply.Data
}

func (e endpoint) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+e.Token)
	return http.DefaultTransport.RoundTrip(r)
}

func (e endpoint) transport() sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: e.URL, HTTPClient: &http.Client{Transport: e}}
}

// host is a client of the real program.
type host struct {
	*sdk.ClientSession
	t *testing.T
	// updated receives the URIs of change notifications.
	updated chan string
}

func connect(t *testing.T, transport sdk.Transport, version string) *host {
	t.Helper()
	h := &host{t: t, updated: make(chan string, 100)}
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, req *sdk.ResourceUpdatedNotificationRequest) { h.updated <- req.Params.URI },
	})
	var err error
	h.ClientSession, err = client.Connect(context.Background(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	require.NoError(t, err)
	t.Cleanup(func() { _ = h.Close() })
	require.Equal(t, version, h.InitializeResult().ProtocolVersion)
	return h
}

func overStdio(t *testing.T, dir string, flags ...string) *host {
	t.Helper()
	return connect(t, &sdk.CommandTransport{Command: serveCommand(dir, flags...)}, withSessions)
}

// eachTransport runs a test over both transports, in both kinds of protocol, each time in a repository from started
// that ada and bob have joined.
func eachTransport(t *testing.T, test func(t *testing.T, dir string, h *host)) {
	t.Parallel()
	for _, name := range []string{"stdio", "http"} {
		for _, version := range []string{withSessions, sessionless} {
			t.Run(name+"_"+version, func(t *testing.T) {
				t.Parallel()
				dir := started(t, "ada", "bob")
				var transport sdk.Transport = &sdk.CommandTransport{Command: serveCommand(dir)}
				if name == "http" {
					transport = listen(t, serveCommand(dir, "--http", ":0")).transport()
				}
				test(t, dir, connect(t, transport, version))
			})
		}
	}
}

type args = map[string]any

// try calls a tool and checks that the three forms of its answer agree. It is safe to call from any goroutine.
func try[Res any](h *host, tool string, arguments args) (reply ops.Reply[Res]) {
	h.t.Helper()
	res, err := h.CallTool(h.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if !assert.NoError(h.t, err, tool) {
		return ops.Refusal[Res](err)
	}
	structured, err := json.Marshal(res.StructuredContent)
	assert.NoError(h.t, err)
	assert.JSONEq(h.t, string(structured), res.Content[0].(*sdk.TextContent).Text)
	assert.NoError(h.t, json.Unmarshal(structured, &reply))
	assert.Equal(h.t, !reply.OK, res.IsError)
	return reply
}

func call[Res any](h *host, tool string, arguments args) Res {
	h.t.Helper()
	reply := try[Res](h, tool, arguments)
	require.True(h.t, reply.OK, "%s %v: %v", tool, arguments, reply.Error)
	return *reply.Data
}

func (h *host) do(tool string, arguments args) {
	h.t.Helper()
	call[json.RawMessage](h, tool, arguments)
}

func (h *host) refused(code ops.Code, tool string, arguments args) ops.Error {
	h.t.Helper()
	reply := try[json.RawMessage](h, tool, arguments)
	require.False(h.t, reply.OK, "%s %v", tool, arguments)
	assert.Equal(h.t, code, reply.Error.Code, reply.Error.Message)
	return *reply.Error
}

func (h *host) tools() map[string]*sdk.Tool {
	h.t.Helper()
	byName := map[string]*sdk.Tool{}
	for tool, err := range h.Tools(h.t.Context(), nil) {
		require.NoError(h.t, err)
		byName[tool.Name] = tool
	}
	return byName
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		require.FailNow(t, "nothing arrived")
	}
	return value
}
