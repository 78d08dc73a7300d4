//go:build unix

package release

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

func workflowSteps(t *testing.T, file string) (steps []step) {
	t.Helper()
	var workflow struct {
		Jobs map[string]struct{ Steps []step }
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "../../.github/workflows", file)), &workflow))
	for _, job := range workflow.Jobs {
		steps = append(steps, job.Steps...)
	}
	return steps
}

// actionlint checks action.yml too, since a workflow uses it. It finds the action only in a git repository.
func TestWorkflowsPassActionlint(t *testing.T) {
	actionlint, dir := need(t, "actionlint"), t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, ".github"), os.DirFS("../../.github")))
	write(t, filepath.Join(dir, "action.yml"), read(t, "../../action.yml"))
	run(t, dir, "git", "init", "-q")
	run(t, dir, actionlint)
}

// The runner pastes the value of an expression into the script, where the shell would run it.
func TestNoExpressionInShellText(t *testing.T) {
	assert.NotContains(t, actionScript(t), "${{")
	files, err := os.ReadDir("../../.github/workflows")
	require.NoError(t, err)
	for _, file := range files {
		for _, step := range workflowSteps(t, file.Name()) {
			assert.NotContains(t, step.Run, "${{", file.Name())
		}
	}
}

func TestActionInstallsWhatTheWorkflowPublishes(t *testing.T) {
	need(t, "gh")
	if runtime.GOOS != "linux" {
		t.Skip("gh takes the test server's certificate from SSL_CERT_FILE only on Linux")
	}
	env := privateRepository(t)
	var publish string
	for _, step := range workflowSteps(t, "release.yml") {
		if step.Name == "Publish" {
			publish = step.Run
		}
	}
	got := runStep(t, smallRelease(t), publish,
		append(env, "GH_ENTERPRISE_TOKEN=secret", "GITHUB_REPOSITORY=team/tool", "GITHUB_REF_NAME=v1.2.3")...)
	require.NoError(t, got.err, got.output)

	install := func(version, token string) outcome {
		return runStep(t, t.TempDir(), actionScript(t),
			append(env, "REPOSITORY=team/tool", "VERSION="+version, "TOKEN="+token)...)
	}
	got = install("v1.2.3", "secret")
	require.NoError(t, got.err, got.output)
	assert.Equal(t, "linux_amd64\n", run(t, got.path, "./lodestar"))
	assert.NotContains(t, got.output, "secret")

	for _, got := range []outcome{install("9.9.9", "secret"), install("1.2.3", "another")} {
		require.Error(t, got.err, got.output)
		assert.Contains(t, got.output, "of team/tool could not be downloaded")
		assert.Empty(t, got.path)
	}
}

// privateRepository serves the part of GitHub's API that gh needs for the release v1.2.3 of team/tool, to the token
// "secret" alone. It returns the environment that leads gh there.
func privateRepository(t *testing.T) []string {
	t.Helper()
	const releases = "/api/v3/repos/team/tool/releases"
	files := map[string][]byte{}
	describe := func(w http.ResponseWriter, r *http.Request) {
		base := "https://" + r.Host + releases
		var assets []map[string]string
		for name := range files {
			assets = append(assets, map[string]string{"name": name, "url": base + "/assets/" + name})
		}
		assert.NoError(t, json.NewEncoder(w).Encode(map[string]any{
			"id": 1, "tag_name": "v1.2.3", "url": base + "/1", "upload_url": base + "/1/assets", "assets": assets,
		}))
	}
	api := http.NewServeMux()
	api.HandleFunc("POST "+releases, describe)
	api.HandleFunc("PATCH "+releases+"/1", describe)
	api.HandleFunc("GET "+releases+"/tags/v1.2.3", func(w http.ResponseWriter, r *http.Request) {
		if len(files) == 0 {
			http.NotFound(w, r)
			return
		}
		describe(w, r)
	})
	api.HandleFunc("POST "+releases+"/1/assets", func(w http.ResponseWriter, r *http.Request) {
		data, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		files[r.FormValue("name")] = data
		_, _ = fmt.Fprint(w, "{}")
	})
	api.HandleFunc("GET "+releases+"/assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(files[r.PathValue("name")])
	})
	// gh asks here whether the tag exists, and whether a draft does.
	api.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Variables struct{ TagName string } }
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&request))
		answer := `{"release": null}`
		if request.Variables.TagName == "refs/tags/v1.2.3" {
			answer = `{"ref": {"id": "1"}}`
		}
		_, _ = fmt.Fprintf(w, `{"data": {"repository": %s}}`, answer)
	})

	var oneAtATime sync.Mutex
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if r.Header.Get("Authorization") != "token secret" {
			http.NotFound(w, r)
			return
		}
		api.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	certificate := filepath.Join(t.TempDir(), "server.pem")
	write(t, certificate, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	return []string{
		"GITHUB_SERVER_URL=" + server.URL, "SSL_CERT_FILE=" + certificate,
		"GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "DO_NOT_TRACK=1",
	}
}
