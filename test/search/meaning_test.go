package search

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/search"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// endpoint speaks OpenAI's embeddings API. Its model has a dimension for each of two topics.
type endpoint struct {
	*httptest.Server
	mu     sync.Mutex
	inputs []string
	key    string
	// faults answer the next requests.
	faults []http.HandlerFunc
	// accept, if set, sees each request's texts, and may refuse them.
	accept func(texts []string) bool
}

func newEndpoint(t *testing.T) *endpoint {
	e := &endpoint{}
	e.Server = httptest.NewServer(e)
	t.Cleanup(e.Close)
	return e
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.faults) > 0 {
		fault := e.faults[0]
		e.faults = e.faults[1:]
		if fault != nil {
			fault(w, r)
			return
		}
	}
	var req struct {
		Model string
		Input []string
	}
	if json.NewDecoder(r.Body).Decode(&req) != nil || r.URL.Path != "/v1/embeddings" || req.Model != "topics" || slices.Contains(req.Input, "") ||
		e.accept != nil && !e.accept(req.Input) {
		http.Error(w, `{"error":{"message":"bad request"}}`, http.StatusBadRequest)
		return
	}
	e.inputs, e.key = append(e.inputs, req.Input...), r.Header.Get("Authorization")
	var data []map[string]any
	for i, text := range slices.Backward(req.Input) { // the index, not the order, says which is which
		count := func(a, b string) int { return strings.Count(text, a) + strings.Count(text, b) }
		data = append(data, map[string]any{"object": "embedding", "index": i, "embedding": []int{count("password", "credential"), -count("Levy", "tax")}})
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"object": "list", "data": data})
}

// take returns what was sent since the last call, and sets the next faults.
func (e *endpoint) take(faults ...http.HandlerFunc) (inputs []string, key string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	inputs, e.inputs, e.faults = e.inputs, nil, faults
	return inputs, e.key
}

func (e *endpoint) screen(accept func(texts []string) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.accept = accept
}

func (e *endpoint) configure(t *testing.T, dir string, scope ...string) {
	gittest.Git(t, dir, slices.Concat([]string{"config"}, scope, []string{"lodestar.embeddings.url", e.URL + "/v1/"})...)
	gittest.Git(t, dir, slices.Concat([]string{"config"}, scope, []string{"lodestar.embeddings.model", "topics"})...)
}

func TestMeaningFindsWhatSharesNoWord(t *testing.T) {
	t.Parallel()
	dir, e := project(t, shop(), "--title", "Reject weak credentials"), newEndpoint(t)
	with := func(env ...string) agents.TaskContextResult {
		cmd := apptest.Command(dir, "task", "context", "T")
		cmd.Env = append(os.Environ(), env...)
		out, err := cmd.Output()
		require.NoError(t, err)
		var reply ops.Reply[agents.TaskContextResult]
		require.NoError(t, json.Unmarshal(out, &reply))
		return *reply.Data
	}

	global := filepath.Join(dir, "..", "global")
	e.configure(t, dir, "--file", global)
	assert.Empty(t, with("GIT_CONFIG_GLOBAL="+global).Chunks)
	sent, _ := e.take(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	assert.Empty(t, sent, "only this clone's own configuration lets code leave")

	e.configure(t, dir)
	res := with("LODESTAR_EMBEDDINGS_KEY=sesame")
	assert.Equal(t, search.Ran, report(res, search.Meaning).Status)
	require.Equal(t, []string{"auth/login.py"}, paths(res))
	assert.Equal(t, []search.Retriever{search.Meaning}, res.Chunks[0].FoundBy)
	_, key := e.take()
	assert.Equal(t, "Bearer sesame", key)

	gittest.Write(t, dir, "vault.txt", "A password is a credential.\n")
	res = contextOf(t, dir)
	assert.Equal(t, []string{"vault.txt", "auth/login.py"}, paths(res), "two retrievers outrank one")
	sent, _ = e.take()
	assert.Len(t, sent, 2, "only the query and the new file are sent")
}

func TestAFailingEndpointLeavesTheWords(t *testing.T) {
	t.Parallel()
	dir, e := project(t, shop()), newEndpoint(t)
	e.configure(t, dir)
	refuse := func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no entry", http.StatusUnauthorized) }
	say := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) }
	}
	for cause, faults := range map[string][]http.HandlerFunc{
		"LODESTAR_EMBEDDINGS_KEY is not set": {refuse},
		"did not answer with embeddings":     {say("<html>")},
		"1 embeddings of one length":         {say(`{"data":[]}`)},
		"307":                                {http.RedirectHandler("/v1/embeddings", http.StatusTemporaryRedirect).ServeHTTP},
		"files are not embedded":             {nil, refuse},
	} {
		e.take(faults...)
		reply := apptest.Try[agents.TaskContextResult](dir, "task", "context", "T")
		require.True(t, reply.OK, reply.Error)
		assert.Equal(t, []string{"billing/tax.go"}, paths(*reply.Data))
		assert.Contains(t, report(*reply.Data, search.Meaning).Detail, cause)
		assert.Contains(t, strings.Join(reply.Warnings, ""), cause)
	}
	out, err := companion(dir, "index")
	require.NoError(t, err, out)
	assert.Contains(t, out, "all are embedded")
}

