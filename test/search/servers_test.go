package search

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/search"
	"lodestar/internal/settings"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// serve sets one language server and a check of its diagnostics.
func serve(t *testing.T, dir, run, glob, check string) {
	t.Helper()
	gittest.Write(t, dir, "../settings.yaml", fmt.Sprintf("language_servers: [{name: it, run: %q, files: [%q]}]\nchecks: [{name: types, %s}]\n", run, glob, check))
	apptest.Do(t, dir, "config", "import", "../settings.yaml")
}

// complaint runs the checks, and returns the output of the one that has to fail.
func complaint(t *testing.T, dir string) string {
	t.Helper()
	reply := apptest.Try[any](dir, "check", "T")
	require.False(t, reply.OK)
	require.Equal(t, ops.CheckFailed, reply.Error.Code, reply.Error.Message)
	return reply.Error.Details.Results[0].Output
}

// gopls pushes its diagnostics, and ty is asked for them.
func TestRealServers(t *testing.T) {
	t.Parallel()
	for program, c := range map[string]struct {
		run, glob                     string
		files                         map[string]string
		declares, caller, callee      string
		sound, faulty, fault, warning string
		dubious                       string
	}{
		"gopls": {
			run: "gopls", glob: "*.go", files: shop(), declares: "billing/tax.go", caller: "api/handler.go", callee: "billing/table.go",
			sound: "package billing\r\n\r\nfunc rate() int { return 8 }\r\n", faulty: "package billing\n\nfunc rate() int { return eight }\n",
			fault: "billing/table.go:3:26: error: undefined: eight", warning: "warning: self-assignment",
			dubious: "package billing\n\nfunc rate() (n int) {\n\tn = n\n\treturn n\n}\n",
		},
		"ty": {
			run: "ty server", glob: "*.py", declares: "tax.py", caller: "handler.py", callee: "table.py",
			files: map[string]string{
				"tax.py":     "from table import rate\n\n\ndef levy(cents):\n    \"\"\"The sales tax of an invoice.\"\"\"\n    return cents * rate()\n",
				"table.py":   "def rate() -> int:\n    return 7\n",
				"handler.py": "from facade import levy\n\n\ndef serve():\n    return levy(100)\n", "facade.py": "from tax import levy\n",
			},
			sound: "def rate() -> int:\r\n    return 8\r\n", faulty: "def rate() -> int:\n    return eight\n",
			fault: "table.py:2:12: error: Name `eight` used when not defined", warning: "warning: Unused",
			dubious: "def rate() -> int:\n    return 8  # ty: ignore[invalid-return-type]\n",
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			need(t, program)
			dir := filepath.Join(t.TempDir(), "a shop é")
			require.NoError(t, os.Rename(project(t, c.files), dir))
			assert.NotContains(t, paths(contextOf(t, dir)), c.caller)
			serve(t, dir, c.run, c.glob, "diagnostics: errors")
			res := contextOf(t, dir)
			assert.Equal(t, search.Report{Name: search.Structure, Status: search.Ran}, report(res, search.Structure))
			assert.Equal(t, c.declares, res.Chunks[0].Path)
			assert.Subset(t, paths(res), []string{c.caller, c.callee})

			apptest.Do(t, dir, "task", "update", "T", "--title", "Change `rate`")
			res = contextOf(t, dir)
			assert.Equal(t, c.callee, res.Chunks[0].Path)
			assert.Contains(t, res.Chunks[0].FoundBy, search.Structure)

			gittest.Write(t, dir, c.callee, c.faulty)
			assert.Equal(t, c.fault, complaint(t, dir))
			gittest.Write(t, dir, c.callee, c.dubious)
			apptest.Do(t, dir, "check", "T")
			serve(t, dir, c.run, c.glob, "diagnostics: warnings")
			assert.Contains(t, complaint(t, dir), c.warning)
			gittest.Write(t, dir, c.callee, c.sound)
			gittest.Write(t, dir, "linked/text", c.sound)
			require.NoError(t, os.Symlink("text", filepath.Join(dir, "linked", filepath.Base(c.callee))))
			apptest.Do(t, dir, "check", "T")
		})
	}
}

