package format

import (
	"cmp"
	"slices"
	"strings"

	"lodestar/plan"
)

// index finds the position of a task by its id, in any letter case. Of two tasks with one id it finds the first.
type index map[string]int

func indexTasks(tasks []plan.Task) index {
	ix := make(index, len(tasks))
	for i := range slices.Backward(tasks) {
		ix[strings.ToLower(tasks[i].ID)] = i
	}
	return ix
}

func (ix index) find(id string) (int, bool) {
	at, ok := ix[strings.ToLower(id)]
	return at, ok
}

// resolveLinks spells each link as its target spells its id, and removes repeats.
func (d *draft) resolveLinks() index {
	ix := indexTasks(d.Tasks)
	spell := func(id *string) {
		if at, ok := ix.find(*id); ok {
			*id = d.Tasks[at].ID
		}
	}
	for i := range d.Tasks {
		t := &d.Tasks[i]
		spell(&t.Parent)
		for j := range t.DependsOn {
			spell(&t.DependsOn[j])
		}
		t.DependsOn = distinct(t.DependsOn)
	}
	return ix
}

// dropDependencies removes, with a warning, each dependency of a task for which why gives a reason.
func (d *draft) dropDependencies(t *plan.Task, why func(target string) string) {
	t.DependsOn = slices.DeleteFunc(t.DependsOn, func(dep string) bool {
		reason := why(dep)
		if reason != "" {
			d.warn(cmp.Or(t.DependsLine, t.Line), t.ID, codeDroppedLink, "dropped the dependency of %s on %s, which %s", t.ID, dep, reason)
		}
		return reason != ""
	})
	if len(t.DependsOn) == 0 {
		t.DependsOn = nil
	}
}

// family answers in constant time whether one task lies inside another.
type family struct{ first, last []int }

func newFamily(tasks []plan.Task, ix index) family {
	children := make([][]int, len(tasks))
	var roots []int
	for i := range tasks {
		if parent, ok := ix.find(tasks[i].Parent); ok {
			children[parent] = append(children[parent], i)
		} else {
			roots = append(roots, i)
		}
	}
	// Tasks in a ring of parents are never reached, so they hold nothing and plan.Check gets to report them.
	f := family{make([]int, len(tasks)), make([]int, len(tasks))}
	clock := 0
	var number func(tasks []int)
	number = func(tasks []int) {
		for _, i := range tasks {
			clock++
			f.first[i] = clock
			number(children[i])
			f.last[i] = clock
		}
	}
	number(roots)
	return f
}

func (f family) holds(outer, inner int) bool {
	return f.first[outer] < f.first[inner] && f.first[inner] <= f.last[outer]
}

// dropDeadlocks removes dependencies between a task and its ancestors or descendants: a parent waits for its children,
// and they inherit its dependencies.
func (d *draft) dropDeadlocks(ix index) {
	f := newFamily(d.Tasks, ix)
	for i := range d.Tasks {
		d.dropDependencies(&d.Tasks[i], func(id string) string {
			switch at, ok := ix.find(id); {
			case ok && f.holds(at, i):
				return "contains it and so waits for it"
			case ok && f.holds(i, at):
				return "is part of it and so is waited for already"
			}
			return ""
		})
	}
}

func (d *draft) imply(task int, deps ...string) {
	if d.implied == nil {
		d.implied = map[int][]string{}
	}
	d.implied[task] = deps
}

func (d *draft) followSiblings() {
	previous := map[string]string{}
	for i := range d.Tasks {
		t := &d.Tasks[i]
		// A format that has an order of its own has implied something, if only that a task follows nothing.
		if _, ordered := d.implied[i]; !ordered && len(t.DependsOn) == 0 && previous[t.Parent] != "" {
			d.imply(i, previous[t.Parent])
		}
		previous[t.Parent] = t.ID
	}
}

// addImplied adds the dependencies that follow from order, except where they would close a cycle with stated ones.
func (d *draft) addImplied() {
	if len(d.implied) == 0 {
		return
	}
	knotted := d.knotted()
	for i := range d.Tasks {
		t := &d.Tasks[i]
		for _, dep := range d.implied[i] {
			switch {
			case dep == t.ID: // a duplicate id, which is reported as such
			case knotted[t.ID] && knotted[dep]:
				d.warn(t.Line, t.ID, codeDroppedLink, "%s does not follow %s: that order contradicts a stated dependency", t.ID, dep)
			default:
				t.DependsOn = append(t.DependsOn, dep)
			}
		}
		t.DependsOn = distinct(t.DependsOn)
	}
}

// knotted returns the tasks that the stated and the implied links together put in a cycle.
func (d *draft) knotted() map[string]bool {
	ix, forward := indexTasks(d.Tasks), false
	nodes := make(plan.NodeMap, len(d.Tasks))
	for i := range d.Tasks {
		n := d.Tasks[i].Node()
		if _, ok := ix.find(n.Parent); !ok {
			n.Parent = ""
		}
		n.DependsOn = slices.DeleteFunc(n.DependsOn, func(dep string) bool {
			at, ok := ix.find(dep)
			forward = forward || at > i
			return !ok
		})
		forward = forward || n.Parent != ""
		n.DependsOn = append(n.DependsOn, d.implied[i]...)
		nodes.Set(n)
	}
	if !forward {
		return nil
	}
	(&plan.Graph{Nodes: nodes}).Rebuild()
	knotted := map[string]bool{}
	for id, n := range nodes {
		knotted[id] = n.Broken
	}
	return knotted
}
