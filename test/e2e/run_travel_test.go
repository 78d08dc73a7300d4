//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/runner"
	"lodestar/internal/state"
	"lodestar/internal/testutil/gittest"
)

// twoMachines returns a hub, and two clones in shared mode that have the plan p with the one task a.
func twoMachines(t *testing.T, settings string) (hub string, first, second project) {
	t.Parallel()
	hub = newHub(t)
	first = project{t, cloneHub(t, hub, hub, "ada"), t.TempDir()}
	first.configure("sync: {mode: shared}\n" + settings)
	first.addPlan("a")
	first.do("plan", "start", "p")
	first.do("sync", "--code")
	return hub, first, project{t, cloneHub(t, hub, hub, "bob"), t.TempDir()}
}

const (
	halfAWorker = `echo 1 >committed; git add .; git commit -qm Half; echo 2 >edited; touch "$NOTES/ready"; hang`
	nextWorker  = `git status --short >"$NOTES/status"; git log -1 --format=%s >"$NOTES/log"; echo 3 >rest`
)

// goesOn has a machine finish the work of halfAWorker.
func (p project) goesOn(hub string) {
	p.finishes(nextWorker)
	assert.Equal(p, "?? edited\n", p.note("status"))
	assert.Equal(p, "Half\n", p.note("log"))
	prompts, _ := filepath.Glob(filepath.Join(p.notes, "a.*"))
	assert.Contains(p, p.note(filepath.Base(prompts[0])), "branch: committed\nIn the worktree, not committed: edited\n")
	assert.Equal(p, "1 2 3", p.landed("committed")+" "+p.landed("edited")+" "+p.landed("rest"))
	assert.Empty(p, gittest.Git(p, hub, "for-each-ref", state.SavedRef("p", "a")))
}

func TestWorkTravelsWhenARunIsStopped(t *testing.T) {
	hub, first, second := twoMachines(t, "")
	run := first.start(halfAWorker)
	first.eventually("the worker has begun", func() bool {
		_, err := os.Stat(filepath.Join(first.notes, "ready"))
		return err == nil
	})
	run.signal(syscall.SIGTERM)
	run.ends(runner.Interrupted)
	second.goesOn(hub)

	first.finishes("exit 1")
	assert.Equal(t, second.git("rev-parse", "lodestar/impl/p"), first.git("rev-parse", "lodestar/impl/p"))
	first.do("merge", "p")
	assert.Empty(t, first.git("for-each-ref", "refs/heads/lodestar"))
}

func TestWorkTravelsWithRenewalsAndOutlivesItsMachine(t *testing.T) {
	hub, first, second := twoMachines(t, "lease: {ttl: 4s, skew: 0s}")
	run := first.start(halfAWorker)
	first.eventually("a renewal has sent the edits", func() bool {
		ref := gittest.Git(t, hub, "for-each-ref", "--format=%(refname)", state.SavedRef("p", "a"))
		return ref != "" && gittest.Git(t, hub, "ls-tree", ref, "edited") != ""
	})
	run.signal(syscall.SIGKILL)
	run.exits(-1, "")
	second.eventually("the lease has run out", func() bool {
		second.do("sync")
		return second.task("a").Status == "ready"
	})
	second.goesOn(hub)

	first.finishes("exit 1")
	assert.Equal(t, second.git("rev-parse", "lodestar/impl/p"), first.git("rev-parse", "lodestar/impl/p"))
}
