package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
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
		times.add(b.drainAll(slices.Repeat([]string{worktree}, agents), tasks))
		f.sample(25)
	}
	perWrite := times.median() / time.Duration(2*tasks)
	table(fmt.Sprintf("%d processes drain %d tasks", agents, tasks),
		"Tasks a second", "Per write", "The floor", "To the floor", "Aim")
	perSecond := fmt.Sprintf("%.0f", float64(tasks)/times.median().Seconds())
	row(perSecond, millis(perWrite), millis(f.median()), ratio(perWrite, f.median(), aim), factor(aim))
}

// drainAll has one agent in each of the directories finish tasks at once, and returns how long all of them took.
func (b *bench) drainAll(dirs []string, tasks int) time.Duration {
	var group sync.WaitGroup
	var finished atomic.Int64
	errs, start := make([]error, len(dirs)), time.Now()
	for i, dir := range dirs {
		group.Go(func() { errs[i] = b.drain(dir, fmt.Sprint("agent", i), &finished) })
	}
	group.Wait()
	took := time.Since(start)
	check(errors.Join(errs...))
	if finished.Load() != int64(tasks) {
		check(fmt.Errorf("%d of %d tasks were finished", finished.Load(), tasks))
	}
	return took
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
		err = errors.Join(err, json.Unmarshal([]byte(out), &reply))
		if reply.Error.Code == "nothing_ready" {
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
