package search

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/search"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestWordsAloneFindTheSymbol(t *testing.T) {
	t.Parallel()
	dir := project(t, shop())
	res := contextOf(t, filepath.Join(dir, "auth"))
	require.Equal(t, []string{"billing/tax.go"}, paths(res))
	first := res.Chunks[0]
	assert.Equal(t, "Levy:6-7", fmt.Sprintf("%s:%d-%d", first.Symbol, first.StartLine, first.EndLine))
	assert.Equal(t, []search.Retriever{search.Words}, first.FoundBy)
	assert.Equal(t, []search.Status{search.Ran, search.Off, search.Off},
		[]search.Status{report(res, search.Words).Status, report(res, search.Structure).Status, report(res, search.Meaning).Status})
	assert.Empty(t, gittest.Git(t, dir, "status", "--porcelain"))
	apptest.HoldSchema(t, dir, "task", "context", "T")
	assert.Equal(t, ops.InvalidInput, apptest.Try[any](dir, "task", "context", "T", "--budget", "0").Error.Code)

	apptest.Do(t, dir, "task", "update", "T", "--description", `See table.go, "NOT" (a* OR -b`, "--lock", "auth/**")
	assert.ElementsMatch(t, []string{"billing/tax.go", "billing/table.go", "auth/login.py"}, paths(contextOf(t, dir))[:3])
}

func TestEveryLayerFitsTheBudget(t *testing.T) {
	t.Parallel()
	files := shop()
	files["AGENTS.md"] += strings.Repeat("Another rule.\n", 3000)
	files["billing/CLAUDE.md"], files["auth/AGENTS.md"] = "Amounts are cents.\n", "Hash slowly.\n"
	dir := project(t, files)
	apptest.Do(t, dir, "agent", "join", "--name", "ada")
	apptest.Do(t, dir, "task", "claim", "T")
	apptest.Do(t, dir, "config", "set", "checks", `[{name: tests, run: "echo check_password broke; exit 1"}]`)
	require.Equal(t, ops.CheckFailed, apptest.Try[any](dir, "check", "T").Error.Code)
	apptest.Do(t, dir, "flow", "start", "T", "--name", "implement")

	res := contextOf(t, dir, "--budget", "1000")
	assert.Contains(t, layer(res, search.Rules), "Never use floats")
	assert.True(t, res.Layers[0].Cut)
	assert.Contains(t, layer(res, search.Project), "Sells things online")
	assert.Contains(t, layer(res, search.Task), "Fix the sales tax")
	assert.Contains(t, layer(res, search.Stage), "of flow implement")
	assert.Contains(t, layer(res, search.Errors), "check_password broke")
	assert.Equal(t, []string{"billing/tax.go", "auth/login.py"}, paths(res), "the errors are searched for too")
	assert.Contains(t, layer(contextOf(t, dir, "--budget", "100000"), search.Rules), "Amounts are cents")
	for _, budget := range []int{1, 120, 1000} {
		res := contextOf(t, dir, "--budget", strconv.Itoa(budget))
		assert.LessOrEqual(t, res.Tokens, budget)
		assert.LessOrEqual(t, search.Tokens(res.Markdown()), res.Tokens)
		assert.Equal(t, budget > 1, len(res.Chunks) > 0)
	}

	prompt := apptest.Run[flows.FlowPromptResult](t, dir, "flow", "prompt", "T").Prompt
	assert.Contains(t, prompt, "### Relevant code\n\nbilling/tax.go:6-7 Levy")

	gittest.Write(t, dir, "../answer", "Finished")
	turnedBack := apptest.Try[any](dir, "flow", "submit", "T", "--file", "../answer").Error.Details.Errors
	assert.Contains(t, layer(contextOf(t, dir), search.Errors), turnedBack[0])
}

