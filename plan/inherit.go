package plan

import "slices"

// Inheritance works out the ids that tasks inherit from their ancestors. It remembers what each ancestor passes down,
// so that asking for every task visits each once, however deep they are nested. It is good until the graph changes.
type Inheritance struct {
	graph *Graph
	gives func(ancestor *Node) []string
	// passed has what a task's children inherit, the farthest ancestor's first.
	passed map[*Node][]string
}

// Inheritance returns an Inheritance in which each task passes down what gives returns for it.
func (g *Graph) Inheritance(gives func(ancestor *Node) []string) *Inheritance {
	return &Inheritance{graph: g, gives: gives, passed: map[*Node][]string{}}
}

// Of returns each id that n inherits once, the nearest ancestor's first.
func (in *Inheritance) Of(n *Node) []string {
	var unknown []*Node
	visited := map[*Node]bool{n: true}
	at := in.graph.parent(n)
	for ; at != nil && !visited[at]; at = in.graph.parent(at) {
		if _, known := in.passed[at]; known {
			break
		}
		visited[at] = true
		unknown = append(unknown, at)
	}
	// In a cycle of parents, what a task passes down depends on where the walk began.
	inCycle := visited[at]
	ids := slices.Clone(in.passed[at])
	seen := make(map[string]bool, len(ids))
	for _, id := range ids {
		seen[id] = true
	}
	for _, ancestor := range slices.Backward(unknown) {
		for _, id := range slices.Backward(in.gives(ancestor)) {
			if !seen[id] {
				seen[id] = true
				ids = append(ids, id)
			}
		}
		if !inCycle {
			in.passed[ancestor] = ids
		}
	}
	ids = slices.Clone(ids) // the ancestors share the original
	slices.Reverse(ids)
	return ids
}

// Blockers answers Graph.BlockedBy for many tasks. It is good until the graph changes.
type Blockers struct {
	graph     *Graph
	inherited *Inheritance
}

// Blockers returns the Blockers of the graph as it is now.
func (g *Graph) Blockers() *Blockers {
	gates := func(ancestor *Node) []string {
		if held(ancestor) {
			return g.unmet([]string{ancestor.ID}, ancestor.DependsOn)
		}
		return g.unmet(ancestor.DependsOn)
	}
	return &Blockers{g, g.Inheritance(gates)}
}

// Of returns the tasks that n waits for.
func (b *Blockers) Of(n *Node) []string {
	return b.graph.unmet(n.DependsOn, b.inherited.Of(n), n.Children)
}

// unmet returns each of the tasks in some lists that is not met, once.
func (g *Graph) unmet(lists ...[]string) (ids []string) {
	seen := map[string]bool{}
	for _, id := range slices.Concat(lists...) {
		if !seen[id] && !g.Met(g.Nodes.Get(id)) {
			seen[id] = true
			ids = append(ids, id)
		}
	}
	return ids
}
