// Package apptest builds the real program for tests, and runs it.
package apptest

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/testutil/gittest"
)

// Main builds lodestar with failpoints, and any other programs that it is given by their names under cmd/. It puts them
// first on PATH, and runs the tests. With -short it does neither. Call it from TestMain.
func Main(m *testing.M, others ...string) int {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: -short leaves out the tests of the built program")
		return 0
	}
	dir, err := os.MkdirTemp("", "lodestar-bin")
	if err != nil {
		fmt.Fprintln(os.Stderr, "build lodestar:", err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := install(dir, append([]string{"lodestar"}, others...)); err != nil {
		fmt.Fprintln(os.Stderr, "build lodestar:", err)
		return 1
	}
	gittest.Isolate()
	return m.Run()
}

// install builds programs into dir, and prepares this process's environment for running them. If LODESTAR_COVER names a
// directory, the programs record their coverage there.
func install(dir string, programs []string) error {
	build := Go("build", "-ldflags", "-s -w "+failpoint.LinkerFlag, "-o", dir)
	if coverage := os.Getenv("LODESTAR_COVER"); coverage != "" {
		build.Args = append(build.Args, "-cover", "-coverpkg=lodestar/...")
		if err := os.Setenv("GOCOVERDIR", coverage); err != nil {
			return err
		}
	}
	for _, name := range programs {
		build.Args = append(build.Args, "lodestar/cmd/"+name)
	}
	if err := build.Run(); err != nil {
		return err
	}
	path := dir + string(filepath.ListSeparator) + withoutCompanions(os.Getenv("PATH"), dir)
	return errors.Join(os.Setenv("PATH", path), os.Unsetenv("LODESTAR_AGENT"), os.Unsetenv("LODESTAR_LEASE"))
}

// withoutCompanions keeps installed companions out of the tests. A directory of the search path that holds one is
// replaced by links, below scratch, to all else in it.
func withoutCompanions(searchPath, scratch string) string {
	dirs := filepath.SplitList(searchPath)
	isCompanion := func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), "lodestar-") }
	for i, dir := range dirs {
		if entries, _ := os.ReadDir(dir); slices.ContainsFunc(entries, isCompanion) {
			dirs[i] = filepath.Join(scratch, fmt.Sprint("path", i))
			_ = os.Mkdir(dirs[i], 0o777) // a test that lacks a program says so
			for _, entry := range slices.DeleteFunc(entries, isCompanion) {
				_ = os.Symlink(filepath.Join(dir, entry.Name()), filepath.Join(dirs[i], entry.Name()))
			}
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// Go prepares a go command that compiles as the Makefile does, so that the two share Go's build cache.
func Go(verb string, args ...string) *exec.Cmd {
	cmd := exec.Command("go", append([]string{verb, "-trimpath"}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return cmd
}

// Command prepares the program in dir, with --json.
func Command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("lodestar", append([]string{"--json"}, args...)...)
	cmd.Dir = dir
	return cmd
}

// Breaking is Command for a program that fails where failpoints say, such as "ref-rename=kill".
func Breaking(failpoints, dir string, args ...string) *exec.Cmd {
	cmd := Command(dir, args...)
	cmd.Env = append(os.Environ(), "LODESTAR_FAILPOINT="+failpoints)
	return cmd
}

// Try runs the program in dir and returns its reply, whether that is a result or a refusal. It is safe to call from
// any goroutine: output that is not one reply with a matching exit status comes back as an internal error.
func Try[Res any](dir string, args ...string) (reply ops.Reply[Res]) {
	var stderr bytes.Buffer
	cmd := Command(dir, args...)
	cmd.Stderr = &stderr
	out, runErr := cmd.Output()
	want, err := 0, json.Unmarshal(out, &reply)
	if reply.Error != nil {
		want = reply.Error.Code.Exit()
	}
	if err != nil || cmd.ProcessState.ExitCode() != want {
		cause := errors.Join(runErr, err)
		return ops.Refusal[Res](fmt.Errorf("lodestar %q printed %q and %q: %w", args, out, stderr.String(), cause))
	}
	return reply
}

// AtOnce is Try for n processes that start together.
func AtOnce[Res any](dir string, n int, args func(i int) []string) []ops.Reply[Res] {
	replies := make([]ops.Reply[Res], n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { replies[i] = Try[Res](dir, args(i)...) })
	}
	running.Wait()
	return replies
}

// Run runs the program in dir, and returns its result.
func Run[Res any](t testing.TB, dir string, args ...string) Res {
	t.Helper()
	reply := Try[Res](dir, args...)
	require.True(t, reply.OK, "lodestar %q: %v", args, reply.Error)
	return *reply.Data
}

// Do is Run for a result that does not matter.
func Do(t testing.TB, dir string, args ...string) {
	t.Helper()
	Run[json.RawMessage](t, dir, args...)
}

// Repo makes a repository with Lodestar set up and these agents joined.
func Repo(t testing.TB, agents ...string) string {
	t.Helper()
	dir := gittest.Repo(t)
	Do(t, dir, "init")
	for _, name := range agents {
		Do(t, dir, "agent", "join", "--name", name)
	}
	return dir
}

// StartPlan adds the plan in a file under this id, validates and starts it, and returns its worktree.
func StartPlan(t testing.TB, dir, id, file string) string {
	t.Helper()
	Do(t, dir, "plan", "add", file, "--id", id)
	Do(t, dir, "plan", "validate", id)
	return Run[plans.PlanStartResult](t, dir, "plan", "start", id).Worktree
}
