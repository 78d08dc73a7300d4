package e2e

import (
	"bufio"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
)

// waitAcross starts a command that waits, makes changes, and returns its reply. The changes that come first end
// nothing, and give it time to fall asleep. It waits longer than a test may run, so only waking can end it.
func waitAcross[Res any](t *testing.T, dir, waiting string, changes ...string) Res {
	t.Helper()
	var out strings.Builder
	cmd := apptest.Command(dir, strings.Fields(waiting+" --wait 1h")...)
	cmd.Stdout = &out
	require.NoError(t, cmd.Start())
	stopIfStuck(t, cmd)
	doAll(t, dir, changes...)
	require.NoError(t, cmd.Wait(), out.String())
	var reply ops.Reply[Res]
	require.NoError(t, json.Unmarshal([]byte(out.String()), &reply))
	return *reply.Data
}

func TestWaitsWakeOnAChange(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t, "ada", "bob")
	inbox := waitAcross[messages.Messages](t, dir, "msg inbox --agent ada",
		"msg send --agent ada --to agent:bob --text other", "agent join --name ada --role coder", "msg send --agent bob --to agent:ada --text wake")
	require.Len(t, inbox.Messages, 1)
	assert.Equal(t, "wake", inbox.Messages[0].Text)

	doAll(t, dir, "task create --id a --title A", "task create --id b --title B --depends-on a", "task claim a --agent bob")
	claim := waitAcross[tasks.TaskClaimResult](t, dir, "task claim --next --agent ada", "task renew a --agent bob", "task done a --agent bob", "task verify a")
	assert.Equal(t, "b", claim.TaskID)

	doAll(t, dir, "plan create --title p", "task create --plan p --id c --title C", "plan validate p", "plan start p", "plan pause p")
	claim = waitAcross[tasks.TaskClaimResult](t, dir, "task claim --next --plan p --agent bob", "task update c --title D", "plan resume p")
	assert.Equal(t, "c", claim.TaskID)
}

func TestAWaitThatIsOverAtOnceStillLooks(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t, "ada")
	refusal(t, ops.NothingReady, dir, "task", "claim", "--next", "--wait", "1ns")
	doAll(t, dir, "task create --id a --title A", "msg send --to agent:ada --text hello")
	assert.Equal(t, "a", apptest.Run[tasks.TaskClaimResult](t, dir, "task", "claim", "--next", "--wait", "1ns").TaskID)
	assert.Len(t, apptest.Run[messages.Messages](t, dir, "msg", "inbox", "--wait", "1ns").Messages, 1)
}

func TestLogFollows(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t)
	apptest.Do(t, dir, "task", "create", "--id", "a", "--title", "A")
	apptest.Do(t, dir, "task", "create", "--id", "b", "--title", "B")
	follow := func(args ...string) func() messages.LogResult {
		cmd := apptest.Command(dir, append([]string{"log", "--follow"}, args...)...)
		out, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		stopIfStuck(t, cmd)
		lines := bufio.NewScanner(out)
		return func() messages.LogResult {
			require.True(t, lines.Scan())
			require.NoError(t, apptest.FitsSchema([]string{"log"}, lines.Text()))
			var reply ops.Reply[messages.LogResult]
			require.NoError(t, json.Unmarshal(lines.Bytes(), &reply))
			require.Len(t, reply.Data.Events, 1)
			return *reply.Data
		}
	}
	backlog, all := follow("backlog"), follow("--limit", "1")
	first := backlog()
	assert.Equal(t, "a", first.Events[0].Task)
	assert.Equal(t, "b", backlog().Events[0].Task)
	assert.Equal(t, "b", all().Events[0].Task)

	apptest.Do(t, dir, "plan", "create", "--title", "new")
	assert.Equal(t, "new", all().Events[0].Plan)
	apptest.Do(t, dir, "task", "cancel", "a")
	assert.Equal(t, "task.cancel", backlog().Events[0].Op)

	// Whoever stopped after any line goes on from the next.
	resumed := follow("backlog", "--since", first.Cursor, "--limit", "1")
	second := resumed()
	assert.Equal(t, "b", second.Events[0].Task)
	assert.Equal(t, "task.cancel", resumed().Events[0].Op)
	assert.Len(t, apptest.Run[messages.LogResult](t, dir, "log", "backlog", "--since", second.Cursor).Events, 1)
}
