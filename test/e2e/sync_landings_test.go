//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

// syncSeeds returns seeds from SYNC_SEED on: as many as SYNC_SEEDS says, or else a few.
func syncSeeds(few int) []uint64 {
	first, _ := strconv.ParseUint(os.Getenv("SYNC_SEED"), 10, 64)
	count, _ := strconv.Atoi(os.Getenv("SYNC_SEEDS"))
	seeds := make([]uint64, max(count, few))
	for i := range seeds {
		seeds[i] = first + uint64(i)
	}
	return seeds
}

// startNumberedPlan starts the plan p, whose tasks it returns. They are independent, and more in a long run.
func startNumberedPlan(t *testing.T, dir string) []string {
	t.Helper()
	count := 4
	if os.Getenv("SYNC_SEEDS") != "" {
		count = 9
	}
	var ids []string
	text := []string{"# P"}
	for i := range count {
		ids = append(ids, fmt.Sprint("t", i))
		text = append(text, fmt.Sprintf("### Step %d: Work {#t%d}", i+1, i))
	}
	file := filepath.Join(t.TempDir(), "p.md")
	require.NoError(t, os.WriteFile(file, []byte(strings.Join(text, "\n\n")+"\n"), 0o666))
	apptest.StartPlan(t, dir, "p", file)
	return ids
}

// landingRace is machines in shared mode that land tasks at once, while pushes are cut and machines are killed.
// Each task writes a file of its name, and every other one adds a line to the file list, so that landings conflict.
type landingRace struct {
	*testing.T
	hub   string
	tasks []string

	guard sync.Mutex
	// holder names the machine that was told that it has a task, and solver the one that wrote its file last.
	holder, solver map[string]string
	landed         map[string]bool
}

// machine is one clone, with its own way to the hub.
type machine struct {
	*landingRace
	random    *rand.Rand
	host      *host
	name, dir string
}

func TestRacingLandingsSurviveFaults(t *testing.T) {
	t.Parallel()
	for _, seed := range syncSeeds(2) {
		atomic := seed%2 == 0
		t.Run(fmt.Sprint("seed", seed, ",atomic=", atomic), func(t *testing.T) {
			t.Parallel()
			race := &landingRace{
				T: t, hub: newHub(t), holder: map[string]string{}, solver: map[string]string{}, landed: map[string]bool{},
			}
			gittest.Git(t, race.hub, "config", "receive.advertiseAtomic", strconv.FormatBool(atomic))
			lead := cloneHub(t, race.hub, race.hub, "lead")
			race.tasks = startNumberedPlan(t, lead)
			doAll(t, lead, "config set sync.mode shared", "sync --code")

			var machines []*machine
			var group sync.WaitGroup
			for i, name := range []string{"ada", "bob", "cy"} {
				random := rand.New(rand.NewPCG(seed, uint64(i)))
				m := &machine{landingRace: race, random: random, host: serveHTTP(t, race.hub), name: name}
				m.boot()
				machines = append(machines, m)
			}
			for _, m := range machines {
				group.Go(m.work)
			}
			group.Wait()
			if !t.Failed() {
				race.checkOutcome(lead, machines)
			}
		})
	}
}

// boot gives the machine a fresh clone.
func (m *machine) boot() {
	m.dir = cloneHub(m.T, m.hub, m.host.url, m.name)
	apptest.Do(m, m.dir, "sync", "--code", "--pull")
}

// work tries each task, until it has left none behind that it had claimed.
func (m *machine) work() {
	queue := slices.Clone(m.tasks)
	m.random.Shuffle(len(queue), func(a, b int) { queue[a], queue[b] = queue[b], queue[a] })
	for len(queue) > 0 && !m.Failed() {
		task := queue[0]
		queue = queue[1:]
		if !m.attempt(task) {
			queue = append(queue, task)
		}
	}
}

