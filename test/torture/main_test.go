package torture

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/admin"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

var (
	scale = flag.Int("scale", 1, "how many times longer the tests run; above 1 they also leave out no case")
	seed  = flag.Uint64("seed", 1, "the seed of every random choice")
)

const backlogRef = "refs/lodestar/plans/backlog"

func TestMain(m *testing.M) { os.Exit(apptest.Main(m)) }

func random(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

// eachBackend runs a test with the repository's format choosing each back end in turn.
func eachBackend(t *testing.T, test func(t *testing.T, dir string, native bool)) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			dir := gittest.Repo(t, "--object-format="+format)
			apptest.Do(t, dir, "init")
			apptest.Do(t, dir, "agent", "join", "--name", "ada")
			test(t, dir, apptest.Run[admin.DoctorResult](t, dir, "doctor").Backend == "native")
		})
	}
}

// addTasks puts tasks t0, t1 and so on into the backlog.
func addTasks(t *testing.T, dir string, n int) {
	t.Helper()
	for i := range n {
		apptest.Do(t, dir, "task", "create", "--id", fmt.Sprint("t", i), "--title", "Task")
	}
}

// requireSound waits for any packing in the background, and has both doctor and git check the repository.
func requireSound(t *testing.T, dir string) {
	t.Helper()
	apptest.Do(t, dir, "gc")
	require.Empty(t, apptest.Run[admin.DoctorResult](t, dir, "doctor").Findings)
	gittest.Git(t, dir, "fsck", "--strict", "--no-dangling")
}

// breakAt runs the program with failpoints, and returns its output and whether it succeeded.
func breakAt(t *testing.T, dir, failpoints string, args ...string) (out string, ok bool) {
	t.Helper()
	text, err := apptest.Breaking(failpoints, dir, args...).Output()
	if err != nil {
		require.ErrorAs(t, err, new(*exec.ExitError))
	}
	return strings.TrimSpace(string(text)), err == nil
}

// validatedPlan makes plan p with the one task a, ready to be started.
func validatedPlan(t *testing.T, dir string) {
	t.Helper()
	apptest.Do(t, dir, "plan", "create", "--id", "p", "--title", "Plan")
	apptest.Do(t, dir, "task", "create", "--plan", "p", "--id", "a", "--title", "Task")
	apptest.Do(t, dir, "plan", "validate", "p")
}
