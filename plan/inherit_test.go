package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/plan"
)

// countedNodes counts how often a node is looked up.
type countedNodes struct {
	plan.NodeMap
	gets int
}

func (c *countedNodes) Get(id string) *plan.Node {
	c.gets++
	return c.NodeMap.Get(id)
}

func TestBlockersOfNestedTasksCostTheSameAtAnyDepth(t *testing.T) {
	const depth = 500
	nodes := &countedNodes{NodeMap: plan.NodeMap{"gate": {ID: "gate", Stored: plan.Ready}}}
	var downwards []*plan.Node
	parent := ""
	for i := range depth {
		n := &plan.Node{ID: fmt.Sprint("t", i), Stored: plan.Ready, Parent: parent, DependsOn: []string{"gate"}}
		nodes.Set(n)
		downwards = append(downwards, n)
		parent = n.ID
	}
	g := plan.Graph{Nodes: nodes}
	g.Rebuild()
	upwards := slices.Clone(downwards)
	slices.Reverse(upwards)
	for _, order := range [][]*plan.Node{downwards, upwards} {
		nodes.gets = 0
		blockers := g.Blockers()
		for _, n := range order {
			assert.Equal(t, append([]string{"gate"}, n.Children...), blockers.Of(n))
		}
		assert.Less(t, nodes.gets, 10*depth)
	}
}

func TestInheritanceInACycleOfParents(t *testing.T) {
	nodes := plan.NodeMap{"a": {ID: "a", Parent: "b"}, "b": {ID: "b", Parent: "c"}, "c": {ID: "c", Parent: "a"}}
	g := plan.Graph{Nodes: nodes}
	ancestors := g.Inheritance(func(n *plan.Node) []string { return []string{n.ID} })
	assert.Equal(t, []string{"b", "c"}, ancestors.Of(nodes["a"]))
	assert.Equal(t, []string{"c", "a"}, ancestors.Of(nodes["b"]))
	assert.Equal(t, []string{"a", "b"}, ancestors.Of(nodes["c"]))
}
