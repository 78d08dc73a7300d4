package state

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/lease"
	"lodestar/plan"
)

func TestQueueAcrossShards(t *testing.T) {
	f := newFixture(t)
	tasks := make([]plan.Task, 400)
	for i := range tasks {
		tasks[i] = readyTask(fmt.Sprint("t", i))
		tasks[i].Priority, tasks[i].Order = i*i%7, i/2
	}
	f.create(t, "wide", tasks...)
	require.NoError(t, f.ViewPlan("wide", func(p *Plan) error {
		for range p.Queue() {
			break
		}
		loaded := slices.DeleteFunc(slices.Clone(p.index.shards[:]), func(s *shard) bool { return s == nil })
		require.Len(t, loaded, 1, "the first task needs one shard")
		require.Empty(t, p.tasks, "and no record")
		require.Equal(t, slices.SortedFunc(p.Queue(), plan.WorkOrder), slices.Collect(p.Queue()))
		require.Len(t, slices.Collect(p.Queue()), len(tasks))
		return nil
	}))
}

func TestQueueWithLeasesThatRanOut(t *testing.T) {
	f := newFixture(t)
	tasks := make([]plan.Task, 300)
	var want []string
	for i := range tasks {
		tasks[i] = readyTask(fmt.Sprint("t", i))
		tasks[i].Order = i
		if ttl := [...]time.Duration{time.Minute, 0, time.Hour}[i%3]; ttl > 0 {
			tasks[i].Progress.Lease = new(lease.New("L1", "ada", f.now, ttl))
		}
		if i%3 != 2 {
			want = append(want, tasks[i].ID)
		}
	}
	f.create(t, "wide", tasks...)
	f.now = f.now.Add(2 * time.Minute)
	require.NoError(t, f.ViewPlan("wide", func(p *Plan) error {
		var got []string
		for n := range p.Queue() {
			got = append(got, n.ID)
			if len(got) == 1 {
				require.Len(t, slices.DeleteFunc(slices.Clone(p.index.shards[:]), func(s *shard) bool { return s == nil }), 1)
			}
		}
		require.Equal(t, want, got)
		return nil
	}))
}
