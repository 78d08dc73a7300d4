package state

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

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
