package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"lodestar/internal/ops"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/giteatest"
	"lodestar/internal/testutil/gittest"
)

func TestMain(m *testing.M) {
	status := apptest.Main(m)
	giteatest.Stop()
	os.Exit(status)
}

// TestScripts runs testdata/script. Besides testscript's own commands, a script has these:
//
//	repo [INIT-ARGS]      make $WORK/repo with one commit on main, and go there
//	ok ARGS               run lodestar --json ARGS, which must succeed and fit its --schema
//	refused CODE ARGS     the same, but it must fail with this code and its exit status
//	json PATH VALUE       the last reply has this at PATH: data.tasks.0.id, data.tasks.*.id, data.tasks.#
//	like PATH REGEXP      the same, by pattern
//	grab NAME [PATH]      set a variable from the last reply, or to the last standard output
//	next N                run the last reply's Nth next.cmd as printed, in a shell
//	write FILE TEXT       write one line to a file
//	gone FILE             wait until a file no longer exists
//
// Strings compare without their quotes, and other values as compact JSON.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("..", "..", "testdata", "script"),
		UpdateScripts: os.Getenv("UPDATE_GOLDEN") != "",
		Setup: func(env *testscript.Env) error {
			for name, value := range gittest.Env() {
				env.Setenv(name, value)
			}
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
			env.Setenv("LODESTAR_BACKEND", os.Getenv("LODESTAR_BACKEND"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo":    makeRepo,
			"ok":      func(ts *testscript.TestScript, _ bool, args []string) { runJSON(ts, "", args) },
			"refused": func(ts *testscript.TestScript, _ bool, args []string) { runJSON(ts, ops.Code(args[0]), args[1:]) },
			"json": func(ts *testscript.TestScript, neg bool, args []string) {
				expect(ts, neg, args, func(got string) bool { return got == args[1] })
			},
			"like": func(ts *testscript.TestScript, neg bool, args []string) {
				expect(ts, neg, args, regexp.MustCompile(args[1]).MatchString)
			},
			"grab": grab,
			"next": runNext,
			"gone": awaitGone,
			"write": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o755))
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(args[1]+"\n"), 0o644))
			},
		},
	})
}

func awaitGone(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Lstat(ts.MkAbs(args[0])); os.IsNotExist(err) {
			return
		}
	}
	ts.Fatalf("%s is still there", args[0])
}

func makeRepo(ts *testscript.TestScript, _ bool, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), "repo")
	ts.Check(ts.Exec("git", slices.Concat([]string{"init", "-q", "-b", "main"}, args, []string{dir})...))
	ts.Check(ts.Chdir(dir))
	ts.Check(os.WriteFile(filepath.Join(dir, "README"), []byte("hello\n"), 0o644))
	ts.Check(ts.Exec("git", "add", "README"))
	ts.Check(ts.Exec("git", "commit", "-q", "-m", "Begin"))
}

func runJSON(ts *testscript.TestScript, want ops.Code, args []string) {
	err := ts.Exec("lodestar", append([]string{"--json"}, args...)...)
	out := ts.ReadFile("stdout")
	ts.Setenv("LAST_REPLY", filepath.Join(ts.Getenv("WORK"), ".reply"))
	ts.Check(os.WriteFile(ts.Getenv("LAST_REPLY"), []byte(out), 0o644))
	if strings.Count(out, "\n") != 1 {
		ts.Fatalf("the output is not one line")
	}
	var reply ops.Reply[json.RawMessage]
	ts.Check(json.Unmarshal([]byte(out), &reply))
	exit, _ := err.(*exec.ExitError) //nolint:errorlint // Exec returns it bare
	switch {
	case want == "" && (err != nil || !reply.OK):
		ts.Fatalf("want success")
	case want != "" && (reply.Error == nil || reply.Error.Code != want || exit == nil || exit.ExitCode() != want.Exit()):
		ts.Fatalf("want %s with exit status %d, got %v", want, want.Exit(), err)
	case want != ops.Usage && !slices.Contains(args, "--explain"):
		ts.Check(apptest.FitsSchema(args, out))
	}
}

func expect(ts *testscript.TestScript, neg bool, args []string, matches func(string) bool) {
	if got := lookUp(ts, args[0]); matches(got) == neg {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

func grab(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		value = lookUp(ts, args[1])
	}
	if value == "null" {
		ts.Fatalf("nothing to grab")
	}
	ts.Setenv(args[0], value)
}

func runNext(ts *testscript.TestScript, neg bool, args []string) {
	cmd := lookUp(ts, "next."+args[0]+".cmd")
	if err := ts.Exec("sh", "-c", cmd); (err != nil) != neg || cmd == "null" {
		ts.Fatalf("%s: %v", cmd, err)
	}
}

func lookUp(ts *testscript.TestScript, path string) string {
	var reply any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(ts.Getenv("LAST_REPLY"))), &reply))
	value := walk(reply, strings.Split(path, "."))
	if text, ok := value.(string); ok {
		return text
	}
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	ts.Check(enc.Encode(value))
	return strings.TrimSpace(text.String())
}

func walk(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		return walk(value[path[0]], path[1:])
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(value) {
			return walk(value[i], path[1:])
		}
		if path[0] == "#" {
			return len(value)
		}
		if path[0] == "*" {
			all := make([]any, len(value))
			for i, item := range value {
				all[i] = walk(item, path[1:])
			}
			return all
		}
	}
	return nil
}