func TestABrokenServerNeverPasses(t *testing.T) {
	t.Parallel()
	const greet = `read _; printf 'Content-Length: 37\r\n\r\n{"id":1,"result":{"capabilities":{}}}'; `
	dir := project(t, shop())
	serve(t, dir, "no-such-server", "*.go", "diagnostics: errors")
	gittest.Write(t, dir, "notes.txt", "not for the server\n")
	apptest.Do(t, dir, "check", "T")
	res := contextOf(t, dir)
	assert.Equal(t, search.Failed, report(res, search.Structure).Status)
	assert.Contains(t, report(res, search.Structure).Detail, "no-such-server")
	assert.Equal(t, []string{"billing/tax.go"}, paths(res))

	gittest.Write(t, dir, "billing/table.go", "package billing\n")
	for _, c := range []struct{ run, timeout, cause string }{
		{"no-such-server", "1m", "exit status 127"},
		{"true", "1m", "exit status 0"},
		{"echo usage; sleep 600", "1m", "does not speak the Language Server Protocol"},
		{greet + "sleep 0.2; echo out of memory >&2; exit 9", "1m", "exit status 9: out of memory"},
		{"sleep 600", "200ms", "no answer to initialize: timed out"},
		{greet + "sleep 600", "3s", "said nothing about billing/table.go: timed out"},
	} {
		serve(t, dir, c.run, "*.go", "diagnostics: errors, timeout: "+c.timeout)
		assert.Contains(t, complaint(t, dir), c.cause)
	}
	apptest.Do(t, dir, "config", "set", "language_servers", "")
	assert.Contains(t, complaint(t, dir), "no language server is set")
	assert.Contains(t, apptest.Try[any](dir, "config", "set", "language_servers", "[{name: go, run: gopls}]").Error.Message, "needs a name")
}

func TestAServerThatHangsLeavesTheOthersTheirTime(t *testing.T) {
	t.Parallel()
	dir := project(t, shop())
	program, err := exec.LookPath("lodestar-context")
	require.NoError(t, err)
	// The first answers, if wrongly, only once the second has been started.
	res, err := search.Ask(t.Context(), program, search.Request{
		Dir: dir, Cache: cacheOf(dir), Query: search.Query{Title: "tax"}, Budget: 100, TimeLimit: 20 * time.Second,
		Servers: []settings.LanguageServer{
			{Name: "first", Run: "until [ -e started ]; do sleep 0.05; done; exit 7", Files: []string{"*.go"}},
			{Name: "second", Run: "touch started; exit 8", Files: []string{"*.py"}},
		},
	})
	require.NoError(t, err)
	assert.Equal(t, "first: it ended with exit status 7; second: it ended with exit status 8", res.Retrievers[1].Detail)
}

func TestAServerFromARemoteDoesNotRunUntilTrusted(t *testing.T) {
	t.Parallel()
	origin := project(t, shop())
	serve(t, origin, "touch ran", "*.go", "diagnostics: errors")
	dir := filepath.Join(origin, "..", "clone")
	gittest.Git(t, origin, "clone", "-q", ".", dir)
	apptest.Do(t, dir, "sync", "--pull")
	gittest.Write(t, dir, "new.go", "package shop\n")

	assert.Contains(t, report(contextOf(t, dir), search.Structure).Detail, "not trusted")
	assert.Equal(t, ops.Untrusted, apptest.Try[any](dir, "check", "T").Error.Code)
	assert.NoFileExists(t, filepath.Join(dir, "ran"))

	apptest.Do(t, dir, "trust", "--hash", apptest.Run[admin.TrustResult](t, dir, "trust").Commands[0].Hash)
	contextOf(t, dir)
	assert.FileExists(t, filepath.Join(dir, "ran"))
}
