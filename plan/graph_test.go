package plan_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lodestar/plan"
)

func drawProgress(t *rapid.T, task *plan.Task) {
	statuses := []plan.Status{plan.Ready, plan.Ready, plan.Ready, plan.Verified, plan.Done, plan.Cancelled, plan.Todo, plan.Blocked}
	task.Progress.Status = rapid.SampledFrom(statuses).Draw(t, "status")
	task.Progress.Branch = rapid.SampledFrom([]string{"", "", "own"}).Draw(t, "branch")
	task.Progress.Target = rapid.SampledFrom([]*plan.Target{nil, {Branch: "main"}}).Draw(t, "target")
	task.Checklist = make(plan.Checklist, rapid.IntRange(0, 1).Draw(t, "items"))
}

func drawLinks(t *rapid.T, task *plan.Task, ids []string) {
	task.Parent = rapid.SampledFrom(append(make([]string, len(ids)), ids...)).Draw(t, "parent")
	task.DependsOn = rapid.SliceOfNDistinct(rapid.SampledFrom(ids), 0, min(2, len(ids)), rapid.ID).Draw(t, "dependencies")
}

func (m model) requireRealCycle(t *rapid.T, path []string) {
	require.GreaterOrEqual(t, len(path), 2)
	require.Equal(t, path[0], path[len(path)-1])
	for i := range len(path) - 1 {
		require.True(t, m.linked(path[i], path[i+1]), "%v has a step that is no link", path)
	}
}

// requireReported holds the tasks that a change reported as ready against those that became so.
func (m model) requireReported(t *rapid.T, changed string, before *plan.Graph, reported []*plan.Node) {
	var want, got []string
	for _, id := range m.ids() {
		if id != changed && before.Nodes.Get(id).Status() != plan.Ready && m.status(id) == plan.Ready {
			want = append(want, id)
		}
	}
	for _, n := range reported {
		if n.ID != changed {
			got = append(got, n.ID)
		}
	}
	require.ElementsMatch(t, want, got)
}

func TestChangesAgreeWithRebuildAndTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := model{map[string]plan.Task{"t0": {ID: "t0", Progress: plan.Progress{Status: plan.Ready}}}, rapid.Bool().Draw(t, "on done")}
		g, _ := m.rebuilt()
		put := func(t *rapid.T, task plan.Task) {
			drawProgress(t, &task)
			drawLinks(t, &task, m.ids())
			before, _ := m.rebuilt()
			old, existed := m.tasks[task.ID]
			m.tasks[task.ID] = task
			ready, err := g.Put(&task)
			if !m.deadlocked() {
				require.NoError(t, err)
				m.requireReported(t, task.ID, before, ready)
				return
			}
			cycle, ok := errors.AsType[*plan.CycleError](err)
			require.True(t, ok, "a cycle was let in")
			m.requireRealCycle(t, cycle.Path)
			g, m.tasks[task.ID] = before, old
			if !existed {
				delete(m.tasks, task.ID)
			}
		}
		existing := func(t *rapid.T) plan.Task { return m.tasks[rapid.SampledFrom(m.ids()).Draw(t, "task")] }
		t.Repeat(map[string]func(*rapid.T){
			"add":    func(t *rapid.T) { put(t, plan.Task{ID: fmt.Sprint("t", len(m.tasks)%8), Order: len(m.tasks)}) },
			"relink": func(t *rapid.T) { put(t, existing(t)) },
			"progress": func(t *rapid.T) {
				before, _ := m.rebuilt()
				task := existing(t)
				drawProgress(t, &task)
				m.tasks[task.ID] = task
				ready, err := g.Put(&task)
				require.NoError(t, err)
				m.requireReported(t, task.ID, before, ready)
			},
			"": func(t *rapid.T) {
				rebuilt, cycles := m.rebuilt()
				require.Empty(t, cycles)
				for _, id := range m.ids() {
					n := g.Nodes.Get(id)
					require.Equal(t, fmt.Sprintf("%+v", rebuilt.Nodes.Get(id)), fmt.Sprintf("%+v", n))
					require.Equal(t, m.status(id), n.Status(), id)
					require.Equal(t, m.chain(id), n.Chain, id)
					require.ElementsMatch(t, m.blockedBy(id), g.BlockedBy(n), id)
				}
			},
		})
	})
}

func TestRebuildFindsEveryDeadlock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := model{tasks: map[string]plan.Task{}}
		ids := []string{"a", "b", "c", "d", "e", "f"}[:rapid.IntRange(1, 6).Draw(t, "tasks")]
		for _, id := range ids {
			task := plan.Task{ID: id, Progress: plan.Progress{Status: plan.Ready}}
			if rapid.Bool().Draw(t, "linked") {
				drawLinks(t, &task, ids)
			}
			m.tasks[id] = task
		}
		g, cycles := m.rebuilt()
		require.Equal(t, m.deadlocked(), len(cycles) > 0)
		for _, cycle := range cycles {
			m.requireRealCycle(t, cycle.Path)
			for _, id := range cycle.Path {
				require.True(t, g.Nodes.Get(id).Broken)
				require.Equal(t, plan.Blocked, g.Nodes.Get(id).Status())
			}
		}
	})
}

func TestPutRefusesAnUnknownTask(t *testing.T) {
	g := plan.Graph{Nodes: plan.NodeMap{}}
	_, err := g.Put(&plan.Task{ID: "a", DependsOn: []string{"b"}})
	assert.Equal(t, &plan.UnknownTaskError{ID: "b"}, err)
	assert.Empty(t, g.Nodes.All())
}

func TestWorkOrder(t *testing.T) {
	want := []*plan.Node{
		{ID: "urgent", Priority: 1, Order: 9},
		{ID: "long", Priority: 100, Order: 8, Derived: plan.Derived{Chain: 2}},
		{ID: "early", Priority: 100, Order: 1},
		{ID: "a", Priority: 100, Order: 2},
		{ID: "b", Priority: 100, Order: 2},
	}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, plan.WorkOrder)
	assert.Equal(t, want, got)
}

func TestCheckPlacesEachError(t *testing.T) {
	var got []string
	for _, d := range plan.Check([]plan.Task{
		{ID: "a", Line: 1, DependsLine: 2, DependsOn: []string{"b"}},
		{ID: "b", Line: 3, DependsLine: 4, DependsOn: []string{"a", "gone"}},
		{ID: "A", Line: 5},
		{ID: "c d", Line: 6},
		{ID: "e", Line: 7, Parent: "gone"},
	}) {
		got = append(got, fmt.Sprint(d.Line, " ", d.Code))
	}
	assert.Equal(t, []string{"2 cycle", "4 unknown_dependency", "5 duplicate_id", "6 invalid_id", "7 unknown_parent"}, got)
	assert.Equal(t, plan.CodeNoTasks, plan.Check(nil)[0].Code)
}
