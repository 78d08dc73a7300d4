package plan

import (
	"fmt"
	"slices"
	"strings"
)

// CycleError reports tasks that wait for each other. Path starts and ends with the same task.
type CycleError struct{ Path []string }

func (e *CycleError) Error() string { return "dependency cycle: " + strings.Join(e.Path, " -> ") }

// UnknownTaskError reports a link to a task that the plan does not have.
type UnknownTaskError struct{ ID string }

func (e *UnknownTaskError) Error() string { return fmt.Sprintf("no task %q in this plan", e.ID) }

// Put adds a task or applies any change of one, and returns the other tasks that this made ready. It refuses a new
// link with an *UnknownTaskError or a *CycleError; after the latter the graph must be discarded. It leaves Broken as it
// is, so a graph with broken nodes needs a Rebuild after its links change.
func (g *Graph) Put(t *Task) ([]*Node, error) {
	old := g.Nodes.Get(t.ID)
	if old != nil && old.Parent == t.Parent && slices.Equal(old.DependsOn, t.DependsOn) {
		return g.progressed(t), nil
	}
	n := t.Node()
	for _, id := range links(n) {
		if id != n.ID && g.Nodes.Get(id) == nil && (old == nil || !slices.Contains(links(old), id)) {
			return nil, &UnknownTaskError{ID: id}
		}
	}
	touched := append(links(n), n.ID)
	if old != nil {
		g.relink(old, removeSorted)
		n.Derived = old.Derived
		touched = append(touched, links(old)...)
	}
	g.Nodes.Set(n)
	g.relink(n, insertSorted)
	// Nothing waits for a new task that has no parent, so only a link to itself could close a cycle.
	if old != nil || n.Parent != "" || slices.Contains(n.DependsOn, n.ID) {
		if cycle := g.cycleThrough(n, nil); cycle != nil {
			return nil, cycle
		}
	}
	g.derive(n)
	g.lengthen(touched)
	return g.propagate(append(touched, g.followers(n, true, true)...)), nil
}

func links(n *Node) []string {
	if n.Parent == "" {
		return slices.Clone(n.DependsOn)
	}
	return append(slices.Clone(n.DependsOn), n.Parent)
}

// relink edits the reverse links that point back at n.
func (g *Graph) relink(n *Node, edit func(ids []string, id string) []string) {
	for _, id := range n.DependsOn {
		if dep := g.Nodes.Get(id); dep != nil {
			dep.Dependents = edit(dep.Dependents, n.ID)
		}
	}
	if parent := g.parent(n); parent != nil {
		parent.Children = edit(parent.Children, n.ID)
	}
}

func insertSorted(ids []string, id string) []string {
	if at, found := slices.BinarySearch(ids, id); !found {
		return slices.Insert(ids, at, id)
	}
	return ids
}

func removeSorted(ids []string, id string) []string {
	if at, found := slices.BinarySearch(ids, id); found {
		return slices.Delete(ids, at, at+1)
	}
	return ids
}

// lengthen works out the chains of the queued tasks and of those that they wait for.
func (g *Graph) lengthen(queue []string) {
	// A change at the end of a deep plan can reach a task by many paths; past this, one ordered pass is cheaper.
	const budget = 4096
	for steps := 0; len(queue) > 0; queue, steps = queue[1:], steps+1 {
		if steps == budget {
			g.Rebuild()
			return
		}
		n := g.Nodes.Get(queue[0])
		if n == nil {
			continue
		}
		chain, span := n.Chain, n.Span
		g.deriveChain(n)
		g.deriveSpan(n)
		if n.Span != span {
			queue = append(queue, links(n)...)
		}
		if n.Chain != chain {
			queue = append(queue, n.Children...)
		}
	}
}

func (g *Graph) deriveChain(n *Node) {
	n.Chain = 0
	if n.Broken {
		return
	}
	n.Chain = g.longestSpan(n.Dependents)
	if parent := g.parent(n); parent != nil {
		n.Chain = max(n.Chain, parent.Chain)
	}
}

func (g *Graph) deriveSpan(n *Node) {
	n.Span = 0
	if n.Broken || n.Stored == Cancelled {
		return
	}
	n.Span = max(n.Chain+1, g.longestSpan(n.Children))
}

func (g *Graph) longestSpan(ids []string) int {
	longest := 0
	for _, id := range ids {
		if n := g.Nodes.Get(id); n != nil {
			longest = max(longest, n.Span)
		}
	}
	return longest
}
