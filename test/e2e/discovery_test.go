package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ask"
	"lodestar/internal/ops/report"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// discoverCommands asks the program for the commands below a group, the way a shell does.
func discoverCommands(t *testing.T, group ...string) (all [][]string) {
	t.Helper()
	out, err := exec.Command("lodestar", slices.Concat([]string{"__complete"}, group, []string{""})...).Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		word, _, isCommand := strings.Cut(line, "\t")
		if !isCommand || word == "help" || word == "completion" {
			continue
		}
		words := append(slices.Clone(group), word)
		if usage := explanationOf(t, t.TempDir(), words).Usage; usage == "lodestar "+strings.Join(words, " ")+" COMMAND" {
			all = append(all, discoverCommands(t, words...)...)
		} else {
			all = append(all, words)
		}
	}
	return all
}

type explained struct{ Command, Summary, Explain, Usage string }

func explanationOf(t *testing.T, dir string, words []string) explained {
	t.Helper()
	return apptest.Run[explained](t, dir, append(slices.Clone(words), "--explain")...)
}

func TestEveryCommandDescribesItselfWithoutARepository(t *testing.T) {
	t.Parallel()
	commands := discoverCommands(t)
	require.Contains(t, commands, []string{"task", "claim"})
	for _, words := range commands {
		t.Run(strings.Join(words, "_"), func(t *testing.T) {
			dir := t.TempDir()
			plain := func(flag string) []byte {
				cmd := exec.Command("lodestar", append(slices.Clone(words), flag)...)
				cmd.Dir = dir
				out, err := cmd.Output()
				require.NoError(t, err)
				return out
			}
			var schema jsonschema.Schema
			require.NoError(t, json.Unmarshal(plain("--schema"), &schema))
			assert.Subset(t, schema.Required, []string{"ok", "data", "next", "warnings"})
			resolved, err := schema.Resolve(nil)
			require.NoError(t, err)

			e := explanationOf(t, dir, words)
			assert.Equal(t, "lodestar "+strings.Join(words, " "), e.Command)
			assert.NotEmpty(t, e.Explain)
			text := string(plain("--explain"))
			assert.Contains(t, text, e.Summary)
			assert.LessOrEqual(t, strings.Count(text, "\n"), 10, "an explanation is a few lines")

			out, err := apptest.Command(dir, append(slices.Clone(words), "--no-such-flag")...).Output()
			assert.EqualError(t, err, "exit status 2")
			var refusal map[string]any
			require.NoError(t, json.Unmarshal(out, &refusal))
			assert.NoError(t, resolved.Validate(refusal))
		})
	}
}

// The scripts' ok command and the tour hold output against the schema, so a command in neither is unchecked.
func TestEveryCommandIsHeldAgainstItsSchema(t *testing.T) {
	t.Parallel()
	// These run until they are stopped, or print a stream.
	endless := []string{"run", "watch", "board"}
	scripts, err := filepath.Glob(filepath.Join("..", "..", "testdata", "script", "*.txtar"))
	require.NoError(t, err)
	holdFirstLine(t, "mcp", "serve", "--http", ":0")
	holdFirstLine(t, "board")
	dir := apptest.Repo(t)
	for _, verb := range []string{"allow", "deny"} {
		posted, err := ask.In(filepath.Join(dir, ".git", "lodestar")).Post(ask.Ask{Dir: dir, Tool: "bash", Subject: "make"})
		require.NoError(t, err)
		apptest.HoldSchema(t, dir, "ask", "list")
		apptest.HoldSchema(t, dir, "ask", verb, posted.ID, "--remember", "--reason", "why")
		posted.Withdraw()
	}
	// Task context needs its companion, so package searchtest holds it.
	checked := "\nok mcp serve\nok ask allow\nok ask deny\nok task context\nok " + strings.Join(tour(), "\nok ") + "\n"
	for _, script := range scripts {
		text, err := os.ReadFile(script)
		require.NoError(t, err)
		checked += string(text)
	}
	for _, words := range discoverCommands(t) {
		name := strings.Join(words, " ")
		covered := slices.Contains(endless, name) || strings.Contains(checked, "\nok "+name+" ") || strings.Contains(checked, "\nok "+name+"\n")
		assert.True(t, covered, "add %q to the tour, or run it with ok in a script", name)
	}
}

// inShell runs a line as printed.
func inShell(t *testing.T, dir, line string) {
	t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", line, out)
}

func TestStatusSuggestionsRunAsPrinted(t *testing.T) {
	t.Parallel()
	steps := []string{
		"", "init", "agent join --name ada", "plan create --title P --id p", "task create --plan p --id a --title A", "plan validate p",
		"plan start p", "task update a --hold why", "task reopen a", "task claim a", "agent join --name bob", "plan pause p",
		"plan resume p", "task done a --agent ada", "task verify a", "merge p",
	}
	// A suggestion may spend the stage that it was made for, so each runs on a stage built anew.
	stage := func(t *testing.T, last int) string {
		dir := gittest.Repo(t)
		gittest.Git(t, dir, "config", "core.fsync", "none")
		for _, step := range steps[1 : last+1] {
			apptest.Do(t, dir, strings.Fields(step)...)
		}
		return dir
	}
	for i, step := range steps {
		t.Run("after_"+step, func(t *testing.T) {
			t.Parallel()
			dir := stage(t, i)
			next, refs := apptest.Try[report.StatusResult](dir).Next, gittest.Git(t, dir, "for-each-ref")
			require.Contains(t, []int{3, 4, 5}, len(next))
			for n := range next {
				if gittest.Git(t, dir, "for-each-ref") != refs {
					dir = stage(t, i)
					next, refs = apptest.Try[report.StatusResult](dir).Next, gittest.Git(t, dir, "for-each-ref")
				}
				inShell(t, dir, next[n].Cmd)
			}
		})
	}
}

func TestANewcomerIsLedToWork(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t)
	apptest.Do(t, dir, "task", "create", "--title", "First")
	for range 2 {
		inShell(t, dir, apptest.Try[report.StatusResult](dir).Next[0].Cmd)
	}
	assert.Len(t, apptest.Run[report.StatusResult](t, dir).Holding, 1)
}
