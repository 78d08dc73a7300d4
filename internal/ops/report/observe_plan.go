package report

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/flows"
	"lodestar/internal/state"
	"lodestar/plan"
)

func repositoryName(c *ops.Call) string {
	return strings.TrimSuffix(filepath.Base(c.Workspace().MainDir()), ".git")
}

// PlanView is a plan with every task, as it stood at a time.
type PlanView struct {
	PlanRevision
	At     time.Time `json:"at"`
	Target string    `json:"target,omitempty"`
	// Tasks is in file order.
	Tasks []TaskCard `json:"tasks"`
	// CriticalPath is the longest chain of unfinished tasks, in the order in which they have to be done.
	CriticalPath []string `json:"critical_path"`
}

// TaskCard is a task among many.
type TaskCard struct {
	ops.TaskSummary
	// A claimed task has these too. Ticked counts the checklist's items that are completed or deferred.
	Items  int `json:"items,omitempty"`
	Ticked int `json:"ticked,omitempty"`
	// DoneBy names who did a task that is done or verified.
	DoneBy string `json:"done_by,omitempty"`
	// Stage is where a flow on the task stands.
	Stage string `json:"stage,omitempty"`
	// Inherited lists the dependencies of the task's ancestors that are not also its own, the nearest ancestor's first.
	Inherited []string `json:"inherited,omitempty"`
}

// Plan describes a plan as it is, or as it was at a revision.
func (o *Observer) Plan(ctx context.Context, id, revision string) (PlanView, error) {
	return observe(ctx, o, func(c *ops.Call) (res PlanView, err error) {
		err = viewPlanAt(c, id, revision, func(p *state.Plan) (err error) {
			res, err = o.planView(c, p)
			return err
		})
		return res, err
	})
}

func (o *Observer) planView(c *ops.Call, p *state.Plan) (PlanView, error) {
	nodes := p.Nodes()
	active, err := flows.ActiveFlows(p, len(nodes)+1)
	if err != nil {
		return PlanView{}, err
	}
	stages := map[string]string{}
	for _, f := range active {
		stages[f.TaskID] = f.Stage
	}
	view := PlanView{At: p.Now(), Target: p.Life.Target, Tasks: make([]TaskCard, len(nodes))}
	view.CriticalPath = lists.OrEmpty(criticalPath(p, nodes))
	dependencies := p.Graph.Inheritance(func(ancestor *plan.Node) []string { return ancestor.DependsOn })
	for i, n := range nodes {
		view.Tasks[i], err = taskCard(c, p, n)
		if err != nil {
			return PlanView{}, err
		}
		isOwn := func(id string) bool { return slices.Contains(n.DependsOn, id) }
		view.Tasks[i].Inherited = slices.DeleteFunc(dependencies.Of(n), isOwn)
		view.Tasks[i].Stage = stages[n.ID]
		view.Tasks[i].DoneBy, err = o.finishers.of(c, p, n)
		if err != nil {
			return PlanView{}, err
		}
	}
	view.PlanRevision, err = planRevision(p)
	return view, err
}

func taskCard(c *ops.Call, p *state.Plan, n *plan.Node) (TaskCard, error) {
	summary, err := c.TaskSummary(p, n)
	if err != nil {
		return TaskCard{}, err
	}
	card := TaskCard{TaskSummary: summary}
	if p.LiveLease(n.ID) == nil {
		return card, nil
	}
	t, err := p.Task(n.ID)
	if err != nil {
		return TaskCard{}, err
	}
	card.Items = len(t.Checklist)
	card.Ticked = card.Items - len(t.Checklist.Unfinished())
	return card, nil
}

// criticalPath returns the longest chain of unfinished tasks that each wait for the one before.
func criticalPath(p *state.Plan, nodes []*plan.Node) (path []string) {
	type chain struct {
		length int
		before *plan.Node
	}
	ending := map[*plan.Node]chain{}
	var measure func(*plan.Node) int
	measure = func(n *plan.Node) int {
		if known, ok := ending[n]; ok || n == nil || n.Broken || n.Status().Closed() {
			return known.length
		}
		// A held parent and its child wait for each other, and this entry ends the search there.
		ending[n] = chain{}
		var longest chain
		for _, id := range p.BlockedBy(n) {
			if length := measure(p.Node(id)); length > longest.length {
				longest = chain{length, p.Node(id)}
			}
		}
		// A task that only waits to be verified counts half, so that work still to do wins a tie.
		longest.length += 2
		if n.Status() == plan.Done {
			longest.length--
		}
		ending[n] = longest
		return longest.length
	}
	var last *plan.Node
	for _, n := range nodes {
		if measure(n) > ending[last].length {
			last = n
		}
	}
	for ; last != nil; last = ending[last].before {
		path = append(path, last.ID)
	}
	slices.Reverse(path)
	return path
}