// attempt claims and lands a task. It returns false if the task was given up.
func (m *machine) attempt(task string) bool {
	claim, disturbed := m.run(m.dir, "task", "claim", "p/"+task, "--worktree")
	if !claim.OK && disturbed {
		return m.recoverTask(task)
	}
	if !claim.OK {
		require.Equal(m, 4, claim.Error.Code.Exit(), claim.Error.Message)
		return true
	}
	worktree := claim.Data.Worktree
	m.note(func() {
		assert.Empty(m, m.holder[task], "%s was granted to %s too", task, m.name)
		assert.False(m, m.landed[task], "%s was granted after it had landed", task)
		m.holder[task], m.solver[task] = m.name, m.name
	})
	require.NoError(m, os.WriteFile(filepath.Join(worktree, task), []byte(m.name+"\n"), 0o666))
	if m.inList(task) {
		m.addToList(worktree, task)
	}
	for range 20 {
		args := []string{"task", "done", "p/" + task, "--commit", "--verify", "--lease", claim.Data.LeaseID}
		if m.show(task).Status == plan.Done {
			args = []string{"task", "verify", "p/" + task}
		}
		reply, disturbed := m.run(worktree, args...)
		switch {
		case reply.OK:
			m.note(func() { m.landed[task] = true })
			return true
		case disturbed && m.random.IntN(3) == 0:
			m.name += "x" // the machine is gone for good, and another takes its place
			m.boot()
			return m.recoverTask(task)
		case disturbed:
			// The same command is run again.
		case reply.Error.Code == ops.MergeConflict:
			require.Contains(m, reply.Error.Message, "cannot land")
			_ = exec.Command("sh", "-c", reply.Next[0].Cmd).Run() // it stops at the conflict
			m.addToList(worktree, task)
			gittest.Git(m, worktree, "commit", "-q", "-a", "--allow-empty", "-m", "Resolve")
		default:
			require.Equal(m, plan.Verified, m.show(task).Status, "%s: %v", m.name, reply.Error)
			m.note(func() { m.landed[task] = true })
			return true
		}
	}
	require.Fail(m, task+" never lands")
	return true
}

// recoverTask frees a task whose holder, on this machine, was interrupted. It returns false if it is open again.
func (m *machine) recoverTask(task string) bool {
	apptest.Do(m, m.dir, "sync", "--code")
	shown := m.show(task)
	ours := func(name string) bool { return strings.TrimRight(name, "x") == strings.TrimRight(m.name, "x") }
	var held bool
	m.note(func() {
		held = ours(m.holder[task]) && shown.Status != plan.Verified
		if held {
			delete(m.holder, task)
		}
	})
	switch {
	case shown.Lease != nil && ours(shown.Lease.Agent):
		apptest.Do(m, m.dir, "task", "release", "p/"+task, "--force")
	case shown.Status == plan.Done && held:
		verify := apptest.Try[struct{}](m.dir, "task", "verify", "p/"+task)
		if verify.OK {
			return true
		}
		require.Equal(m, ops.MergeConflict, verify.Error.Code, verify.Error.Message)
		apptest.Do(m, m.dir, "task", "reject", "p/"+task, "--reason", "It conflicts")
	}
	return shown.Status == plan.Verified
}

func (m *machine) show(task string) tasks.TaskShowResult {
	return apptest.Run[tasks.TaskShowResult](m, m.dir, "task", "show", "p/"+task)
}

// run runs a command, sometimes with a fault. disturbed says that the command was killed, or that a push was cut.
func (m *machine) run(dir string, args ...string) (reply ops.Reply[tasks.TaskClaimResult], disturbed bool) {
	points := []string{"ref-rename", "worktree.committed", "merge.checked", "merge.moved", "land.record"}
	fault := m.random.IntN(10)
	cmd := apptest.Command(dir, args...)
	if fault == 0 {
		cmd = apptest.Breaking(points[m.random.IntN(len(points))]+"=kill", dir, args...)
	}
	var out bytes.Buffer
	cmd.Stdout = &out
	started := make(chan struct{})
	killOnArrival := func(w http.ResponseWriter, r *http.Request) {
		m.host.backend.ServeHTTP(httptest.NewRecorder(), r)
		<-started
		_ = cmd.Process.Kill()
		hangUp(w)
	}
	if faults := []http.HandlerFunc{nil, m.host.cutAnswer, killOnArrival, killOnArrival}; fault > 0 && fault < 4 {
		for range m.random.IntN(3) {
			m.host.faults <- m.host.backend.ServeHTTP // the fault strikes a later push of the command
		}
		m.host.faults <- faults[fault]
	}
	assert.NoError(m, cmd.Start())
	close(started)
	_ = cmd.Wait() // the reply says what happened
	for len(m.host.faults) > 0 {
		select {
		case <-m.host.faults:
		default: // a push that outlived its command took the last one
		}
	}
	killed := json.Unmarshal(out.Bytes(), &reply) != nil
	m.Logf("%s: %q, fault %d: killed %v, %v", m.name, args, fault, killed, reply.Error)
	require.False(m, killed && fault >= 4, "no reply: %s", &out)
	return reply, killed || !reply.OK && fault == 1 && reply.Error.Code == ops.RemoteUnavailable
}