func TestWhatTheEndpointRefusesIsSentSmaller(t *testing.T) {
	t.Parallel()
	files := shop()
	files["a.txt"] = strings.Repeat("A password.\n", 50)
	dir, e := project(t, files, "--title", "Reject weak credentials", "--description", strings.Repeat("Really. ", 100)), newEndpoint(t)
	e.configure(t, dir)
	e.screen(func(texts []string) bool {
		return len(texts) <= 3 && !slices.ContainsFunc(texts, func(text string) bool { return len(text) > 200 })
	})
	e.take(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "input is too large to process", http.StatusInternalServerError)
	})
	res := contextOf(t, dir)
	assert.Equal(t, search.Report{Name: search.Meaning, Status: search.Ran}, report(res, search.Meaning))
	assert.Equal(t, []string{"a.txt", "auth/login.py"}, paths(res))
}

func TestALongFileDoesNotHoldUpTheOthers(t *testing.T) {
	t.Parallel()
	files := shop()
	files["a.md"] = strings.Repeat("# Heading\n", 100)
	dir, e := project(t, files, "--title", "Reject weak credentials"), newEndpoint(t)
	e.configure(t, dir)
	e.take(nil, nil, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	res := contextOf(t, dir)
	assert.Contains(t, report(res, search.Meaning).Detail, "1 files are not embedded")
	assert.Equal(t, []string{"auth/login.py"}, paths(res))
}

func TestSearchesAtOnceSendCodeOnce(t *testing.T) {
	t.Parallel()
	dir, e := project(t, shop(), "--title", "Reject weak credentials"), newEndpoint(t)
	e.configure(t, dir)
	e.screen(func(texts []string) bool {
		time.Sleep(time.Duration(len(texts)) * 30 * time.Millisecond)
		return true
	})
	var searches sync.WaitGroup
	for range 3 {
		searches.Go(func() {
			if reply := apptest.Try[agents.TaskContextResult](dir, "task", "context", "T"); assert.True(t, reply.OK, reply.Error) {
				assert.Equal(t, []string{"auth/login.py"}, paths(*reply.Data))
			}
		})
	}
	searches.Wait()
	sent, _ := e.take()
	assert.Equal(t, 1, strings.Count(strings.Join(sent, ""), "def check_password"))
}

func TestKeysAreNeitherQuotedNorSent(t *testing.T) {
	t.Parallel()
	const secret = "c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0"
	const begin, end = "-----BEGIN " + "PRIVATE KEY-----", "-----END PRIVATE KEY-----"
	dir, e := project(t, shop()), newEndpoint(t)
	e.configure(t, dir)
	for _, name := range []string{".envrc", ".env-live", "deploy/secrets.yaml", ".aws/credentials", ".git-credentials", "a.tfstate.backup", "id_rsa"} {
		gittest.Write(t, dir, name, "invoice="+secret+"\n")
	}
	kept := map[string]string{
		"account.json":   `{"invoice": "` + begin + `\n` + secret + `\n` + secret + `==\n` + end + `\n"}`,
		"signing.txt":    begin + "\nProc-Type: 4,ENCRYPTED\n\n" + secret + "\n" + secret + "\n" + end + "\ninvoice",
		".mcp.json":      `{"invoice": "sk-of-the-environment"}`,
		"credentials.go": "package invoice\n\nconst mark = `" + begin + "`\n",
	}
	for name, content := range kept {
		gittest.Write(t, dir, name, content)
	}
	cmd := apptest.Command(dir, "task", "context", "T")
	cmd.Env = append(os.Environ(), "SOME_API_KEY=sk-of-the-environment")
	out, err := cmd.Output()
	require.NoError(t, err)
	sent, _ := e.take()
	for _, text := range []string{string(out), strings.Join(sent, "")} {
		assert.NotContains(t, text, secret)
		assert.NotContains(t, text, "sk-of-the-environment")
	}
	for name := range kept {
		assert.Contains(t, string(out), `"`+name+`"`)
	}
	assert.Regexp(t, `"signing.txt",\s*"start_line": ?1,\s*"end_line": ?7,`, string(out))
}
