package plans

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/plan"
)

// idPool hands out ids that neither a plan nor its file uses. Its keys are in lower case.
type idPool struct{ file, taken map[string]bool }

func newIDPool(stored, steps []plan.Task) idPool {
	pool := idPool{file: map[string]bool{}, taken: map[string]bool{}}
	for i := range stored {
		pool.taken[strings.ToLower(stored[i].ID)] = true
	}
	for i := range steps {
		pool.file[strings.ToLower(steps[i].ID)] = true
	}
	return pool
}

func (pool idPool) inFile(id string) bool { return pool.file[strings.ToLower(id)] }

// spare returns an unused id made of another and a word.
func (pool idPool) spare(id, word string) string {
	spare := plan.MapID(id + "-" + word)
	for n := 2; pool.inFile(spare) || pool.taken[strings.ToLower(spare)]; n++ {
		spare = plan.MapID(fmt.Sprintf("%s-%s-%d", id, word, n))
	}
	pool.taken[strings.ToLower(spare)] = true
	return spare
}

// insteadOf returns the id for a step that cannot have its own. Its stored task, if there is one, keeps its id where
// the file leaves that free.
func (pool idPool) insteadOf(id string, stored *plan.Task) string {
	if stored != nil && !pool.inFile(stored.ID) {
		return stored.ID
	}
	return pool.spare(id, "new")
}

// withIDs returns a copy of the document with these steps, some of them under other ids. A step whose id becomes empty
// is left out, and those that waited for it wait for what it waited for.
func (d *Document) withIDs(steps []plan.Task, given map[string]string) *Document {
	if len(given) == 0 {
		return d
	}
	dependencies := make(map[string][]string, len(steps))
	for i := range steps {
		dependencies[steps[i].ID] = steps[i].DependsOn
	}
	inPlan := func(id string) string {
		if other, differs := given[id]; differs {
			return other
		}
		return id
	}
	parsed := *d.Document
	parsed.Tasks = nil
	for _, t := range steps {
		links := slices.Clone(t.DependsOn)
		t.ID, t.Parent, t.DependsOn = inPlan(t.ID), inPlan(t.Parent), nil
		for i := 0; i < len(links); i++ {
			if id := inPlan(links[i]); id != "" {
				t.DependsOn = append(t.DependsOn, id)
			} else {
				links = lists.Unique(append(links, dependencies[links[i]]...))
			}
		}
		if t.ID != "" {
			parsed.Tasks = append(parsed.Tasks, t)
		}
	}
	aligned := *d
	aligned.Document = &parsed
	return &aligned
}
