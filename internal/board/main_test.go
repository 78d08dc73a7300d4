package board_test

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// patience is how long a test waits for what should come at once.
const patience = 40 * time.Second

func TestMain(m *testing.M) {
	code := apptest.Main(m)
	closeBrowser()
	os.Exit(code)
}

// repo is a repository that the agents ada and bob have joined.
type repo struct {
	t   *testing.T
	dir string
}

func newRepo(t *testing.T) repo { return repo{t, apptest.Repo(t, "ada", "bob")} }

func (r repo) do(args ...string) {
	r.t.Helper()
	apptest.Do(r.t, r.dir, args...)
}

func (r repo) start(id, markdown string) {
	r.t.Helper()
	gittest.Write(r.t, r.dir, "../plan.md", markdown)
	r.do("plan", "add", "../plan.md", "--id", id)
	r.do("plan", "validate", id)
	r.do("plan", "start", id)
}

func (r repo) finish(task, agent string, flags ...string) {
	r.t.Helper()
	r.do("task", "tick", task, "--all", "--agent", agent)
	r.do(append([]string{"task", "done", task, "--agent", agent}, flags...)...)
}

// halfDone has the example plan with step-1 verified, step-2 done, step-3 ready, and step-4 half ticked by bob.
func halfDone(t *testing.T) repo {
	r := newRepo(t)
	example, err := os.ReadFile(filepath.Join("..", "..", "examples", "greeter.md"))
	require.NoError(t, err)
	r.start("greeter", string(example))
	r.do("task", "claim", "step-1", "--agent", "ada")
	r.finish("step-1", "ada", "--verify")
	r.do("task", "claim", "step-2", "--agent", "ada")
	r.do("task", "claim", "step-4", "--agent", "bob")
	r.finish("step-2", "ada")
	item := apptest.Run[tasks.TaskShowResult](t, r.dir, "task", "show", "step-4").Checklist[0]
	r.do("task", "tick", "step-4", item.ID, "--agent", "bob")
	return r
}

// serve starts the board, and returns its URL and a way to end it before the test does.
func (r repo) serve(flags ...string) (url string, stop func()) {
	r.t.Helper()
	cmd := apptest.Command(r.dir, append([]string{"board"}, flags...)...)
	out, err := cmd.StdoutPipe()
	require.NoError(r.t, err)
	require.NoError(r.t, cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	r.t.Cleanup(stop)
	line, err := bufio.NewReader(out).ReadBytes('\n')
	require.NoError(r.t, err)
	var reply ops.Reply[struct{ URL string }]
	require.NoError(r.t, json.Unmarshal(line, &reply))
	require.True(r.t, reply.OK, "%s", line)
	return reply.Data.URL, stop
}

// export returns the URL of a static page.
func (r repo) export() string {
	r.t.Helper()
	file := filepath.Join(r.t.TempDir(), "board.html")
	require.Equal(r.t, file, apptest.Run[struct{ File string }](r.t, r.dir, "board", "--export", file).File)
	return "file://" + filepath.ToSlash(file)
}
