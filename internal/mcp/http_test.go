package mcp_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/testutil/apptest"
)

func TestHTTPAdmitsOnlyThisMachineWithTheToken(t *testing.T) {
	t.Parallel()
	e := listen(t, serveCommand(apptest.Repo(t), "--http", ":0"))
	address, err := url.Parse(e.URL)
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1", address.Hostname())
	port := ":" + address.Port()
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Authorization", "bearer " + e.Token, http.StatusOK},
		{"Authorization", "", http.StatusUnauthorized},
		{"Authorization", "Bearer ", http.StatusUnauthorized},
		{"Authorization", "Bearer " + e.Token[1:], http.StatusUnauthorized},
		{"Authorization", "Bearer " + e.Token + "x", http.StatusUnauthorized},
		{"Authorization", "Basic " + e.Token, http.StatusUnauthorized},
		{"Origin", "http://127.0.0.1" + port, http.StatusOK},
		{"Origin", "https://example.test", http.StatusForbidden},
		{"Origin", "http://127.0.0.1:1", http.StatusForbidden},
		{"Origin", "null", http.StatusForbidden},
		{"Host", "localhost" + port, http.StatusOK},
		{"Host", "example.test" + port, http.StatusForbidden},
		{"Host", "127.0.0.1.example.test" + port, http.StatusForbidden},
	} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, e.URL, strings.NewReader(initialize))
		require.NoError(t, err)
		req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {"Bearer " + e.Token}}
		req.Header.Set(c.header, c.value)
		if c.header == "Host" {
			req.Host = c.value
		}
		// Without a proxy, each request goes to this server whatever its headers say.
		res, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
		require.NoError(t, err)
		assert.Equal(t, c.status, res.StatusCode, "%s: %s", c.header, c.value)
		assert.NoError(t, res.Body.Close())
	}
}

func TestAGivenTokenIsUsedAndNotPrinted(t *testing.T) {
	t.Parallel()
	cmd := serveCommand(apptest.Repo(t), "--http", "localhost:0")
	cmd.Env = append(cmd.Environ(), "LODESTAR_MCP_TOKEN=chosen")
	e := listen(t, cmd)
	assert.NotContains(t, string(e.line), "chosen")
	e.Token = "chosen"
	connect(t, e.transport(), sessionless).do("status", nil)

	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, cmd.Wait())
}

func TestAnAddressBeyondLoopbackIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for address, why := range map[string]string{
		"0.0.0.0:0": "not a loopback address", "[::]:0": "not a loopback address", "example.test:0": "not a loopback address", "8080": "not an address",
	} {
		reply := apptest.Try[json.RawMessage](dir, "mcp", "serve", "--http", address)
		require.False(t, reply.OK)
		assert.Equal(t, ops.InvalidInput, reply.Error.Code)
		assert.Contains(t, reply.Error.Message, why)
	}
}
