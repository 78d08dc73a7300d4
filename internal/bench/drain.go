package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// benchDrain has many processes empty one plan at once.
func benchDrain(b *bench) {
	const agents, aim = 32, 3
	tasks, f := b.size(200, 64), b.newFloor()
	var times samples
	for range b.size(3, 1) {
		dir := b.newRepo("drain", 100)
		worktree := b.startPlanFile(dir, planID, writeBarePlan(dir, tasks))
		for i := range agents {
			output(b.lodestar(dir, "agent", "join", "--name", fmt.Sprint("agent", i)))
		}
		settle()
		f.sample(25)
		var group sync.WaitGroup
		var finished atomic.Int64
		errs, start := make([]error, agents), time.Now()
		for i := range agents {
			group.Go(func() { errs[i] = b.drain(worktree, fmt.Sprint("agent", i), &finished) })
		}
		group.Wait()
		times.add(time.Since(start))
		check(errors.Join(errs...))
		if finished.Load() != int64(tasks) {
			check(fmt.Errorf("%d of %d tasks were finished", finished.Load(), tasks))
		}
		f.sample(25)
	}
	perWrite := times.median() / time.Duration(2*tasks)
	table(fmt.Sprintf("%d processes drain %d tasks", agents, tasks), "Tasks a second", "Per write", "The floor", "To the floor", "Aim")
	row(fmt.Sprintf("%.0f", float64(tasks)/times.median().Seconds()), millis(perWrite), millis(f.median()), ratio(perWrite, f.median(), aim), factor(aim))
}

// writeBarePlan writes a plan whose steps are all ready and have no checklist.
func writeBarePlan(dir string, steps int) string {
	var text strings.Builder
	text.WriteString("## Work\n")
	for i := 1; i <= steps; i++ {
		fmt.Fprintf(&text, "\n### Step %d: Build part %d of the work\n", i, i)
	}
	path := filepath.Join(dir, "..", planID+".md")
	writeFile(path, text.String())
	return path
}

// drain claims and finishes tasks until none is left. Any other refusal is an error.
func (b *bench) drain(worktree, agent string, finished *atomic.Int64) error {
	for {
		out, err := tryOutput(b.lodestar(worktree, "task", "claim", "--next", "--agent", agent))
		var reply struct {
			Data struct {
				TaskID string `json:"task_id"`
			}
			Error struct{ Code string }
		}
		if err = errors.Join(err, json.Unmarshal([]byte(out), &reply)); reply.Error.Code == "nothing_ready" {
			return nil
		}
		if err == nil {
			_, err = tryOutput(b.lodestar(worktree, "task", "done", reply.Data.TaskID, "--verify", "--agent", agent))
		}
		if err != nil {
			return err
		}
		finished.Add(1)
	}
}
