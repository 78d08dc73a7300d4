package main

import (
	"fmt"
	"os/exec"
)

const memoryAim = 40e6

// everyday is a command that agents call all the time, with its aim as a multiple of the floor.
type everyday struct {
	name   string
	aim    float64
	writes bool
	cmd    *exec.Cmd
}

// round returns the commands that take the next task from ready to verified. Reads and the claim run in the main
// checkout with a bare task id, where they have to look through every open plan.
func (b *bench) round(r *planRepo) []everyday {
	r.used++
	task := fmt.Sprintf("step-%d", r.used)
	as := func(dir string, args ...string) *exec.Cmd { return b.lodestar(dir, append(args, "--agent", "ada")...) }
	return []everyday{
		{"task next", 1.3, false, as(r.dir, "task", "next")},
		{"status", 2, false, as(r.dir, "status")},
		{"task show", 2, false, as(r.dir, "task", "show", task)},
		{"task claim", 1.8, true, as(r.dir, "task", "claim", task)},
		{"task tick", 3, true, as(r.worktree, "task", "tick", task, "--all")},
		{"task done --verify", 5, true, as(r.worktree, "task", "done", task, "--verify")},
	}
}

// timeRounds runs rounds in the repositories in turn, and returns the times by repository and command. It calls
// between before each timed command.
func (b *bench) timeRounds(between func(), repos ...*planRepo) []map[string]samples {
	settle()
	times := make([]map[string]samples, len(repos))
	for i, r := range repos {
		times[i] = map[string]samples{}
		for range b.size(10, 2) {
			for _, c := range b.round(r) {
				output(c.cmd)
			}
		}
	}
	for range b.size(51, 11) {
		for i, r := range repos {
			for _, c := range b.round(r) {
				between()
				times[i][c.name] = append(times[i][c.name], timed(c.cmd))
			}
		}
	}
	return times
}

func benchCommands(b *bench) {
	r, f := b.newPlanRepo("commands", b.baseTasks()), b.newFloor()
	times := b.timeRounds(func() { f.sample(1) }, r)[0]
	table(fmt.Sprintf("Commands in a plan of %s tasks", thousands(b.baseTasks())),
		"Command", "Median", "To the floor", "Aim", "Memory (aim 40 MB)")
	row("The floor", millis(f.median()), "", "", "")
	for _, c := range b.round(r) {
		median, memory := times[c.name].median(), float64(peak(c.cmd))
		row(code(c.name), millis(median), ratio(median, f.median(), c.aim), factor(c.aim),
			judged(fmt.Sprintf("%.0f MB", memory/1e6), memory < memoryAim))
	}
}
