package plans_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/plans"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/testutil/opstest"
	"lodestar/plan"
)

func unseenRepository(t *testing.T) opstest.Caller {
	c := opstest.Caller{T: t}
	c.Dir = gittest.Repo(t)
	gittest.Write(t, c.Dir, "PLAN.md", "# Greetings\n\n#### Step 1: Say hello {#hello}\n")
	gittest.Write(t, c.Dir, "package.json", `{"scripts": {"test": "node test.js"}}`)
	gittest.Write(t, c.Dir, "package-lock.json", "{}")
	return c
}

func TestAPersonSeesTheStepsAndCommandsBeforeAnythingIsStored(t *testing.T) {
	t.Parallel()
	c := unseenRepository(t)
	request := plans.PrepareRequest{File: "PLAN.md"}
	var shown string
	var answer bool
	c.Confirm = func(_ string, lines []string) bool {
		shown = strings.Join(lines, "\n")
		return answer
	}
	opstest.Refused(c, ops.Held, &plans.Prepare, request)
	for _, part := range []string{"Say hello", "npm test", "npm ci"} {
		assert.Contains(t, shown, part)
	}
	assert.Empty(t, gittest.Git(t, c.Dir, "for-each-ref", "refs/lodestar"))

	answer = true
	assert.Equal(t, plan.Validated, opstest.Do(c, &plans.Prepare, request).State)
	assert.Equal(t, "npm ci", opstest.Do(c, &admin.ConfigGet, admin.ConfigGetRequest{Key: "worktree.setup"}).Value)
}

func TestTheCallerOfAServerAdoptsNoCommands(t *testing.T) {
	t.Parallel()
	c := unseenRepository(t)
	c.Served = true
	request := plans.PlanAddRequest{PlanFile: plans.PlanFile{File: "PLAN.md"}, Start: true, Yes: true}
	res := opstest.Do(c, &plans.PlanAdd, request)
	assert.Len(t, res.Proposed, 2)
	assert.False(t, res.Adopted)
	assert.Empty(t, opstest.Do(c, &admin.ConfigGet, admin.ConfigGetRequest{Key: "checks"}).Value)
}

func TestLintTellsCancelledTasksFromFinishedOnes(t *testing.T) {
	t.Parallel()
	c := unseenRepository(t)
	const todos = "---\ntodos:\n- {id: a, content: A, status: completed}\n- {id: b, content: B, status: cancelled}\n---\n"
	gittest.Write(t, c.Dir, "PLAN.md", todos)
	res := opstest.Do(c, &plans.PlanLint, plans.PlanFile{File: "PLAN.md"})
	assert.Equal(t, []string{"  a  A  (finished)", "  b  B  (cancelled)"}, plans.DescribeSteps(res.Steps, res.Tasks))
}
