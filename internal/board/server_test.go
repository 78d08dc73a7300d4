package board_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

type response struct {
	status int
	header http.Header
	body   string
}

func request(t *testing.T, method, url, host, origin string) response {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	require.NoError(t, err)
	req.Host = host
	if origin != "" {
		req.Header.Set("Origin", origin)
	}
	res, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer func() { _ = res.Body.Close() }()
	body, err := io.ReadAll(res.Body)
	require.NoError(t, err)
	return response{res.StatusCode, res.Header, string(body)}
}

func TestServer(t *testing.T) {
	r := halfDone(t)
	url, _ := r.serve()
	assert.True(t, strings.HasPrefix(url, "http://127.0.0.1:"), url)

	t.Run("guards", func(t *testing.T) {
		refs := gittest.Git(t, r.dir, "for-each-ref")
		for _, path := range []string{"", "api/overview", "api/events", "api/plan?plan=greeter", "api/task?plan=greeter", "api/timeline?plan=greeter"} {
			assert.Equal(t, http.StatusOK, request(t, "HEAD", url+path, "", "").status, path)
			assert.Equal(t, http.StatusForbidden, request(t, "GET", url+path, "rebound.example", "").status, path)
			assert.Equal(t, http.StatusForbidden, request(t, "GET", url+path, "", "http://other.example").status, path)
			for _, method := range []string{"POST", "PUT", "DELETE", "OPTIONS"} {
				assert.Equal(t, http.StatusMethodNotAllowed, request(t, method, url+path, "", "").status, path)
			}
		}
		policy := request(t, "GET", url, "", "").header.Get("Content-Security-Policy")
		assert.Regexp(t, `^default-src 'none'; script-src 'sha256-[^']+'; style-src 'sha256-[^']+';.*frame-ancestors 'none'`, policy)
		assert.NotContains(t, policy, "unsafe")
		assert.Equal(t, refs, gittest.Git(t, r.dir, "for-each-ref"))
	})

	t.Run("what is not there", func(t *testing.T) {
		r.do("plan", "create", "--id", "other", "--title", "Other")
		at := func(ref string) string {
			return "api/plan?plan=greeter&at=" + strings.TrimSpace(gittest.Git(t, r.dir, "rev-parse", ref))
		}
		for _, path := range []string{
			"web/app.js", "api/plan", "api/plan?plan=../config", "api/timeline?plan=none", "api/task?plan=greeter&task=none", "api/task?plan=greeter&task=../x",
			"api/plan?plan=greeter&at=--all", "api/plan?plan=greeter&at=" + strings.Repeat("1", 40), at("main"), at("main^{tree}"), at("refs/lodestar/plans/other"),
		} {
			res := request(t, "GET", url+path, "", "")
			assert.Equal(t, http.StatusNotFound, res.status, "%s: %s", path, res.body)
		}
	})

	t.Run("only changes are sent", func(t *testing.T) {
		since := func(version string) (d struct {
			Version string
			Tasks   []report.TaskCard
		},
		) {
			require.NoError(t, json.Unmarshal([]byte(request(t, "GET", url+"api/plan?plan=greeter&since="+version, "", "").body), &d))
			return d
		}
		first := since("forgotten")
		assert.Len(t, first.Tasks, 5)
		r.do("task", "claim", "step-3", "--agent", "ada")
		changed := since(first.Version).Tasks
		require.Len(t, changed, 1)
		assert.Equal(t, "ada", changed[0].Holder)
	})

	t.Run("refusals", func(t *testing.T) {
		for cause, args := range map[string][]string{
			"not a loopback address": {"--addr", "0.0.0.0:0"}, "not an address": {"--addr", "eighty"},
			"does not go with": {"--addr", ":0", "--export", "x.html"}, "cannot export": {"--export", "no/such/dir.html"},
		} {
			reply := apptest.Try[struct{}](r.dir, append([]string{"board"}, args...)...)
			require.NotNil(t, reply.Error, cause)
			assert.Equal(t, ops.InvalidInput, reply.Error.Code)
			assert.Contains(t, reply.Error.Message, cause)
		}
		assert.Equal(t, ops.NotInitialized, apptest.Try[struct{}](gittest.Repo(t), "board").Error.Code)
	})
}
