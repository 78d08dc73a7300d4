package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func printedBytes(t *testing.T, dir, line string) int {
	t.Helper()
	out, err := apptest.Command(dir, strings.Fields(line)...).Output()
	require.NoError(t, err, "%s", out)
	return len(out)
}

func TestASmallTaskCostsUnder900Bytes(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t, "ada")
	apptest.Do(t, dir, "task", "create", "--id", "T1", "--title", "Fix the typo in the README")
	apptest.Do(t, dir, "task", "create", "--id", "T2", "--title", "Release", "--depends-on", "T1")
	total := printedBytes(t, dir, "task claim --next") + printedBytes(t, dir, "task done T1 --verify")
	t.Log(total, "bytes")
	assert.Less(t, total, 900)
}

func TestNoDefaultListFloods(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t, "ada")
	gittest.Git(t, dir, "config", "core.fsync", "none")
	var spec strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&spec, "  task-%d: {title: One of very many tasks, description: %s}\n", i, strings.Repeat("word ", 50))
	}
	gittest.Write(t, dir, "spec.yaml", "tasks:\n"+spec.String())
	const most = 6000
	assert.Less(t, printedBytes(t, dir, "import spec.yaml"), most)
	for i := range 25 {
		for _, line := range []string{
			"agent join --name a%d", "plan create --title p%d", "msg send --agent ada --to agent:ada --text m%d",
			"msg send --agent ada --to task:task-1 --text m%d", "handoff put task-1 --body b%d",
		} {
			apptest.Do(t, dir, strings.Fields(fmt.Sprintf(line, i))...)
		}
	}
	apptest.Do(t, dir, "agent", "heartbeat", "--agent", "ada", "--doing", strings.Repeat("é", most))
	assert.Less(t, printedBytes(t, dir, "status"), most)
	assert.Less(t, printedBytes(t, dir, "plan show backlog"), most)
	for line, list := range map[string]string{
		"task list": "tasks", "task next": "tasks", "plan list": "plans", "agent list": "agents", "log": "events",
		"msg inbox --agent ada": "messages", "msg thread task-1": "messages", "handoff list task-1": "handoffs",
	} {
		assert.Less(t, printedBytes(t, dir, line), most, line)
		entries := func(line string) int {
			return len(apptest.Run[map[string]any](t, dir, strings.Fields(line)...)[list].([]any))
		}
		assert.LessOrEqual(t, entries(line), 20, line)
		assert.GreaterOrEqual(t, entries(line+" --limit 0"), 25, line)
	}
}
