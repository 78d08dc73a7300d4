package plan_test

import (
	"maps"
	"slices"

	"lodestar/plan"
)

// model states the rules of waiting by plain recursion over the tasks, with nothing remembered.
type model struct {
	tasks  map[string]plan.Task
	onDone bool
}

func (m model) ids() []string { return slices.Sorted(maps.Keys(m.tasks)) }

func (m model) rebuilt() (*plan.Graph, []*plan.CycleError) {
	g := &plan.Graph{Nodes: plan.NodeMap{}, UnblockOnDone: m.onDone}
	for _, t := range m.tasks {
		g.Nodes.Set(t.Node())
	}
	return g, g.Rebuild()
}

func (m model) children(id string) []string {
	return slices.DeleteFunc(m.ids(), func(other string) bool { return m.tasks[other].Parent != id })
}

// lineage returns a task and its ancestors.
func (m model) lineage(id string) (ids []string) {
	for ; id != "" && !slices.Contains(ids, id); id = m.tasks[id].Parent {
		ids = append(ids, id)
	}
	return ids
}

// dependencies returns a task's own and those that it inherits.
func (m model) dependencies(id string) (ids []string) {
	for _, at := range m.lineage(id) {
		ids = append(ids, m.tasks[at].DependsOn...)
	}
	return ids
}

func (m model) met(id string) bool {
	status, progress := m.status(id), m.tasks[id].Progress
	if status == plan.Verified && progress.Target == nil {
		return true
	}
	finished := status == plan.Verified || m.onDone && status == plan.Done
	return status == plan.Cancelled || finished && progress.Branch == ""
}

func (m model) blockedBy(id string) []string {
	ids := slices.DeleteFunc(append(m.dependencies(id), m.children(id)...), m.met)
	for _, ancestor := range m.lineage(id)[1:] {
		if stored := m.tasks[ancestor].Progress.Status; stored == plan.Todo || stored == plan.Blocked {
			ids = append(ids, ancestor)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (m model) status(id string) plan.Status {
	t, children := m.tasks[id], m.children(id)
	if t.Progress.Status != plan.Ready {
		return t.Progress.Status
	}
	if len(children) > 0 && len(t.Checklist) == 0 && t.Progress.Branch == "" && len(slices.DeleteFunc(slices.Clone(children), m.met)) == 0 {
		for _, status := range []plan.Status{plan.Done, plan.Verified, plan.Cancelled} {
			if slices.ContainsFunc(children, func(child string) bool { return m.status(child) == status }) {
				return status
			}
		}
	}
	if len(m.blockedBy(id)) > 0 {
		return plan.Blocked
	}
	return plan.Ready
}

// chain counts the longest run of tasks that wait, one after another, for this task or an ancestor to end.
func (m model) chain(id string) (longest int) {
	for _, at := range m.lineage(id) {
		for other, t := range m.tasks {
			if slices.Contains(t.DependsOn, at) {
				longest = max(longest, m.span(other))
			}
		}
	}
	return longest
}

func (m model) span(id string) int {
	if m.tasks[id].Progress.Status == plan.Cancelled {
		return 0
	}
	longest := m.chain(id) + 1
	for _, child := range m.children(id) {
		longest = max(longest, m.span(child))
	}
	return longest
}

// deadlocked works through the tasks in every way that the rules allow, and reports whether some are left.
func (m model) deadlocked() bool {
	started, ended := map[string]bool{"": true}, map[string]bool{}
	allEnded := func(ids []string) bool { return !slices.ContainsFunc(ids, func(id string) bool { return !ended[id] }) }
	for range 2 * len(m.tasks) {
		for id, t := range m.tasks {
			started[id] = started[t.Parent] && allEnded(t.DependsOn)
			ended[id] = started[id] && allEnded(m.children(id))
		}
	}
	return !allEnded(m.ids())
}

// linked reports whether a waits for b directly: as a dependent, a child or a parent.
func (m model) linked(a, b string) bool {
	return slices.Contains(m.tasks[a].DependsOn, b) || m.tasks[a].Parent == b || m.tasks[b].Parent == a
}
