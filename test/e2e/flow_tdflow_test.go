package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/ops/flows"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestAGoModuleGoesThroughTdflow(t *testing.T) {
	t.Parallel()
	const (
		stub  = "package sum\n\nfunc Add(a, b int) int { return 0 }\n"
		wrong = "package sum\n\nfunc Add(a, b int) int { return a - b }\n"
		right = "package sum\n\nfunc Add(a, b int) int { return a + b }\n"
		empty = "package sum\n"
		test  = "package sum\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif got := Add(2, 3); got != 5 {\n\t\tt.Fatal(\"got\", got)\n\t}\n}\n"

		red, green, approval = "{summary: Tested, files: [sum_test.go]}", "summary: Written", "{verdict: approve, summary: Good}"
	)
	dir := apptest.Repo(t, "ada")
	// The check inherits the build cache of this run. Without cgo, it holds the standard library as TestMain built it.
	apptest.Do(t, dir, "config", "set", "checks", "[{name: tests, run: CGO_ENABLED=0 GOFLAGS= go test -vet=off .}]")
	apptest.Do(t, dir, "config", "set", "flow.attempts", "5")
	apptest.Do(t, dir, "plan", "create", "--id", "p", "--title", "Sums")
	apptest.Do(t, dir, "task", "create", "--plan", "p", "--id", "add", "--title", "Add two numbers")
	apptest.Do(t, dir, "plan", "validate", "p")
	apptest.Do(t, dir, "plan", "start", "p")
	worktree := apptest.Run[struct{ Worktree string }](t, dir, "task", "claim", "add", "--worktree").Worktree

	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(worktree, name), []byte(text), 0o644))
	}
	turnedBack := func(answer, why string) {
		t.Helper()
		reply := apptest.Try[ops.FlowState](dir, "flow", "submit", "add", "--body", answer)
		require.False(t, reply.OK, "accepted, though %s", why)
		require.Equal(t, ops.CheckFailed, reply.Error.Code, reply.Error.Message)
		assert.Contains(t, strings.Join(reply.Error.Details.Errors, "\n"), why)
		assert.Contains(t, apptest.Run[flows.FlowPromptResult](t, dir, "flow", "prompt", "add").Prompt, why)
	}
	accepted := func(answer, next string) {
		t.Helper()
		require.Equal(t, next, apptest.Run[ops.FlowState](t, dir, "flow", "submit", "add", "--body", answer).Stage)
	}
	write("go.mod", "module example.com/sum\n\ngo 1.22\n")
	write("sum.go", empty)
	apptest.Do(t, dir, "flow", "start", "add", "--name", "tdflow")

	turnedBack("{summary: Adds, cases: []}", "does not fit its schema")
	accepted("{summary: Adds, cases: [2 and 3 give 5]}", "red")

	turnedBack(red, "sum_test.go, which is not the path of a file")
	write("sum_test.go", test)
	turnedBack(red, "the tests do not build")
	turnedBack(red, "undefined: Add")
	write("sum.go", stub)
	accepted(red, "green")

	write("sum.go", wrong)
	turnedBack(green, "got -1")
	write("sum_test.go", empty)
	turnedBack(green, "sum_test.go has changed since stage red")
	write("sum_test.go", test)
	write("sum.go", right)
	gittest.Git(t, dir, "prune") // removes the tree that red was judged on
	accepted(green, "review")

	turnedBack("{verdict: maybe, summary: Hm}", "does not fit its schema")
	write("sum_test.go", empty)
	turnedBack(approval, "sum_test.go has changed since stage red")
	write("sum_test.go", test)
	accepted("{verdict: reject, summary: Test more}", "red")
	turnedBack(red, "it succeeded, and has to fail")
	apptest.Do(t, dir, "flow", "replay", "add", "--from", "review")
	write("sum.go", wrong)
	turnedBack(approval, "got -1")
	write("sum.go", right)
	accepted(approval, flow.End)

	trace := apptest.Run[flows.FlowTraceResult](t, dir, "flow", "trace", "add")
	last := trace.Verdicts[len(trace.Verdicts)-1]
	assert.Equal(t, last.ID, flow.History(trace.Transitions).Last().Judged)
	apptest.Do(t, worktree, "task", "done", "add", "--commit", "--verify")
	apptest.Do(t, dir, "merge", "p")
	assert.Equal(t, last.Tree, gittest.Git(t, dir, "rev-parse", "main^{tree}"))
}
