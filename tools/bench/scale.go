package main

import (
	"fmt"
	"io"

	"lodestar/internal/state"
)

// benchScale compares the everyday commands in large repositories with the same commands in a plain one.
func benchScale(b *bench) {
	objects, commits := b.size(2_000_000, 20_000), b.size(100_000, 1000)
	merged, tasks := b.size(1000, 100), 10*b.baseTasks()
	cases := []struct {
		name string
		aim  float64
		repo *planRepo
	}{
		{thousands(objects) + " objects", 1.5, b.withObjects(objects)},
		{thousands(commits) + " state commits", 1.5, b.withHistory(commits)},
		{thousands(merged) + " merged plans", 1.5, b.withMergedPlans(merged)},
		{thousands(tasks) + " tasks", 3, b.newPlanRepo("tasks", tasks)},
	}
	repos := []*planRepo{b.newPlanRepo("plain", b.baseTasks())}
	columns, aims := []string{"Command"}, []string{"Aim"}
	for _, c := range cases {
		repos = append(repos, c.repo)
		columns = append(columns, c.name)
		aims = append(aims, factor(c.aim))
	}
	times := b.timeRounds(func() {}, repos...)
	table("Large repositories, as a ratio to a plain one", columns...)
	row(aims...)
	for _, command := range b.round(repos[0]) {
		cells := []string{code(command.name)}
		for i, c := range cases {
			cells = append(cells, ratio(times[i+1][command.name].median(), times[0][command.name].median(), c.aim))
		}
		row(cells...)
	}
	cells := []string{"Most memory"}
	for _, c := range cases {
		most := 0
		for _, command := range b.round(c.repo) {
			most = max(most, peak(command.cmd))
		}
		cells = append(cells, judged(fmt.Sprintf("%.0f MB", float64(most)/1e6), most < memoryAim))
	}
	row(cells...)
}

func (b *bench) withObjects(count int) *planRepo {
	r := b.newPlanRepo("objects", b.baseTasks())
	b.linkCached(r.dir, fmt.Sprint("objects-", count), func(w io.Writer) {
		for i := range count {
			importf(w, "blob\ndata 9\n%09d\n", i)
		}
	})
	return r
}

// withHistory puts commits below the plan's tip that each change one of 10,000 sharded records.
func (b *bench) withHistory(count int) *planRepo {
	const ref = state.PlanPrefix + planID
	r := b.newPlanRepo("history", b.baseTasks())
	cached := b.linkCached(r.dir, fmt.Sprint("history-", count), func(w io.Writer) {
		for i := range count {
			task := i % 10_000
			importCommit(w, ref, fmt.Sprintf("renew step-%d (ada)", task))
			path := fmt.Sprintf("tasks/%02x/step-%d.yaml", task%256, task)
			importFile(w, path, fmt.Sprintf("id: step-%d\nrenewed: %d\n", task, i))
		}
	})
	history := git(cached, "rev-parse", ref)
	tip := git(r.dir, "commit-tree", "-m", "restore the plan", "-p", history, ref+"^{tree}")
	git(r.dir, "update-ref", ref, tip)
	return r
}

// withMergedPlans merges one plan, copies it under other names with its pins, and merges a last one.
func (b *bench) withMergedPlans(count int) *planRepo {
	dir := b.newRepo("merged", 100)
	b.completePlan(dir, "first", 1)
	output(b.lodestar(dir, "merge", "first"))
	copyFirstPlan(dir, "past-", count-2)
	b.completePlan(dir, "last", 1)
	output(b.lodestar(dir, "merge", "last"))
	// Lodestar's own packing does this every few hundred writes.
	git(dir, "pack-refs", "--all")
	return &planRepo{dir: dir, worktree: b.startPlan(dir, planID, b.baseTasks(), 1000)}
}
