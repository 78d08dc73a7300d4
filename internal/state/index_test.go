package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lodestar/lease"
	"lodestar/plan"
)

func drawTask(t *rapid.T, task *plan.Task, ids []string) {
	task.Priority = rapid.IntRange(1, 2).Draw(t, "priority")
	task.Parent = rapid.SampledFrom(append(make([]string, 3*len(ids)), ids...)).Draw(t, "parent")
	task.DependsOn = rapid.SliceOfN(rapid.SampledFrom(ids), 0, 1).Draw(t, "dependencies")
}

func drawChange(t *rapid.T, p *Plan) error {
	var ids []string
	for _, n := range p.Nodes() {
		ids = append(ids, n.ID)
	}
	task, err := p.Task(rapid.SampledFrom(ids).Draw(t, "task"))
	require.NoError(t, err)
	switch rapid.SampledFrom([]string{"add", "claim", "progress", "relink", "replace", "remove"}).Draw(t, "change") {
	case "add":
		added := readyTask(fmt.Sprint("t", p.Counts().lastOrder+1))
		drawTask(t, &added, ids)
		return p.Add(&added)
	case "claim":
		task.Progress.Lease = new(lease.New("L1", "ada", p.Now(), 3*time.Minute))
	case "progress":
		task.Progress.Release()
		task.Progress.Status = rapid.SampledFrom(statusCodes[1:]).Draw(t, "status")
	case "relink":
		drawTask(t, task, ids)
	case "replace":
		drawTask(t, task, ids)
		return p.Replace([]plan.Task{*task}, nil)
	case "remove":
		if len(ids) > 1 {
			return p.Replace(nil, []string{task.ID})
		}
	}
	_, err = p.Save(task)
	return err
}

func requireIndexIsTrue(t *rapid.T, p *Plan) {
	require.False(t, p.index.stale, "the stored index was not used")
	stored, queue := p.index.encode(), slices.Collect(p.Queue())
	rows := encodeShard(p.Nodes())

	var counts Counts
	for _, n := range p.Nodes() {
		*counts.Of(p.Status(n))++
	}
	for _, status := range plan.Statuses() {
		require.Equal(t, *counts.Of(status), *new(p.Counts()).Of(status), status)
	}
	want := slices.DeleteFunc(p.Nodes(), func(n *plan.Node) bool { return p.Status(n) != plan.Ready })
	slices.SortFunc(want, plan.WorkOrder)
	require.True(t, slices.Equal(want, queue), "the queue is not the ready tasks in the order of work")

	tasks := p.index.tasks
	require.NoError(t, p.reindex())
	p.index.summarise()
	p.index.tasks = tasks
	require.Equal(t, string(encodeShard(p.Nodes())), string(rows))
	require.Equal(t, string(p.index.encode()), string(stored))
}

func TestStoredIndexEqualsARebuiltOne(t *testing.T) {
	f, plans := newFixture(t), 0
	rapid.Check(t, func(t *rapid.T) {
		plans++
		id := fmt.Sprint("p", plans)
		f.create(t, id, readyTask("a"), readyTask("b"), readyTask("c", "a"))
		for range rapid.IntRange(1, 4).Draw(t, "commits") {
			err := f.UpdatePlan(context.Background(), id, func(p *Plan) (err error) {
				for n := rapid.IntRange(1, 5).Draw(t, "changes"); n > 0 && err == nil; n-- {
					err = drawChange(t, p)
				}
				return err
			})
			if _, refused := errors.AsType[*plan.CycleError](err); !refused {
				require.NoError(t, err)
			}
			f.now = f.now.Add(2 * time.Minute)
			require.NoError(t, f.ViewPlan(id, func(p *Plan) error { requireIndexIsTrue(t, p); return nil }))
		}
	})
}

func TestRelinkingAClaimedTaskBesideACycle(t *testing.T) {
	f, claimed := newFixture(t), readyTask("claimed")
	claimed.Progress.Lease = new(lease.New("L1", "ada", f.now, time.Minute))
	f.create(t, "p", readyTask("loop", "loop"), readyTask("other"), claimed)
	require.NoError(t, f.change("claimed", func(task *plan.Task) { task.DependsOn = []string{"other"} }))
	require.NoError(t, f.ViewPlan("p", func(p *Plan) error {
		require.Equal(t, "Task claimed", p.Leases()[0].Title)
		return nil
	}))
}
