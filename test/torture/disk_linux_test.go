package torture

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
)

// withMounts runs a shell script in dir, where it can make mounts that only it sees.
func withMounts(t *testing.T, dir, script string) string {
	t.Helper()
	run := func(script string) ([]byte, error) {
		cmd := exec.Command("unshare", "--map-root-user", "--mount", "sh", "-ec", script)
		cmd.Dir = dir
		return cmd.CombinedOutput()
	}
	if out, err := run("mount -t tmpfs tmpfs ."); err != nil {
		t.Skipf("this system gives a test no mounts of its own: %v: %s", err, out)
	}
	out, err := run(script)
	require.NoError(t, err, "%s", out)
	return string(out)
}

// The disk gets a little room back at a time, so that the write fails at one step after another. The amount grows,
// since git keeps the objects of an attempt that failed.
func TestAFullDiskLeavesTheOldStateWhole(t *testing.T) {
	eachBackend(t, func(t *testing.T, dir string, _ bool) {
		addTasks(t, dir, 1)
		out := withMounts(t, dir, `
mkdir ../small; mount -t tmpfs -o size=8m tmpfs ../small; cp -R . ../small/repo; cd ../small/repo
before=$(git rev-parse `+backlogRef+`)
cat /dev/zero >../filler 2>/dev/null || true
tries=0
until reply=$(lodestar --json task claim t0); do
	echo "$reply"
	test "$(git rev-parse `+backlogRef+`)" = "$before"
	lodestar --json task show t0 >/dev/null
	test $((tries += 1)) -lt 20
	truncate -s -$((tries * 4096)) ../filler
done
rm ../filler
test "$(git rev-parse `+backlogRef+`^)" = "$before"
git fsck --strict --no-dangling 2>/dev/null
lodestar doctor`)
		require.Regexp(t, `^(.*(the disk is full|No space left on device).*\n)+No problems.*\n$`, out)
		require.NotRegexp(t, `the disk is full.*the disk is full`, out)
	})
}

func TestAReadOnlyMountAllowsReadsAndExplainsWrites(t *testing.T) {
	eachBackend(t, func(t *testing.T, dir string, _ bool) {
		addTasks(t, dir, 1)
		out := withMounts(t, dir, `
mount --bind .git .git; mount -o remount,bind,ro .git
for read in status doctor 'task next' 'task list' 'task show t0' 'plan list'; do lodestar --json $read >/dev/null; done
for write in 'task claim t0' 'task create --title T' 'agent join --name bob' gc; do lodestar --json $write || echo $?; done`)
		require.Regexp(t, `^(.*"code":"read_only".*MCP.*\n6\n){4}$`, out)
		apptest.Do(t, dir, "task", "claim", "t0")
	})
}
