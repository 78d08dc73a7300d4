package report

import (
	"cmp"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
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
	ops.PlanSummary
	// Revision is the state commit that was read.
	Revision string                     `json:"revision"`
	Target   string                     `json:"target,omitempty"`
	Base     string                     `json:"base,omitempty"`
	Commit   string                     `json:"commit,omitempty"`
	Handoffs []messages.HandoffWithBody `json:"handoffs"`
	Tasks    []TaskSnapshot             `json:"tasks"`
}

// TaskSnapshot is a task with its thread and its handoffs.
type TaskSnapshot struct {
	tasks.TaskShowResult
	Thread   []messages.Message         `json:"thread"`
	Handoffs []messages.HandoffWithBody `json:"handoffs"`
}

// AgentSnapshot is an agent with its direct messages.
type AgentSnapshot struct {
	agents.Agent
	Messages []messages.Message `json:"messages"`
}

// ExportSnapshot gives the whole state as JSON.
var ExportSnapshot = ops.Op[ExportRequest, Snapshot]{Info: ops.Info{
	Name: "export.snapshot", Effect: ops.Reads, Summary: "Print the whole state as JSON",
	Explain: `Gives the settings, every plan with its tasks, threads and handoffs, and every agent with its messages. It can be large.
It is for other programs to read: a backup is "git bundle create FILE --glob=refs/lodestar".`,
}, Func: runExportSnapshot}

func runExportSnapshot(c *ops.Call, req ExportRequest) (res Snapshot, err error) {
	config, err := c.SettingsText()
	if err != nil {
		return res, err
	}
	res = Snapshot{CreatedAt: c.State.Now(), Settings: config, Plans: []PlanSnapshot{}, Agents: []AgentSnapshot{}}
	add := func(p *state.Plan) error {
		snapshot, err := planSnapshot(c, p)
		if err != nil {
			return err
		}
		res.Plans = append(res.Plans, snapshot)
		return nil
	}
	if req.Plan != "" {
		err = c.State.ViewPlan(req.Plan, add)
		return res, err
	}
	refs, err := c.State.PlanRefs()
	if err != nil {
		return res, err
	}
	if err := c.EachPlan(refs, add); err != nil {
		return res, err
	}
	everyone, err := agents.All(c)
	for _, agent := range everyone {
		inbox, err := c.State.CurrentBox(state.Box{Agent: agent.AgentID})
		if err != nil {
			return res, err
		}
		messages, err := messagesSince(c, inbox, nil)
		if err != nil {
			return res, err
		}
		res.Agents = append(res.Agents, AgentSnapshot{agent, messages})
	}
	return res, err
}

func planSnapshot(c *ops.Call, p *state.Plan) (s PlanSnapshot, err error) {
	s = PlanSnapshot{
		PlanSummary: ops.SummarizePlan(p), Revision: string(p.Commit()),
		Target: p.Life.Target, Base: p.Life.Base, Commit: p.Life.Commit,
		Tasks: []TaskSnapshot{},
	}
	if err := c.ConfirmMerged(&s.PlanSummary); err != nil {
		return s, err
	}
	s.Handoffs, err = allHandoffs(c, p, "")
	if err != nil {
		return s, err
	}
	for _, n := range p.Nodes() {
		task, err := taskSnapshot(c, p, n.ID, nil)
		if err != nil {
			return s, err
		}
		s.Tasks = append(s.Tasks, task)
	}
	return s, nil
}

func taskSnapshot(c *ops.Call, p *state.Plan, id string, known *state.Mailbox) (s TaskSnapshot, err error) {
	t, err := c.TaskIn(p, id)
	if err != nil {
		return s, err
	}
	s.TaskShowResult, err = tasks.TaskDetail(c, p, t)
	if err != nil {
		return s, err
	}
	s.Thread, err = messagesSince(c, p.Thread(id), known)
	if err != nil {
		return s, err
	}
	s.Handoffs, err = allHandoffs(c, p, id)
	return s, err
}

func allHandoffs(c *ops.Call, p *state.Plan, task string) ([]messages.HandoffWithBody, error) {
	all, err := p.Handoffs(task)
	if err != nil {
		return nil, err
	}
	return messages.WithBodies(c, p, task, all)
}

// messagesSince returns the messages of a box that a known state of it lacks. Nil stands for an empty one.
func messagesSince(c *ops.Call, box, known *state.Mailbox) ([]messages.Message, error) {
	ids, err := box.Since(known)
	posts := make([]messages.Message, len(ids))
	for i, id := range ids {
		m, err := box.Message(id)
		if err != nil {
			return nil, err
		}
		posts[i] = messages.MessageView(c, m)
	}
	return posts, err
}

// ExportSpecResult is a spec.yaml.
type ExportSpecResult struct {
	Plan  string `json:"plan"`
	Tasks int    `json:"tasks"`
	Spec  string `json:"spec"`
}

// ExportSpec writes a plan's tasks as a spec.yaml.
var ExportSpec = ops.Op[ExportRequest, ExportSpecResult]{Info: ops.Info{
	Name: "export.spec", Effect: ops.Reads, Summary: "Print a plan's tasks as a spec.yaml",
	Explain: `Takes --plan, else the current worktree's plan, else the backlog. "import" and "plan add" read the result back the same.`,
}, Func: runExportSpec}

func runExportSpec(c *ops.Call, req ExportRequest) (res ExportSpecResult, err error) {
	if _, err := c.Open(); err != nil {
		return res, err
	}
	err = c.State.ViewPlan(cmp.Or(req.Plan, c.Workspace().CurrentPlan(), plan.BacklogID), func(p *state.Plan) error {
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
			c.Warn("%s has no tasks; to export another plan, name it with --plan", p.ID)
		}
		target, _ := c.Workspace().DefaultTarget(c.Ctx) // a spec need not name one
		spec, err := format.WriteSpec(p.Title, cmp.Or(p.Life.Target, target), tasks)
		res = ExportSpecResult{p.ID, len(tasks), string(spec)}
		return err
	})
	return res, err
}
