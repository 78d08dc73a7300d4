package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/messages"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// tour lists command lines that succeed in this order. CURSOR stands for the inbox's cursor.
func tour() []string {
	return strings.Split(`status
init
config set lease.ttl 2h
config import ../settings.yaml
config get
trust
agent join --name ada --role coder --capability go --meta model=small
plan lint ../auth.md
plan add ../auth.md
plan update auth ../auth.md
plan validate auth
plan start auth
plan refresh auth
worktree list
worktree path auth
worktree prune
plan pause auth
plan resume auth
task next
task claim --next
agent brief --task step-1
agent heartbeat --doing reading
agent list
status
task renew step-1
task save step-1 --summary half --next-action rest
task release step-1
task claim step-1
task tick step-1 --all
handoff put step-1 --kind evidence --body passed
handoff list step-1
handoff get step-1
msg send --to task:step-1 --text posted
msg thread step-1
msg send --to agent:ada --text hello
msg inbox
msg ack CURSOR
ask list
task done step-1
task reject step-1 --reason untested
task show step-1
task claim step-1
task done step-1
task verify step-1
task update step-2 --hold undecided
task reopen step-2
task cancel step-2
task list
task graph
plan show auth
log auth --limit 3
export spec --plan auth
export snapshot --plan auth
merge auth
import ../spec.yaml
task create --id extra --title Extra
plan create --title Later
plan abandon later
plan list
agent leave
uninstall --yes`, "\n")
}

// normalise replaces what differs from run to run.
func normalise(text, dir string) string {
	text = strings.ReplaceAll(text, filepath.Dir(dir), "DIR")
	machine, _ := os.Hostname()
	for _, rule := range [][2]string{
		{`( on |"machine": ?")` + regexp.QuoteMeta(machine) + `(  |")`, "${1}MACHINE$2"},
		{`\d{4}-\d\d-\d\d[T ][\d:.]+Z?`, "TIME"},
		{`\b(\d+[hms] ?)+(left|ago)`, "SPAN $2"},
		{`\b\d+[sm](, \d+ attempt)`, "SPAN$1"},
		{`("seconds": ?)\d+`, "${1}0"},
		{`("cursor":"|Cursor: |msg ack |--since )[\w-]{20,}`, "${1}CURSOR"},
		{`\bada[-.][0-9a-z]{4,}\b`, "AGENT"},
		{`\bm[0-9a-z]{15}\b`, "MESSAGE"},
		{`\bL[0-9a-z]{9,}\b`, "LEASE"},
		{`("port":|LODESTAR_PORT=|ports )\d{5}( to \d{5})?`, "${1}PORT"},
		{`\b([0-9a-f]{40}|[0-9a-f]{7})\b`, "COMMIT"},
	} {
		text = regexp.MustCompile(rule[0]).ReplaceAllString(text, rule[1])
	}
	return text
}

// TestTour holds what programs and people see against testdata/golden. UPDATE_GOLDEN=1 rewrites those files.
func TestTour(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"json": {"--json"}, "text": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := gittest.Repo(t)
			gittest.Git(t, dir, "config", "core.fsync", "none")
			gittest.Write(t, dir, "../auth.md", "## Sessions\n#### Step 1: Log in\n- [ ] Write it\n#### Step 2: Log out\n**Depends on:** #step-1\n")
			gittest.Write(t, dir, "../spec.yaml", "tasks:\n  T1: {title: Tidy up}\n")
			gittest.Write(t, dir, "../settings.yaml", "unblock_on: verified\n")
			var got strings.Builder
			for _, line := range tour() {
				args := strings.Fields(line)
				if args[len(args)-1] == "CURSOR" {
					args[len(args)-1] = apptest.Run[messages.Messages](t, dir, "msg", "inbox").Cursor
				}
				cmd := exec.Command("lodestar", append(args, flags...)...)
				cmd.Dir = dir
				out, err := cmd.CombinedOutput()
				require.NoError(t, err, "%s\n%s", line, out)
				if flags != nil {
					assert.NoError(t, apptest.FitsSchema(args, string(out)), line)
				}
				fmt.Fprintf(&got, "$ lodestar %s\n%s\n", line, out)
			}
			golden, text := filepath.Join("..", "..", "testdata", "golden", name+".txt"), normalise(got.String(), dir)
			if os.Getenv("UPDATE_GOLDEN") != "" {
				gittest.Write(t, ".", golden, text)
			}
			want, err := os.ReadFile(golden)
			require.NoError(t, err)
			assert.Equal(t, string(want), text, "if the change is meant, run the test with UPDATE_GOLDEN=1")
		})
	}
}
