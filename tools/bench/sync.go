package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lodestar/internal/state"
)

// benchSync times sharing state with a bare repository on the same disk, where no network hides Lodestar's own cost.
func benchSync(b *bench) {
	b.sharedClaim()
	b.clonesDrain()
	b.idleSync()
}

// addHub gives a repository a remote that has its main branch.
func addHub(dir string) string {
	hub := filepath.Join(dir, "..", "hub.git")
	git(dir, "clone", "-q", "--bare", ".", hub)
	git(dir, "remote", "add", "origin", hub)
	return hub
}

// sharedPlan starts a plan in shared mode, and returns its clone, its worktree and the remote.
func (b *bench) sharedPlan(tasks int) (dir, worktree, hub string) {
	dir = b.newRepo("shared", 100)
	hub = addHub(dir)
	worktree = b.startPlanFile(dir, planID, writeBarePlan(dir, tasks))
	output(b.lodestar(dir, "config", "set", "sync.mode", "shared"))
	output(b.lodestar(dir, "sync", "--code"))
	return dir, worktree, hub
}

func (b *bench) sharedClaim() {
	const ref, aim = "refs/bare/one", 1.5
	dir, worktree, _ := b.sharedPlan(200)
	tip := git(dir, "commit-tree", "-m", "begin", "HEAD^{tree}")
	git(dir, "push", "-q", "origin", tip+":"+ref)
	var claims, bare samples
	for i := range b.size(40, 10) {
		fastImport(dir, func(w io.Writer) {
			importCommit(w, ref, "change")
			importf(w, "from %s\n", tip)
			importFile(w, sourcePath(0), fmt.Sprintln("change", i))
		})
		tip = git(dir, "rev-parse", ref)
		fetch := command(dir, "git", "fetch", "-q", "origin", "+"+ref+":refs/bare/seen")
		push := command(dir, "git", "push", "-q", "origin", ref)
		bare.add(timed(fetch, push))
		claims.add(timed(b.lodestar(worktree, "task", "claim", "--next", "--agent", "ada")))
	}
	table("A claim in shared mode", "Claim", "`git fetch` and `git push` of one ref", "Ratio", "Aim")
	row(millis(claims.median()), millis(bare.median()), ratio(claims.median(), bare.median(), aim), factor(aim))
}

func (b *bench) clonesDrain() {
	clones, tasks := b.size(16, 4), b.size(64, 16)
	dir, _, hub := b.sharedPlan(tasks)
	dirs := make([]string, clones)
	for i := range dirs {
		dirs[i] = filepath.Join(dir, "..", fmt.Sprint("clone", i))
		git(dir, "clone", "-q", hub, dirs[i])
		output(b.lodestar(dirs[i], "init"))
		output(b.lodestar(dirs[i], "agent", "join", "--name", fmt.Sprint("agent", i)))
		output(b.lodestar(dirs[i], "plan", "start", planID))
	}
	rounds := countRounds(b, 0, dirs...)
	took := b.drainAll(dirs, tasks)
	fetches, pushes := rounds()
	perWrite := func(n int) string { return fmt.Sprintf("%.1f", float64(n)/float64(2*tasks)) }
	table(fmt.Sprintf("%d clones drain %d tasks in shared mode", clones, tasks),
		"Tasks a second", "Fetches per write", "Pushes per write")
	row(fmt.Sprintf("%.1f", float64(tasks)/took.Seconds()), perWrite(fetches), perWrite(pushes))
}

// countRounds makes clones note each connection to their remote and then wait for delay. It returns a function that
// counts the connections, whatever came of them.
func countRounds(b *bench, delay time.Duration, dirs ...string) func() (fetches, pushes int) {
	notes := filepath.Join(must(os.MkdirTemp(b.work, "rounds-")), "notes")
	writeFile(notes, "")
	for _, dir := range dirs {
		for _, service := range []string{"upload", "receive"} {
			script := fmt.Sprintf("echo %s >>'%s'; sleep %g; git-%[1]s-pack", service, notes, delay.Seconds())
			git(dir, "config", "remote.origin."+service+"pack", script)
		}
	}
	return func() (int, int) {
		text := string(must(os.ReadFile(notes)))
		return strings.Count(text, "upload"), strings.Count(text, "receive")
	}
}

func (b *bench) idleSync() {
	plans, dir := b.size(1000, 100), b.newRepo("idle", 100)
	hub := addHub(dir)
	output(b.lodestar(dir, "plan", "create", "--id", "first", "--title", "Work"))
	copyFirstPlan(dir, "plan-", plans-1)
	output(b.lodestar(dir, "sync"))
	// Hosts pack their refs, and so does Lodestar's own upkeep.
	git(dir, "pack-refs", "--all")
	git(hub, "pack-refs", "--all")
	var syncs, bare samples
	for range b.size(20, 5) {
		syncs.add(timed(b.lodestar(dir, "sync")))
		bare.add(timed(command(dir, "git", "fetch", "-q", "origin", state.RefPrefix+"*:"+state.RefPrefix+"*")))
	}
	rounds := countRounds(b, 0, dir)
	output(b.lodestar(dir, "sync"))
	fetches, pushes := rounds()
	table(fmt.Sprintf("A sync with nothing to do among %s plans", thousands(plans)),
		"Sync", "`git fetch` of the same refs", "Connections", "Aim")
	row(millis(syncs.median()), millis(bare.median()), judged(fmt.Sprint(fetches+pushes), fetches+pushes == 1), "1")
}
