package plan

import "slices"

// Graph keeps the derived part of a plan's nodes true. A change visits only the nodes that it affects, so its cost
// does not grow with the plan. Give it tasks with Put, each after those that it links to, or set their nodes in any
// order and call Rebuild.
type Graph struct {
	// Nodes must not be nil. An empty NodeMap makes an empty graph.
	Nodes Nodes
	// UnblockOnDone makes a dependency count as met once it is done, without waiting for it to be verified.
	UnblockOnDone bool
}

// Met reports whether the tasks that depend on n may start, as far as n goes. Work that is still on a branch
// of its own does not count, though a backlog task may be verified there.
func (g *Graph) Met(n *Node) bool {
	if n == nil {
		return false
	}
	status := n.Status()
	if n.Unlanded {
		return status == Cancelled
	}
	return status.Closed() || g.UnblockOnDone && status == Done
}

// BlockedBy returns the tasks that n waits for: unmet dependencies, its own and inherited, held ancestors, and
// unfinished children. To ask for many tasks, use Blockers.
func (g *Graph) BlockedBy(n *Node) []string { return g.Blockers().Of(n) }

// progressed applies a change of a task that left its links alone, and returns the tasks that this made ready.
func (g *Graph) progressed(t *Task) []*Node {
	n := g.Nodes.Get(t.ID)
	wasMet, was := g.Met(n), *n
	derived := n.Derived
	*n = *t.Node()
	n.Derived = derived
	g.derive(n)
	if (was.Stored == Cancelled) != (n.Stored == Cancelled) {
		g.lengthen([]string{n.ID})
	}
	if g.Met(n) == wasMet && n.Status() == was.Status() && held(n) == held(&was) {
		return nil
	}
	return g.propagate(g.followers(n, held(n) != held(&was), g.Met(n) != wasMet))
}

// followers returns the tasks that a change of n may affect.
func (g *Graph) followers(n *Node, gateChanged, metChanged bool) []string {
	var ids []string
	if n.Parent != "" {
		ids = append(ids, n.Parent)
	}
	if gateChanged {
		ids = append(ids, n.Children...)
	}
	if metChanged {
		ids = append(ids, n.Dependents...)
	}
	return ids
}

// propagate derives the readiness of the queued tasks and of those that follow from them. It returns the ones that
// became ready, in file order.
func (g *Graph) propagate(queue []string) []*Node {
	before := map[*Node]Status{}
	for ; len(queue) > 0; queue = queue[1:] {
		n := g.Nodes.Get(queue[0])
		if n == nil {
			continue
		}
		wasMet, was := g.Met(n), *n
		if _, seen := before[n]; !seen {
			before[n] = n.Status()
		}
		g.derive(n)
		if n.Gated != was.Gated || n.Closure != was.Closure {
			queue = append(queue, g.followers(n, n.Gated != was.Gated, g.Met(n) != wasMet)...)
		}
	}
	var ready []*Node
	for n, was := range before {
		if was != Ready && n.Status() == Ready {
			ready = append(ready, n)
		}
	}
	slices.SortFunc(ready, FileOrder)
	return ready
}

// derive works out n's readiness from its neighbours.
func (g *Graph) derive(n *Node) {
	g.deriveGate(n)
	g.deriveClosure(n)
}

func (g *Graph) deriveGate(n *Node) {
	parent := g.parent(n)
	n.Gated = n.Broken || parent != nil && (parent.Gated || held(parent)) || !g.all(n.DependsOn, g.Met)
}

func (g *Graph) deriveClosure(n *Node) {
	childrenMet := g.all(n.Children, g.Met)
	n.Waits, n.Closure = n.Gated || n.Broken || !childrenMet, ""
	switch {
	case len(n.Children) == 0 || !childrenMet || n.OwnWork || n.Unlanded || n.Broken || n.Stored != Ready:
	case g.all(n.Children, func(c *Node) bool { return c.Status() == Cancelled }):
		n.Closure = Cancelled
	case g.all(n.Children, func(c *Node) bool { return c.Status().Closed() }):
		n.Closure = Verified
	default:
		n.Closure = Done
	}
}

// all tests the last ids first: they tend to finish last, so the answer comes without loading the rest.
func (g *Graph) all(ids []string, test func(*Node) bool) bool {
	for _, id := range slices.Backward(ids) {
		if n := g.Nodes.Get(id); n == nil || !test(n) {
			return false
		}
	}
	return true
}

func (g *Graph) parent(n *Node) *Node {
	if n.Parent == "" {
		return nil
	}
	return g.Nodes.Get(n.Parent)
}

func held(n *Node) bool { return n.Stored == Blocked || n.Stored == Todo }
