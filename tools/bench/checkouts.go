package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// benchCheckouts has the supervisor merge a plan of instant tasks in a large repository, so that checkouts and their
// set-up are all that takes time.
func benchCheckouts(b *bench) {
	const aim, mostCold = 0.6, 6
	tasks, files := b.size(24, 8), b.size(20_000, 2000)
	table(fmt.Sprintf("2 workers finish %d instant tasks among %s files", tasks, thousands(files)),
		code("worktree.reuse"), "Time for a task", code("git worktree add")+" and "+code("remove"), "To git", "Aim",
		"Cold runs of set-up", "Aim")
	for _, reuse := range []bool{true, false} {
		dir := b.newRepo("checkouts", files)
		floor := addAndRemove(dir)
		took, cold := b.runWithSetUp(dir, tasks, reuse)
		awaitEmptyTrash(dir)
		floor = append(floor, addAndRemove(dir)...)
		perTask := took / time.Duration(tasks)
		if !reuse {
			toGit := fmt.Sprintf("%.2f×", float64(perTask)/float64(floor.median()))
			row("off", millis(perTask), millis(floor.median()), toGit, "none", strconv.Itoa(cold), "none")
			continue
		}
		row("on", millis(perTask), millis(floor.median()), ratio(perTask, floor.median(), aim), factor(aim),
			judged(strconv.Itoa(cold), cold <= mostCold), strconv.Itoa(mostCold))
	}
}

// awaitEmptyTrash returns once the deletion in the background has ended, which would otherwise slow plain git down.
func awaitEmptyTrash(dir string) {
	for range 1200 {
		if left, _ := os.ReadDir(filepath.Join(dir, ".git", "lodestar", "trash")); len(left) == 0 {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	check(errors.New("deleting in the background has not ended in two minutes"))
}

// addAndRemove times what plain git takes to make a worktree and remove it.
func addAndRemove(dir string) (times samples) {
	path := filepath.Join(dir, "..", "plain")
	for range 3 {
		settle()
		add := command(dir, "git", "worktree", "add", "-q", "--detach", path)
		times.add(timed(add, command(dir, "git", "worktree", "remove", path)))
	}
	return times
}

// runWithSetUp takes a plan to its merge. It returns the time, and how often set-up found nothing installed.
func (b *bench) runWithSetUp(dir string, tasks int, reuse bool) (took time.Duration, cold int) {
	const setUp = `test -d node_modules || { mkdir node_modules; touch node_modules/a; echo >>"$LODESTAR_MAIN/../cold"; }`
	writeFile(filepath.Join(dir, ".git", "info", "exclude"), "node_modules/\n")
	checks := filepath.Join(dir, "..", "checks.yaml")
	writeFile(checks, "checks:\n  - {name: installed, run: test -f node_modules/a, at: [done, verify, merge]}\n")
	output(b.lodestar(dir, "config", "import", checks))
	output(b.lodestar(dir, "config", "set", "worktree.setup", setUp))
	output(b.lodestar(dir, "config", "set", "worktree.reuse", strconv.FormatBool(reuse)))
	b.startPlanFile(dir, planID, writeBarePlan(dir, tasks))
	settle()
	const work = `echo done >"${LODESTAR_TASK#*/}"`
	took = timed(command(dir, b.program, "run", planID, "--jobs", "2", "--merge", "--", "sh", "-c", work))
	if merged := len(strings.Fields(git(dir, "ls-files", "step-*"))); merged != tasks {
		check(fmt.Errorf("%d of %d tasks were merged", merged, tasks))
	}
	return took, len(must(os.ReadFile(filepath.Join(dir, "..", "cold"))))
}
