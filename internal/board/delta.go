package board

import (
	"crypto/rand"
	"reflect"
	"slices"
	"sync"

	"lodestar/internal/ops/report"
)

// delta is a view of a plan, told as the difference from another: Tasks has only those that differ.
type delta struct {
	report.PlanView
	// Order has every task's id. It is null if the tasks and their order are the same.
	Order []string `json:"order"`
	// Version names this view to the server, as the base of a later delta.
	Version string `json:"version,omitempty"`
}

func difference(base []report.TaskCard, view report.PlanView) delta {
	known := make(map[string]*report.TaskCard, len(base))
	for i := range base {
		known[base[i].ID] = &base[i]
	}
	d := delta{PlanView: view}
	d.Tasks = []report.TaskCard{}
	for i := range view.Tasks {
		if t := &view.Tasks[i]; !reflect.DeepEqual(known[t.ID], t) {
			d.Tasks = append(d.Tasks, *t)
		}
	}
	if len(base) == 0 || !slices.EqualFunc(base, view.Tasks, func(a, b report.TaskCard) bool { return a.ID == b.ID }) {
		d.Order = make([]string, len(view.Tasks))
		for i, t := range view.Tasks {
			d.Order[i] = t.ID
		}
	}
	return d
}

// sentViews remembers the last few views that pages were sent.
type sentViews struct {
	mu    sync.Mutex
	views [6]sentView
	next  int
}

type sentView struct {
	version string
	tasks   []report.TaskCard
}

// since tells a view to a page that has an earlier version. If that one is forgotten, the delta has every task.
func (s *sentViews) since(version string, view report.PlanView) delta {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A page's new view takes the place of its old one, so that a busy page does not push the others out.
	var base []report.TaskCard
	i := slices.IndexFunc(s.views[:], func(v sentView) bool { return v.version == version })
	if i >= 0 {
		base = s.views[i].tasks
	} else {
		i, s.next = s.next, (s.next+1)%len(s.views)
	}
	d := difference(base, view)
	d.Version = rand.Text()
	s.views[i] = sentView{d.Version, view.Tasks}
	return d
}
