package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"lodestar/plan"
)

// remoteDelay is added to each fetch and push. It is about what a hosted remote takes.
const remoteDelay = 500 * time.Millisecond

// teamShape is a number of clones, each with one supervisor of so many jobs, and the size of their plan.
type teamShape struct{ clones, jobs, tasks int }

// teamAims bound a shape's figures, of which fetches and pushes are per task. Zero is no aim.
type teamAims struct{ perSecond, pushes, fetches float64 }

// benchTeam has supervisors in several clones share one plan through a slow remote.
func benchTeam(b *bench) {
	table("Supervisors share a plan, with half a second added to each fetch and push",
		"Clones × jobs", "Tasks", "Tasks a second", "Pushes a task", "Fetches a task", "Tasks by clone", "Aim")
	b.teamRow(teamShape{1, 1, 8}, teamAims{pushes: 2.25, fetches: 1})
	b.teamRow(teamShape{1, 4, 16}, teamAims{})
	b.teamRow(teamShape{4, 4, 48}, teamAims{perSecond: 1.2, pushes: 2})
	if !b.quick {
		b.teamRow(teamShape{12, 4, 96}, teamAims{})
	}
}

func (b *bench) teamRow(shape teamShape, aims teamAims) {
	dir, _, hub := b.sharedPlan(shape.tasks)
	dirs := make([]string, shape.clones)
	for i := range dirs {
		dirs[i] = filepath.Join(dir, "..", fmt.Sprint("clone", i))
		git(dir, "clone", "-q", hub, dirs[i])
		output(b.lodestar(dirs[i], "init"))
		output(b.lodestar(dirs[i], "plan", "start", planID))
	}
	rounds := countRounds(b, remoteDelay, dirs...)
	settle()
	start := time.Now()
	landed := b.superviseAll(dirs, shape.jobs)
	took := time.Since(start)
	fetches, pushes := rounds()
	requireAllLanded(hub, shape.tasks, landed)

	tasks := float64(shape.tasks)
	perSecond := tasks / took.Seconds()
	row(fmt.Sprintf("%d × %d", shape.clones, shape.jobs), fmt.Sprint(shape.tasks),
		judged(fmt.Sprintf("%.2f", perSecond), perSecond >= aims.perSecond),
		atMost(float64(pushes)/tasks, aims.pushes), atMost(float64(fetches)/tasks, aims.fetches),
		strings.Trim(fmt.Sprint(landed), "[]"), aims.String())
}

// superviseAll runs a supervisor in each clone until the plan is complete, and returns how many landings each reported.
func (b *bench) superviseAll(dirs []string, jobs int) []int {
	const worker = `echo done >"${LODESTAR_TASK#*/}"`
	var group sync.WaitGroup
	landed, errs := make([]int, len(dirs)), make([]error, len(dirs))
	for i, dir := range dirs {
		group.Go(func() {
			var events string
			run := command(dir, b.program, "run", planID, "--json", "--jobs", fmt.Sprint(jobs), "--", "sh", "-c", worker)
			events, errs[i] = tryOutput(run)
			writeFile(dir+".events", events)
			landed[i] = strings.Count(events, `"event":"landed"`)
		})
	}
	group.Wait()
	check(errors.Join(errs...))
	return landed
}

// requireAllLanded fails unless the remote's branch of the plan has one commit and one file for each task, and each
// landing was reported once.
func requireAllLanded(hub string, tasks int, landed []int) {
	branch := plan.BranchPrefix + planID
	changes := strings.Split(git(hub, "diff", "--name-status", "main", branch), "\n")
	commits := strings.Fields(git(hub, "rev-list", "main.."+branch))
	reported := 0
	for _, n := range landed {
		reported += n
	}
	if len(changes) != tasks || len(commits) != tasks || reported != tasks {
		const format = "%d tasks changed %d files in %d commits, and %d landings were reported"
		check(fmt.Errorf(format, tasks, len(changes), len(commits), reported))
	}
	for _, change := range changes {
		if !strings.HasPrefix(change, "A\tstep-") {
			check(fmt.Errorf("no task made the change %q", change))
		}
	}
}

func atMost(figure, aim float64) string {
	return judged(fmt.Sprintf("%.2f", figure), aim == 0 || figure <= aim)
}

func (a teamAims) String() string {
	var aims []string
	if a.perSecond > 0 {
		aims = append(aims, fmt.Sprintf("%g a second", a.perSecond))
	}
	if a.pushes > 0 {
		aims = append(aims, fmt.Sprintf("%g pushes", a.pushes))
	}
	if a.fetches > 0 {
		aims = append(aims, fmt.Sprintf("%g fetch", a.fetches))
	}
	return strings.Join(aims, ", ")
}
