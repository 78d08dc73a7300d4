package format

import (
	"slices"

	"lodestar/plan"
)

// imply records what a task follows by its place in the file.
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
				d.warn(t.Line, t.ID, codeDroppedLink,
					"%s does not follow %s: that order contradicts a stated dependency", t.ID, dep)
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