func (r *landingRace) note(change func()) {
	r.guard.Lock()
	defer r.guard.Unlock()
	change()
}

func (r *landingRace) inList(task string) bool { return slices.Index(r.tasks, task)%2 == 0 }

// addToList adds a task to the sorted list in a worktree, and resolves any conflict there by keeping both sides.
func (r *landingRace) addToList(worktree, task string) {
	file := filepath.Join(worktree, "list")
	text, _ := os.ReadFile(file) // the first task makes it
	lines := append(strings.Split(string(text), "\n"), task)
	lines = slices.DeleteFunc(lines, func(line string) bool { return !slices.Contains(r.tasks, line) })
	slices.Sort(lines)
	require.NoError(r, os.WriteFile(file, []byte(strings.Join(slices.Compact(lines), "\n")+"\n"), 0o666))
}

// checkOutcome holds main against what the machines wrote, and every clone's state and branch against the hub's.
func (r *landingRace) checkOutcome(lead string, machines []*machine) {
	const branch = "refs/heads/lodestar/impl/p"
	for range 2 {
		for _, m := range machines {
			apptest.Do(r, m.dir, "sync", "--code")
		}
	}
	refs := gittest.Git(r, r.hub, "for-each-ref", state.PlanPrefix, branch)
	for _, m := range machines {
		assert.Equal(r, refs, gittest.Git(r, m.dir, "for-each-ref", state.PlanPrefix, branch), m.name)
	}
	var want, listed []string
	for _, task := range r.tasks {
		want = append(want, task+"="+r.solver[task])
		if r.inList(task) {
			listed = append(listed, task)
		}
		landings := gittest.Git(r, r.hub, "rev-list", "--count", "--full-history", "--no-merges", branch, "--", task)
		assert.Equal(r, "1", landings, "the landings of %s", task)
	}
	want = append(want, "list="+strings.Join(listed, "\n"))
	doAll(r.T, lead, "sync --code", "merge p")
	assert.ElementsMatch(r, want, filesGained(r.T, lead, "origin/main", "main"))
	gittest.Git(r, r.hub, "fsck", "--strict")
}

// TestOfflineSolutionsConverge has clones in local mode solve tasks and sync in any order. Whoever finishes a task
// first wins it, so the files that main must have are known without asking the state.
func TestOfflineSolutionsConverge(t *testing.T) {
	t.Parallel()
	for _, seed := range syncSeeds(1) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			r := &rivals{T: t, hub: newHub(t)}
			dirs := []string{cloneHub(t, r.hub, r.hub, "ada")}
			ids := startNumberedPlan(t, dirs[0])
			r.sync(dirs[0])
			for _, name := range []string{"bob", "cy"} {
				dir := cloneHub(t, r.hub, r.hub, name)
				apptest.Do(t, dir, "plan", "start", "p")
				dirs = append(dirs, dir)
			}
			var want []string
			for _, task := range ids {
				for i, clone := range random.Perm(len(dirs))[:1+random.IntN(len(dirs))] {
					dir, name := dirs[clone], filepath.Base(dirs[clone])
					if apptest.Run[tasks.TaskShowResult](t, dir, "task", "show", "p/"+task).Status == plan.Verified {
						continue
					}
					files := []string{task + "=" + name, task + "-" + name + "=1"}
					if i == 0 {
						want = append(want, files...)
					}
					r.solve(dir, task, random.IntN(3) > 0, files...)
					if random.IntN(2) == 0 {
						r.sync(dirs[random.IntN(len(dirs))])
					}
				}
			}
			r.sync(slices.Concat(dirs, dirs)...)
			r.merge(dirs[random.IntN(len(dirs))], want...)
		})
	}
}

func TestAKillWhileNotingAPushLeavesNoLockInTheWay(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	ada := cloneHub(t, hub, hub, "ada")
	doAll(t, ada, "task create --id a --title A", "sync", "task create --id b --title B")
	require.Error(t, apptest.Breaking("ref-rename=kill", ada, "sync").Run())
	require.FileExists(t, filepath.Join(ada, ".git", state.RemotesPrefix, "origin/state/plans/backlog.lock"))
	apptest.Do(t, ada, "sync")
}