func TestRulesAreFollowedThroughLinksAndQuotedOnce(t *testing.T) {
	t.Parallel()
	files := shop()
	delete(files, "AGENTS.md")
	files["docs/rules.md"], files["billing/AGENTS.md"] = "Never round an invoice.\n", "Tax is in cents.\n"
	files[".gitignore"], files["private.md"], files["../outside.md"] = "private.md\n", "Hidden.\n", "Hidden.\n"
	dir := project(t, files)
	for link, target := range map[string]string{
		"AGENTS.md": "CLAUDE.md", "CLAUDE.md": "docs/rules.md", "GEMINI.md": "../outside.md", ".cursorrules": "private.md", "billing/CLAUDE.md": "CLAUDE.md",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	check := func() {
		res := contextOf(t, dir)
		assert.Equal(t, "From docs/rules.md:\nNever round an invoice.\n\nFrom billing/AGENTS.md:\nTax is in cents.", layer(res, search.Rules))
		assert.Equal(t, []string{"billing/tax.go"}, paths(res))
	}
	check()
	commit(t, dir, "Link", nil)
	check()
}

func startPlan(t *testing.T, dir string) {
	t.Helper()
	gittest.Write(t, dir, "../tax.md", "## Tax\n#### Step 1: Fix the sales tax on invoices\n")
	apptest.Do(t, dir, "plan", "add", "../tax.md")
	apptest.Do(t, dir, "plan", "validate", "tax")
	apptest.Do(t, dir, "plan", "start", "tax")
}

func TestTheTasksWorktreeIsSearchedAsItIsNow(t *testing.T) {
	t.Parallel()
	files := shop()
	files[".gitignore"], files["old/invoice.go"] = "ignored.go\n", "package old // invoice\n"
	dir := project(t, files)
	assert.Positive(t, contextOf(t, dir).Indexed)
	startPlan(t, dir)
	contextOf := func() agents.TaskContextResult {
		return apptest.Run[agents.TaskContextResult](t, dir, "task", "context", "step-1")
	}
	apptest.Do(t, dir, "agent", "join", "--name", "ada")
	tree := apptest.Run[tasks.TaskClaimResult](t, dir, "task", "claim", "step-1", "--worktree").Worktree
	assert.Zero(t, contextOf().Indexed, "the new worktree shares the index")

	const text = "// the sales tax of an invoice\n"
	for name, content := range map[string]string{
		"auth/login.py": "#" + text, "new ünï.txt": "\xff\xfei\x00n\x00v\x00o\x00i\x00c\x00e\x00\r\x00\n\x00",
		"ignored.go": text, ".env": text, "blob.bin": text + "\x00\x01\x02", "packed.js": strings.Repeat("invoice();", 500),
		"huge.txt": strings.Repeat(text, 40_000), "../outside.go": text, "nested/x.go": text,
	} {
		gittest.Write(t, tree, name, content)
	}
	gittest.Git(t, filepath.Join(tree, "nested"), "init", "-q")
	require.NoError(t, os.Symlink("../outside.go", filepath.Join(tree, "link.go")))
	require.NoError(t, os.Remove(filepath.Join(tree, "old", "invoice.go")))
	res := contextOf()
	want := []string{"billing/tax.go", "auth/login.py", "new ünï.txt"}
	assert.Equal(t, tree, res.Worktree)
	assert.ElementsMatch(t, want, paths(res))

	require.NoError(t, os.RemoveAll(filepath.Join(tree, "nested")))
	commit(t, tree, "Work", nil)
	res = contextOf()
	assert.ElementsMatch(t, want, paths(res))
	assert.Equal(t, 1, res.Indexed, "only the huge file's blob is new")

	gittest.Git(t, dir, "worktree", "remove", "--force", tree)
	res = contextOf()
	assert.NotEmpty(t, res.Commit)
	assert.ElementsMatch(t, want, paths(res), "without a worktree, the branch is searched")
}

func TestWorkersGetTheCode(t *testing.T) {
	t.Parallel()
	dir := project(t, shop())
	startPlan(t, dir)
	out, err := apptest.Command(dir, "run", "tax", "--", "sh", "-c", "cat > brief.txt").CombinedOutput()
	require.NoError(t, err, string(out))
	brief := gittest.Git(t, dir, "show", "lodestar/impl/tax:brief.txt")
	assert.Contains(t, brief, "func Levy(cents int)")
	assert.Contains(t, brief, "Never use floats")
}

// TestABriefNeedsNoCompanion is not parallel, since a script cannot be run while another goroutine's child holds it open.
func TestABriefNeedsNoCompanion(t *testing.T) {
	dir := project(t, shop())
	args := []string{"agent", "brief", "--task", "T"}
	assert.Contains(t, apptest.Run[agents.AgentBriefResult](t, dir, args...).Brief, "RELEVANT CODE\nbilling/tax.go:6-7 Levy")
	bare := apptest.Run[agents.AgentBriefResult](t, dir, append(args, "--budget", "0")...).Brief
	assert.NotContains(t, bare, "Levy")

	for script, cause := range map[string]string{"": "neither beside lodestar nor on PATH", "echo out of luck >&2; exit 3": "out of luck", "echo nonsense": "cannot be read"} {
		program := beside(t, script)
		run := func(args ...string) (reply ops.Reply[agents.AgentBriefResult]) {
			cmd := exec.Command(program, append(args, "--json")...)
			_, others, _ := strings.Cut(os.Getenv("PATH"), string(filepath.ListSeparator))
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+others)
			out, _ := cmd.Output()
			require.NoError(t, json.Unmarshal(out, &reply))
			return reply
		}
		reply := run(args...)
		assert.Equal(t, bare, reply.Data.Brief)
		assert.Equal(t, script != "", strings.Contains(strings.Join(reply.Warnings, ""), cause))
		assert.Contains(t, run("task", "context", "T").Error.Message, cause)
	}

	hanging := filepath.Join(filepath.Dir(beside(t, "sleep 600")), "lodestar-context")
	_, err := search.Ask(t.Context(), hanging, search.Request{TimeLimit: 50 * time.Millisecond})
	assert.ErrorContains(t, err, "no answer within")
}
