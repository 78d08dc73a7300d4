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
			d.warn(cmp.Or(t.DependsLine, t.Line), t.ID, codeDroppedLink,
				"dropped the dependency of %s on %s, which %s", t.ID, dep, reason)
		}
		return reason != ""
	})
	if len(t.DependsOn) == 0 {
		t.DependsOn = nil
	}
}

// deleted returns the ids of the deleted records, in lower case.
func (d *draft) deleted() map[string]bool {
	deleted := make(map[string]bool, len(d.Skipped))
	for _, id := range d.Skipped {
		deleted[strings.ToLower(id)] = true
	}
	return deleted
}

// dropDangling removes the links to deleted records, and if asked those to ids that the file does not have.
func (d *draft) dropDangling(absentToo bool) {
	ix, deleted := indexTasks(d.Tasks), d.deleted()
	why := func(id string) string {
		switch _, ok := ix.find(id); {
		case ok || id == "":
		case deleted[strings.ToLower(id)]:
			return "is deleted"
		case absentToo:
			return "is not in the file"
		}
		return ""
	}
	for i := range d.Tasks {
		t := &d.Tasks[i]
		d.dropDependencies(t, why)
		if reason := why(t.Parent); reason != "" {
			d.warn(t.Line, t.ID, codeDroppedLink,
				"dropped the link of %s to its parent %s, which %s", t.ID, t.Parent, reason)
			t.Parent = ""
		}
	}
}

// unblockWaiting tells the two meanings of "blocked" apart, where the file gives no reason. A task with an unmet
// dependency is stored as ready, so that it frees itself; any other is held.
func (d *draft) unblockWaiting() {
	ix := indexTasks(d.Tasks)
	unmet := func(id string) bool {
		at, ok := ix.find(id)
		return !ok || !d.Tasks[at].Progress.Status.Closed()
	}
	for i := range d.Tasks {
		switch p := &d.Tasks[i].Progress; {
		case p.Status != plan.Blocked || p.Reason != "":
		case slices.ContainsFunc(d.Tasks[i].DependsOn, unmet):
			p.Status = plan.Ready
		default:
			p.Reason = "marked as blocked in the file"
		}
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

func (f family) isAncestor(outer, inner int) bool {
	return f.first[outer] < f.first[inner] && f.first[inner] <= f.last[outer]
}

// dropDeadlocks removes dependencies between a task and its ancestors or descendants: a parent waits for its children,
// and they inherit its dependencies.
func (d *draft) dropDeadlocks(ix index) {
	f := newFamily(d.Tasks, ix)
	for i := range d.Tasks {
		d.dropDependencies(&d.Tasks[i], func(id string) string {
			switch at, ok := ix.find(id); {
			case ok && f.isAncestor(at, i):
				return "contains it and so waits for it"
			case ok && f.isAncestor(i, at):
				return "is part of it and so is waited for already"
			}
			return ""
		})
	}
}
