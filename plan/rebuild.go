package plan

import (
	"cmp"
	"slices"
)

// event is the start or the end of a task. Splitting each task in two turns every rule of waiting into a plain edge:
// a start waits for the ends of its dependencies and the start of its parent, and an end waits for its own start and
// the ends of its children.
type event struct {
	node *Node
	end  bool
}

func (g *Graph) awaited(e event) []event {
	ids, events := e.node.DependsOn, []event(nil)
	if e.end {
		ids, events = e.node.Children, []event{{node: e.node}}
	} else if parent := g.parent(e.node); parent != nil {
		events = []event{{node: parent}}
	}
	for _, id := range ids {
		if n := g.Nodes.Get(id); n != nil {
			events = append(events, event{n, true})
		}
	}
	return events
}

// Rebuild derives everything anew. It accepts any links: it marks as Broken the tasks that are in a cycle or name a
// task that does not exist, and returns one cycle for each knot of them.
func (g *Graph) Rebuild() []*CycleError {
	nodes := g.Nodes.All()
	slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.ID, b.ID) })
	for _, n := range nodes {
		n.Derived = Derived{}
	}
	for _, n := range nodes {
		g.relink(n, insertSorted)
		n.Broken = slices.ContainsFunc(links(n), func(id string) bool { return g.Nodes.Get(id) == nil })
	}
	order, knots := g.sortEvents(nodes)
	var cycles []*CycleError
	for _, knot := range knots {
		within := make(map[event]bool, len(knot))
		for _, e := range knot {
			e.node.Broken, within[e] = true, true
		}
		first := slices.MinFunc(knot, func(a, b event) int { return FileOrder(a.node, b.node) })
		cycles = append(cycles, g.cycleThrough(first.node, within))
	}
	for _, e := range order {
		if e.end {
			g.deriveClosure(e.node)
		} else {
			g.deriveGate(e.node)
		}
	}
	for _, e := range slices.Backward(order) {
		if e.end {
			g.deriveChain(e.node)
		} else {
			g.deriveSpan(e.node)
		}
	}
	return cycles
}

// sortEvents orders events so that each follows all that it waits for, and returns the strongly connected components
// that make this impossible (Tarjan's algorithm).
func (g *Graph) sortEvents(nodes []*Node) (order []event, knots [][]event) {
	const finished = int(^uint(0) >> 1)
	low := make(map[event]int, 2*len(nodes))
	var stack []event
	var visit func(e event) int
	visit = func(e event) int {
		if seen, ok := low[e]; ok {
			return seen
		}
		depth := len(stack)
		stack, low[e] = append(stack, e), depth
		lowest, loops := depth, false
		for _, next := range g.awaited(e) {
			lowest, loops = min(lowest, visit(next)), loops || next == e
		}
		low[e] = lowest
		if lowest < depth {
			return lowest
		}
		component := stack[depth:]
		for _, member := range component {
			low[member] = finished
		}
		if len(component) > 1 || loops {
			knots = append(knots, slices.Clone(component))
		}
		order, stack = append(order, component...), stack[:depth]
		return finished
	}
	for _, n := range nodes {
		visit(event{n, true})
	}
	return order, knots
}

// cycleThrough returns a shortest cycle through n's start or end, or nil. A non-nil within bounds the search.
func (g *Graph) cycleThrough(n *Node, within map[event]bool) *CycleError {
	for _, origin := range []event{{n, false}, {n, true}} {
		cameFrom := map[event]event{}
		for queue := []event{origin}; len(queue) > 0; queue = queue[1:] {
			for _, next := range g.awaited(queue[0]) {
				if _, seen := cameFrom[next]; seen || within != nil && !within[next] {
					continue
				}
				cameFrom[next] = queue[0]
				if next == origin {
					return tracePath(origin, cameFrom)
				}
				queue = append(queue, next)
			}
		}
	}
	return nil
}

func tracePath(origin event, cameFrom map[event]event) *CycleError {
	path := []string{origin.node.ID}
	for at := cameFrom[origin]; at != origin; at = cameFrom[at] {
		path = append(path, at.node.ID)
	}
	slices.Reverse(path[1:])
	path = slices.Compact(append(path, origin.node.ID))
	if len(path) == 1 {
		path = append(path, path[0])
	}
	return &CycleError{Path: path}
}
