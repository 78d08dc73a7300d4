package main

import (
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// landingPlan is a plan of equal, independent tasks with one slow check, which runs at done, verify and merge.
type landingPlan struct {
	tasks, jobs int
	work, check time.Duration
	// clash gives the last two tasks work that passes the check alone, and fails it together.
	clash bool
}

// landingOutcome is what it took to merge a landingPlan.
type landingOutcome struct {
	took time.Duration
	// checks counts the runs of the check, and sentBack the attempts beyond each task's first.
	checks, sentBack int
}

// benchLanding has the supervisor take a plan with a slow check to its merge.
func benchLanding(b *bench) {
	const aim = 1.75
	p := landingPlan{tasks: b.size(16, 8), jobs: 8, work: time.Second, check: 2 * time.Second}
	ideal := time.Duration(p.tasks/p.jobs)*(p.work+p.check) + p.check
	plain := b.mergeLandingPlan(p)
	p.clash = true
	clashing := b.mergeLandingPlan(p)

	// Halving finds the task. Those above it are judged again, and so is it, at done and at verify, once it is mended.
	halvings := bits.Len(uint(p.jobs - 1))
	mostChecks := plain.checks + halvings + 3
	table(fmt.Sprintf("%d workers merge %d tasks of one second, with a check of two", p.jobs, p.tasks),
		"Tasks", "Time", "To the ideal of "+millis(ideal), "Runs of the check", "Sent back", "Aim")
	row("Independent", millis(plain.took), ratio(plain.took, ideal, aim), fmt.Sprint(plain.checks),
		judged(fmt.Sprint(plain.sentBack), plain.sentBack == 0), factor(aim))
	row("Two fail only together", millis(clashing.took), fmt.Sprintf("%.2f×", clashing.took.Seconds()/ideal.Seconds()),
		judged(fmt.Sprint(clashing.checks), clashing.checks <= mostChecks),
		judged(fmt.Sprint(clashing.sentBack), clashing.sentBack == 1), fmt.Sprintf("%d runs, 1 sent back", mostChecks))
}

func (b *bench) mergeLandingPlan(p landingPlan) landingOutcome {
	dir := b.newRepo("landing", 100)
	checkLog, workLog := filepath.Join(dir, "..", "checks.log"), filepath.Join(dir, "..", "work.log")
	settings := filepath.Join(dir, "..", "checks.yaml")
	const slowCheck = `echo >>"$CHECK_LOG"; sleep %g; test "$(cat step-* | grep -c clash)" -lt 2`
	writeFile(settings, "checks:\n  - name: slow\n    run: "+fmt.Sprintf(slowCheck, p.check.Seconds())+"\n")
	output(b.lodestar(dir, "config", "import", settings))
	b.startPlanFile(dir, planID, writeBarePlan(dir, p.tasks))

	run := command(dir, b.program, "run", planID, "--merge", "--jobs", fmt.Sprint(p.jobs), "--", "sh", "-c", p.worker())
	run.Env = append(run.Environ(), "CHECK_LOG="+checkLog, "WORK_LOG="+workLog)
	settle()
	took := timed(run)

	added := strings.Fields(git(dir, "diff", "--name-only", "main^", "main"))
	clashes, _ := tryOutput(command(dir, "git", "grep", "-l", "clash", "main")) // it fails if there are none
	if len(added) != p.tasks || len(strings.Fields(clashes)) > 1 {
		check(fmt.Errorf("%d tasks put %d files on main, and these clash: %q", p.tasks, len(added), clashes))
	}
	return landingOutcome{took: took, checks: countLines(checkLog), sentBack: countLines(workLog) - p.tasks}
}

// worker returns a script that writes a file named after its task. A task that comes back gives up its clash.
func (p landingPlan) worker() string {
	const script = `task=${LODESTAR_TASK#*/}; echo >>"$WORK_LOG"; sleep %g; text=done
case $task in %s) test -e "$task" || text=clash; esac
echo $text >"$task"`
	clashing := "none"
	if p.clash {
		clashing = fmt.Sprintf("step-%d|step-%d", p.tasks-1, p.tasks)
	}
	return fmt.Sprintf(script, p.work.Seconds(), clashing)
}

func countLines(path string) int { return strings.Count(string(must(os.ReadFile(path))), "\n") }
