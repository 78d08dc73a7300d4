//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// ciRecipes returns the GitHub and the GitLab recipe in the manual.
func ciRecipes(t *testing.T) (github, gitlab string) {
	t.Helper()
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "ci.md"))
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	require.Len(t, blocks, 2)
	return blocks[0][1], blocks[1][1]
}

// ciScripts turns each recipe into one shell script.
func ciScripts(t *testing.T) map[string]string {
	t.Helper()
	github, gitlab := ciRecipes(t)
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ If, Run string } }
	}
	var pipeline map[string]struct{ Script []string }
	require.NoError(t, yaml.Unmarshal([]byte(github), &workflow))
	require.NoError(t, yaml.Unmarshal([]byte(gitlab), &pipeline))
	var steps []string
	for _, step := range workflow.Jobs["plan"].Steps {
		if step.If == "" {
			steps = append(steps, step.Run)
		} else { // it runs if the step before it fails
			steps[len(steps)-1] += " || {\n" + step.Run + "exit 1\n}"
		}
	}
	return map[string]string{"github": strings.Join(steps, "\n"), "gitlab": strings.Join(pipeline["plan"].Script, "\n")}
}

func TestCIRecipesRun(t *testing.T) {
	t.Parallel()
	for name, script := range ciScripts(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub := newHub(t)
			dir := cloneHub(t, hub, hub, "ada")
			job := func(testsExit string, want int, summary string) {
				t.Helper()
				apptest.Do(t, dir, "sync", "--code")
				checkout := t.TempDir()
				gittest.Git(t, checkout, "clone", "-q", "--depth=1", "--no-local", "--branch=lodestar/impl/work", hub, ".")
				gittest.Git(t, checkout, "checkout", "-q", "--detach")
				cmd := exec.Command("sh", "-ec", "make() { return "+testsExit+"; }\n"+script)
				cmd.Dir = checkout
				cmd.Env = append(cmd.Environ(), "GITHUB_HEAD_REF=lodestar/impl/work", "GITHUB_STEP_SUMMARY=lodestar.md", "GITHUB_RUN_ID=7",
					"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=lodestar/impl/work", "CI_JOB_ID=7", "LODESTAR_PUSH_URL="+hub)
				out, _ := cmd.CombinedOutput()
				require.Equal(t, want, cmd.ProcessState.ExitCode(), "%s", out)
				written, err := os.ReadFile(filepath.Join(checkout, "lodestar.md"))
				require.NoError(t, err)
				assert.Contains(t, string(written), summary)
			}
			apptest.Do(t, dir, "plan", "create", "--id", "work", "--title", "Work")
			apptest.Do(t, dir, "task", "create", "--plan", "work", "--id", "a", "--title", "A")
			apptest.Do(t, dir, "plan", "validate", "work")
			apptest.Do(t, dir, "plan", "start", "work")
			job("0", ops.PlanIncomplete.Exit(), "| work | Work | implementing | 0/1 |")
			apptest.Do(t, dir, "task", "claim", "a")
			apptest.Do(t, dir, "task", "done", "a", "--verify")
			job("0", 0, "| work | Work | complete | 1/1 |")
			job("2", 1, "| complete |")
			apptest.Do(t, dir, "sync")
			assert.Regexp(t, "^Fix CI (run|job) 7$", apptest.Run[tasks.TaskClaimResult](t, dir, "task", "claim", "--next").Title)
		})
	}
}

func TestCIWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("actionlint"); err != nil {
		t.Skip("actionlint is not on PATH")
	}
	github, _ := ciRecipes(t)
	cmd := exec.Command("actionlint", "-")
	cmd.Stdin = strings.NewReader(github)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}
