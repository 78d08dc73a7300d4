package search

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/agents"
	"lodestar/internal/search"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestMain(m *testing.M) { os.Exit(apptest.Main(m, "lodestar-context")) }

// shop is a small project. Nothing in api/handler.go shares a word with the task, but it calls what the task is about.
func shop() map[string]string {
	return map[string]string{
		"go.mod":    "module shop\n\ngo 1.22\n",
		"AGENTS.md": "Never use floats for money.\n",
		"README.md": "# Shop\n\nSells things online.\n",
		"billing/tax.go": "package billing\n\n// Round is unrelated.\nfunc Round(n int) int { return n }\n\n" +
			"// Levy computes the salesTax of an invoice.\nfunc Levy(cents int) int { return cents * rate() }\n",
		"billing/table.go": "package billing\n\nfunc rate() int { return 7 }\n",
		"api/handler.go":   "package api\n\nimport \"shop/billing\"\n\nfunc Serve() int { return billing.Levy(100) }\n",
		"auth/login.py":    "def check_password(user):\n    return user.secret\n",
	}
}

// project commits files, and makes the task T with the given flags, or else one about the shop's tax.
func project(t testing.TB, files map[string]string, task ...string) string {
	t.Helper()
	dir := gittest.Repo(t)
	gittest.Git(t, dir, "config", "core.fsync", "none")
	commit(t, dir, "Start", files)
	apptest.Do(t, dir, "init")
	if len(task) == 0 {
		task = []string{"--title", "Fix the sales tax on invoices"}
	}
	apptest.Do(t, dir, append([]string{"task", "create", "--id", "T"}, task...)...)
	return dir
}

func commit(t testing.TB, dir, message string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		gittest.Write(t, dir, name, content)
	}
	gittest.Git(t, dir, "add", "--all")
	gittest.Git(t, dir, "-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "-q", "-m", message)
}

func contextOf(t testing.TB, dir string, flags ...string) agents.TaskContextResult {
	t.Helper()
	return apptest.Run[agents.TaskContextResult](t, dir, append([]string{"task", "context", "T"}, flags...)...)
}

func paths(res agents.TaskContextResult) (paths []string) {
	for _, chunk := range res.Chunks {
		if !slices.Contains(paths, chunk.Path) {
			paths = append(paths, chunk.Path)
		}
	}
	return paths
}

func report(res agents.TaskContextResult, name search.Retriever) search.Report {
	return res.Retrievers[slices.IndexFunc(res.Retrievers, func(r search.Report) bool { return r.Name == name })]
}

func layer(res agents.TaskContextResult, name search.LayerName) string {
	for _, layer := range res.Layers {
		if layer.Name == name {
			return layer.Text
		}
	}
	return ""
}

func cacheOf(dir string) string { return filepath.Join(dir, ".git", "lodestar", search.CacheName) }

// companion runs lodestar-context through lodestar, and returns all that it printed.
func companion(dir string, args ...string) (string, error) {
	out, err := exec.Command("lodestar", append([]string{"-C", dir, "context"}, args...)...).CombinedOutput()
	return string(out), err
}

// beside returns a lodestar that has the given script as its companion, or none.
func beside(t *testing.T, script string) string {
	t.Helper()
	installed, err := exec.LookPath("lodestar")
	require.NoError(t, err)
	dir, err := os.MkdirTemp(filepath.Dir(installed), "other")
	require.NoError(t, err)
	require.NoError(t, os.Link(installed, filepath.Join(dir, "lodestar")))
	if script != "" {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "lodestar-context"), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	}
	return filepath.Join(dir, "lodestar")
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(program + " is not on PATH")
	}
}
