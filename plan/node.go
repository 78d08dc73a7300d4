package plan

import (
	"cmp"
	"maps"
	"slices"
)

// Node is what scheduling needs to know of a task. It is small, so that a store can index it.
type Node struct {
	ID, Title string
	// Stored is the status in the task's record; Status derives the one to report.
	Stored          Status
	Priority, Order int
	Parent          string
	DependsOn       []string
	Labels, Locks   []string
	// OwnWork is set if the task has checklist items or stays open, and Unlanded if it has a branch that has not landed.
	OwnWork, Unlanded bool

	Derived
}

// Derived is what a Graph works out for a node.
type Derived struct {
	// Children and Dependents are the reverse of Parent and DependsOn, sorted by id.
	Children, Dependents []string
	// Closure is the status that a parent without work of its own takes from its children, if any.
	Closure Status
	// Gated is set if a dependency of the task or of an ancestor is unmet, or an ancestor is held.
	Gated bool
	// Waits is set if the task is gated or a child is unfinished.
	Waits bool
	// Broken is set if the task is in a cycle or links to a task that does not exist.
	Broken bool
	// Chain is the longest chain of tasks that waits for this one to end, and Span the longest that starts with it
	// or with one of its descendants.
	Chain, Span int
}

// Node returns the task's node, with nothing derived yet.
func (t *Task) Node() *Node {
	// Only a task with a target of its own still waits to land once it is verified.
	accepted := t.Progress.Status == Verified && t.Progress.Target == nil
	return &Node{
		ID: t.ID, Title: t.Title, Stored: t.Progress.Status, Priority: t.Priority, Order: t.Order,
		Parent: t.Parent, DependsOn: slices.Clone(t.DependsOn), Labels: t.Labels, Locks: t.Locks,
		OwnWork: len(t.Checklist) > 0 || t.StaysOpen, Unlanded: t.Progress.Unlanded() && !accepted,
	}
}

// Status returns the status to report while the task has no live lease.
func (n *Node) Status() Status {
	switch {
	case n.Closure != "":
		return n.Closure
	case n.Stored == Ready && (n.Waits || n.Broken):
		return Blocked
	}
	return n.Stored
}

// Rank is a task's place in the order of work.
type Rank struct{ Priority, Chain, Order int }

// Rank returns the node's place in the order of work.
func (n *Node) Rank() Rank { return Rank{n.Priority, n.Chain, n.Order} }

// Compare orders work: lower priority first, then the longer chain waiting, then file order.
func (r Rank) Compare(other Rank) int {
	return cmp.Or(
		cmp.Compare(r.Priority, other.Priority),
		cmp.Compare(other.Chain, r.Chain),
		cmp.Compare(r.Order, other.Order),
	)
}

// WorkOrder compares nodes by rank, and then by id.
func WorkOrder(a, b *Node) int {
	if order := a.Rank().Compare(b.Rank()); order != 0 {
		return order
	}
	return cmp.Compare(a.ID, b.ID)
}

// FileOrder compares nodes by their position in the plan. Tasks made in two clones may share one.
func FileOrder(a, b *Node) int {
	if a.Order != b.Order {
		return cmp.Compare(a.Order, b.Order)
	}
	return cmp.Compare(a.ID, b.ID)
}

// Nodes stores a graph's nodes. An implementation may load them lazily, but returns the same pointer for an id each
// time, since a Graph changes nodes in place.
type Nodes interface {
	// Get returns nil if there is no such node.
	Get(id string) *Node
	// All returns every node, in any order.
	All() []*Node
	// Set adds a node or replaces the one with its id.
	Set(*Node)
}

// NodeMap keeps nodes in memory.
type NodeMap map[string]*Node

// Get implements Nodes.
func (m NodeMap) Get(id string) *Node { return m[id] }

// All implements Nodes.
func (m NodeMap) All() []*Node { return slices.Collect(maps.Values(m)) }

// Set implements Nodes.
func (m NodeMap) Set(n *Node) { m[n.ID] = n }
