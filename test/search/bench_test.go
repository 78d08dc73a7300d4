package search

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestTheBenchmarkSeesOnlyTheParent(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	out, err := companion(dir, "bench")
	require.Error(t, err)
	assert.Contains(t, out, "has no commit with one parent")

	commit(t, dir, "Add the shop", shop()) // it only adds, so there is nothing to find
	commit(t, dir, "Lower the sales tax", map[string]string{"billing/tax.go": "package billing\n", "added.go": "package shop\n"})
	// Only the commit itself, its trailer and what follows it tie the message to the file.
	commit(t, dir, "Support quokkas\n\nReviewed-by: password", map[string]string{"auth/login.py": "# quokkas\n"})
	gittest.Write(t, dir, "auth/login.py", "# support quokkas\n")
	assert.Equal(t, ops.Usage, apptest.Try[any](dir, "context", "bench", "--server", "gopls").Error.Code)
	assert.JSONEq(t, `{"commits": 2, "changed_files": 2, "rankings": [
		{"name": "fused", "found": 1, "recall": 0.5}, {"name": "words", "found": 1, "recall": 0.5, "share": 1, "alone": 1},
		{"name": "git grep, by lines", "found": 1, "recall": 0.5}, {"name": "git grep, by words", "found": 1, "recall": 0.5}]}`,
		string(apptest.Run[json.RawMessage](t, dir, "context", "bench")))
	assert.Equal(t, " M auth/login.py", gittest.Git(t, dir, "status", "--porcelain"))
	assert.NoDirExists(t, filepath.Join(dir, ".git", "lodestar"))
}

// standardLibrary returns a repository of the first Go files of the toolchain's own source.
func standardLibrary(b *testing.B, count int) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(b, err)
	src, files := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src")), map[string]string{}
	var library, commands []string
	require.NoError(b, fs.WalkDir(src, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir() || !strings.HasSuffix(name, ".go"):
		case strings.HasPrefix(name, "cmd/"):
			commands = append(commands, name)
		default:
			library = append(library, name)
		}
		return err
	}))
	for _, name := range slices.Concat(library, commands)[:count] {
		data, err := fs.ReadFile(src, name)
		require.NoError(b, err)
		files[name] = string(data)
	}
	dir := project(b, files, "--title", "net/http: close idle connections when the server shuts down", "--description",
		"Server.Shutdown returns before a keep-alive connection is closed if the request's context was cancelled while its body was being read. "+
			"Wait for the handler, return the error to the caller, and add a test with a timeout.")
	gittest.Git(b, dir, "gc", "-q")
	gittest.Git(b, dir, "status") // settles the entries that are as new as git's index
	return dir
}

// BenchmarkWarmQuery times lodestar task context, from start to exit, on 5,000 files.
func BenchmarkWarmQuery(b *testing.B) {
	dir := standardLibrary(b, 5000)
	timed := func(cmd *exec.Cmd) (wall, cpu float64) {
		start := time.Now()
		require.NoError(b, cmd.Run())
		return time.Since(start).Seconds() * 1000, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds() * 1000
	}
	cold, coldCPU := timed(exec.Command("lodestar-context", "-C", dir, "index"))
	require.Contains(b, paths(contextOf(b, dir)), "net/http/server.go")
	var walls, cpus []float64
	for b.Loop() {
		wall, cpu := timed(apptest.Command(dir, "task", "context", "T"))
		walls, cpus = append(walls, wall), append(cpus, cpu)
	}
	db, err := os.Stat(filepath.Join(cacheOf(dir), "index.db"))
	require.NoError(b, err)
	slices.Sort(walls)
	slices.Sort(cpus)
	b.ReportMetric(walls[len(walls)/2], "median-ms")
	b.ReportMetric(cpus[len(cpus)/2], "median-cpu-ms")
	b.ReportMetric(cold, "cold-ms")
	b.ReportMetric(coldCPU, "cold-cpu-ms")
	b.ReportMetric(float64(db.Size())/1e6, "index-MB")
}
