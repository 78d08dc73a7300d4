package ops

import (
	"cmp"
	"time"

	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/plan/format"
)

// ExportRequest chooses what to export.
type ExportRequest struct {
	Plan string `json:"plan,omitempty" jsonschema:"only this plan"`
}

// Snapshot is the whole state at one time.
type Snapshot struct {
	CreatedAt time.Time `json:"created_at"`
	// Settings holds the stored settings as YAML.
	Settings string          `json:"settings"`
	Plans    []PlanSnapshot  `json:"plans"`
	Agents   []AgentSnapshot `json:"agents"`
}

// PlanSnapshot is a plan with all that it holds.
type PlanSnapshot struct {
	PlanSummary
	// Revision is the state commit that was read.
	Revision string            `json:"revision"`
	Target   string            `json:"target,omitempty"`
	Base     string            `json:"base,omitempty"`
	Commit   string            `json:"commit,omitempty"`
	Handoffs []HandoffWithBody `json:"handoffs"`
	Tasks    []TaskSnapshot    `json:"tasks"`
}

// TaskSnapshot is a task with its thread and its handoffs.
type TaskSnapshot struct {
	TaskShowResult
	Thread   []Message         `json:"thread"`
	Handoffs []HandoffWithBody `json:"handoffs"`
}

// AgentSnapshot is an agent with its direct messages.
type AgentSnapshot struct {
	Agent
	Messages []Message `json:"messages"`
}

// ExportSnapshot gives the whole state as JSON.
var ExportSnapshot = Op[ExportRequest, Snapshot]{Info{
	Name: "export.snapshot", Effect: Reads, Summary: "Print the whole state as JSON",
	Explain: `Gives the settings, every plan with its tasks, threads and handoffs, and every agent with its messages. It can be large.
It is for other programs to read: a backup is "git bundle create FILE --glob=refs/lodestar".`,
}, runExportSnapshot}

func runExportSnapshot(c *call, req ExportRequest) (res Snapshot, err error) {
	config, err := c.settingsText()
	if err != nil {
		return res, err
	}
	res = Snapshot{CreatedAt: c.state.Now(), Settings: config, Plans: []PlanSnapshot{}, Agents: []AgentSnapshot{}}
	add := func(p *state.Plan) error {
		snapshot, err := c.planSnapshot(p)
		if err == nil {
			res.Plans = append(res.Plans, snapshot)
		}
		return err
	}
	if req.Plan != "" {
		err = c.state.ViewPlan(req.Plan, add)
		return res, err
	}
	refs, err := c.state.PlanRefs()
	if err = cmp.Or(err, c.eachPlan(refs, add)); err != nil {
		return res, err
	}
	agents, err := c.allAgents()
	for _, agent := range agents {
		inbox, err := c.state.CurrentBox(state.Box{Agent: agent.AgentID})
		if err != nil {
			return res, err
		}
		messages, err := c.allMessages(inbox)
		if err != nil {
			return res, err
		}
		res.Agents = append(res.Agents, AgentSnapshot{agent, messages})
	}
	return res, err
}

func (c *call) planSnapshot(p *state.Plan) (s PlanSnapshot, err error) {
	s = PlanSnapshot{
		PlanSummary: planSummary(p), Revision: string(p.Commit()), Target: p.Life.Target, Base: p.Life.Base, Commit: p.Life.Commit,
		Tasks: []TaskSnapshot{},
	}
	if s.Handoffs, err = c.allHandoffs(p, ""); err != nil {
		return s, err
	}
	for _, n := range p.Nodes() {
		task, err := c.taskSnapshot(p, n.ID)
		if err != nil {
			return s, err
		}
		s.Tasks = append(s.Tasks, task)
	}
	return s, nil
}

func (c *call) taskSnapshot(p *state.Plan, id string) (s TaskSnapshot, err error) {
	t, err := c.task(p, id)
	if err != nil {
		return s, err
	}
	if s.TaskShowResult, err = c.taskDetail(p, t); err != nil {
		return s, err
	}
	if s.Thread, err = c.allMessages(p.Thread(id)); err != nil {
		return s, err
	}
	s.Handoffs, err = c.allHandoffs(p, id)
	return s, err
}

func (c *call) allHandoffs(p *state.Plan, task string) ([]HandoffWithBody, error) {
	all, err := p.Handoffs(task)
	if err != nil {
		return nil, err
	}
	return c.withBodies(p, task, all)
}

func (c *call) allMessages(box *state.Mailbox) ([]Message, error) {
	ids, err := box.Since(nil)
	messages := make([]Message, len(ids))
	for i, id := range ids {
		m, err := box.Message(id)
		if err != nil {
			return nil, err
		}
		messages[i] = c.messageView(m)
	}
	return messages, err
}

// ExportSpecResult is a spec.yaml.
type ExportSpecResult struct {
	Plan  string `json:"plan"`
	Tasks int    `json:"tasks"`
	Spec  string `json:"spec"`
}

// ExportSpec writes a plan's tasks as a spec.yaml.
var ExportSpec = Op[ExportRequest, ExportSpecResult]{Info{
	Name: "export.spec", Effect: Reads, Summary: "Print a plan's tasks as a spec.yaml",
	Explain: `Takes --plan, else the current worktree's plan, else the backlog. "import" and "plan add" read the result back the same.`,
}, runExportSpec}

func runExportSpec(c *call, req ExportRequest) (res ExportSpecResult, err error) {
	if _, err := c.open(); err != nil {
		return res, err
	}
	err = c.state.ViewPlan(cmp.Or(req.Plan, c.currentPlan(), plan.BacklogID), func(p *state.Plan) error {
		tasks, err := p.Tasks()
		if err != nil {
			return err
		}
		for i := range tasks {
			if closure := p.Node(tasks[i].ID).Closure; closure.Closed() {
				tasks[i].Progress.Status = closure
			}
		}
		if len(tasks) == 0 && req.Plan == "" {
			c.warn("%s has no tasks; to export another plan, name it with --plan", p.ID)
		}
		target, _ := c.defaultTarget() // a spec need not name one
		spec, err := format.WriteSpec(p.Title, cmp.Or(p.Life.Target, target), tasks)
		res = ExportSpecResult{p.ID, len(tasks), string(spec)}
		return err
	})
	return res, err
}
