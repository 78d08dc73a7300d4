package main

import (
	"fmt"
	"time"
)

// benchRun has the supervisor take a plan of equal, independent tasks to its end.
func benchRun(b *bench) {
	const jobs, aim = 8, 1.5
	tasks := b.size(40, 16)
	var times samples
	for range b.size(3, 1) {
		dir := b.newRepo("run", 100)
		b.startPlanFile(dir, planID, writeBarePlan(dir, tasks))
		settle()
		times.add(timed(command(dir, b.program, "run", planID, "--jobs", fmt.Sprint(jobs), "--", "sh", "-c", `sleep 1; echo done >"${LODESTAR_TASK#*/}"`)))
	}
	ideal := time.Duration(tasks/jobs) * time.Second
	table(fmt.Sprintf("%d workers finish %d tasks of one second", jobs, tasks),
		"Time", "The ideal schedule", "To the ideal", "Aim")
	row(millis(times.median()), millis(ideal), ratio(times.median(), ideal, aim), factor(aim))
}
