package report

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lodestar/internal/flow"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/messages"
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
	// Stage is where a flow on the task stands.
	Stage string `json:"stage,omitempty"`
}

// Plan describes a plan as it is, or as it was at a revision.
func (o *Observer) Plan(ctx context.Context, id, revision string) (PlanView, error) {
	return observe(ctx, o, func(c *ops.Call) (res PlanView, err error) {
		err = viewPlanAt(c, id, revision, func(p *state.Plan) error {
			nodes := p.Nodes()
			res = PlanView{At: p.Now(), Target: p.Life.Target, Tasks: make([]TaskCard, len(nodes)), CriticalPath: lists.OrEmpty(criticalPath(p, nodes))}
			flows, err := flows.ActiveFlows(p, len(nodes)+1)
			stages := map[string]string{}
			for _, f := range flows {
				stages[f.TaskID] = f.Stage
			}
			for i := 0; i < len(nodes) && err == nil; i++ {
				res.Tasks[i], err = card(c, p, nodes[i])
				res.Tasks[i].Stage = stages[nodes[i].ID]
			}
			if err == nil {
				res.PlanRevision, err = planRevision(p)
			}
			return err
		})
		return res, err
	})
}

func card(c *ops.Call, p *state.Plan, n *plan.Node) (card TaskCard, err error) {
	card.TaskSummary, err = c.TaskSummary(p, n)
	if p.LiveLease(n.ID) == nil || err != nil {
		return card, err
	}
	t, err := p.Task(n.ID)
	if err == nil {
		card.Items, card.Ticked = len(t.Checklist), len(t.Checklist)-len(t.Checklist.Unfinished())
	}
	return card, err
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
		for _, id := range p.Graph.BlockedBy(n) {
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

// Dossier is all that is known of a task, or of a plan itself, which has only the lists. Each is oldest first.
type Dossier struct {
	TaskSnapshot
	Verdicts    []state.Judgement `json:"verdicts"`
	Transitions []flow.Step       `json:"transitions"`
	// Agents has the names of the agents that the verdicts and transitions give by id.
	Agents map[string]string `json:"agents,omitempty"`
}

// Task describes a task, or for the empty task the plan itself, as it is or as it was at a revision.
func (o *Observer) Task(ctx context.Context, planID, task, revision string) (Dossier, error) {
	dossiers, err := o.Tasks(ctx, planID, []string{task}, revision)
	return dossiers[task], err
}

// Tasks is Task for many at once.
func (o *Observer) Tasks(ctx context.Context, planID string, tasks []string, revision string) (map[string]Dossier, error) {
	return observe(ctx, o, func(c *ops.Call) (map[string]Dossier, error) {
		res := make(map[string]Dossier, len(tasks))
		return res, viewPlanAt(c, planID, revision, func(p *state.Plan) (err error) {
			for i := 0; i < len(tasks) && err == nil; i++ {
				res[tasks[i]], err = dossier(c, p, tasks[i])
				err = cmp.Or(err, ctx.Err())
			}
			return err
		})
	})
}

func dossier(c *ops.Call, p *state.Plan, task string) (d Dossier, err error) {
	const mostVerdicts = 20
	if task != "" {
		d.TaskSnapshot, err = taskSnapshot(c, p, task)
	} else {
		d.Plan, d.Title, d.Thread, d.Checklist, d.DependsOn = p.ID, p.Title, []messages.Message{}, []ops.Item{}, []string{}
		d.Handoffs, err = allHandoffs(c, p, "")
	}
	if err != nil {
		return d, err
	}
	verdicts, verdictsErr := p.Judgements(task, mostVerdicts)
	steps, stepsErr := p.FlowHistory(task, -1)
	d.Verdicts, d.Transitions, d.Agents = lists.OrEmpty(verdicts), lists.OrEmpty(steps), map[string]string{}
	for _, v := range verdicts {
		d.Agents[v.By] = c.AgentName(v.By)
	}
	for _, s := range steps {
		d.Agents[s.By] = c.AgentName(s.By)
	}
	delete(d.Agents, "")
	return d, cmp.Or(verdictsErr, stepsErr)
}
