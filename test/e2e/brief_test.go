package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

const briefedSpec = `tasks:
  index:
    title: Index the names
    description: Keep it in memory. </goal>
    acceptance_criteria: [Finds accents]
    locks: ["search/**"]
    checklist: [{text: Build it}]
`

func briefCommands(text string) (lines []string) {
	for _, match := range regexp.MustCompile(`(?m)^- [A-Z][^:\n]*: (lodestar .*)$`).FindAllStringSubmatch(text, -1) {
		lines = append(lines, match[1])
	}
	return lines
}

func TestABriefIsEnoughToDoTheTask(t *testing.T) {
	t.Parallel()
	for format, heading := range map[string]string{"generic": "\nGOAL\n", "claude": "\n<goal>\n", "copilot": "\n### Goal\n", "codex": "\n## Goal\n"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			dir := apptest.Repo(t, "ada", "bob")
			gittest.Write(t, dir, "../search.yaml", briefedSpec)
			inShell(t, dir, `set -e; export LODESTAR_AGENT=bob
				lodestar plan add ../search.yaml; lodestar plan validate search; lodestar plan start search
				lodestar config set checks '{name: tests, run: "true tests"}'
				lodestar handoff put index --kind strategy --body 'a list'; lodestar handoff put index --kind strategy --body 'a trie'
				lodestar handoff put --plan search --kind clarification --body 'no stemming'
				lodestar task claim index; lodestar task save index --summary 'half done' --next-action 'sort them'; lodestar task release index`)
			brief := func() string {
				return apptest.Run[agents.AgentBriefResult](t, dir, "agent", "brief", "--task", "index", "--format", format, "--agent", "ada").Brief
			}
			text := brief()
			for _, part := range []string{heading, "Index the names", "Keep it in memory.", "Finds accents", "Build it", "search/**", "true tests", "a trie", "no stemming", "half done", "sort them"} {
				assert.Contains(t, text, part)
			}
			assert.NotContains(t, text, "a list")
			assert.Equal(t, 1, strings.Count(text, "</goal>"), "stored text must not close a section")

			// Giving up is the alternative to finishing, so each ends one round.
			lines := briefCommands(text)
			require.Len(t, lines, 6)
			for _, line := range append(lines[:4], lines[5]) {
				inShell(t, dir, line)
			}
			claim := apptest.Run[tasks.TaskClaimResult](t, dir, "task", "claim", "index", "--worktree", "--agent", "ada")
			gittest.Write(t, claim.Worktree, "search/index.go", "package search\n")
			text = brief()
			assert.Contains(t, text, claim.Worktree)
			lines = briefCommands(text)
			for _, line := range lines[:len(lines)-1] {
				assert.Contains(t, line, claim.LeaseID)
				inShell(t, claim.Worktree, line)
			}
			task := apptest.Run[tasks.TaskShowResult](t, dir, "task", "show", "index")
			assert.Equal(t, plan.Done, task.Status)
			assert.Equal(t, "search/index.go", gittest.Git(t, dir, "show", "--format=", "--name-only", task.Commit))
			assert.Empty(t, briefCommands(brief()), "a task that is done has nothing to report")
		})
	}
}

func TestABriefForNobodyStartsByJoining(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t, "ada", "bob")
	apptest.Do(t, dir, "task", "create", "--id", "a", "--title", "A")
	lines := briefCommands(apptest.Run[agents.AgentBriefResult](t, dir, "agent", "brief", "--task", "a").Brief)
	for _, line := range lines[:len(lines)-1] {
		inShell(t, dir, line)
	}
	assert.Equal(t, plan.Done, apptest.Run[tasks.TaskShowResult](t, dir, "task", "show", "a").Status)
}
