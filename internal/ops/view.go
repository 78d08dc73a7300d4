package ops

import (
	"time"

	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/plan"
)

// TaskSummary is a task in a list.
type TaskSummary struct {
	ID       string      `json:"id"`
	Plan     string      `json:"plan"`
	Title    string      `json:"title"`
	Status   plan.Status `json:"status"`
	Priority int         `json:"priority"`
	// DependsOn holds the task's own dependencies, as stated.
	DependsOn []string `json:"depends_on"`
	Parent    string   `json:"parent,omitempty"`
	Labels    []string `json:"labels,omitempty"`
	BlockedBy []string `json:"blocked_by,omitempty"`
	// Held is true if the task is blocked until a person decides, and not by other tasks.
	Held bool `json:"held,omitempty"`
	// Reason says why the task is held, or why it came back.
	Reason string `json:"reason,omitempty"`
	Holder string `json:"holder,omitempty"`
	// ExpiresAt is when the holder's lease runs out.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Ref returns the task's full name.
func (t TaskSummary) Ref() string { return taskRef{t.Plan, t.ID}.String() }

const brokenReason = "it is in a dependency cycle, or depends on a task that does not exist"

// summary describes a task from the index. Only a held task's record is read, for its reason.
func (c *call) summary(p *state.Plan, n *plan.Node) (TaskSummary, error) {
	s := TaskSummary{
		ID: n.ID, Plan: p.ID, Title: n.Title, Status: p.Status(n), Priority: n.Priority,
		DependsOn: list(n.DependsOn), Parent: n.Parent, Labels: n.Labels,
	}
	if l := p.LiveLease(n.ID); l != nil {
		s.Holder, s.ExpiresAt = c.agentName(l.Agent), l.Expires
	}
	if s.Status != plan.Blocked {
		return s, nil
	}
	if s.BlockedBy = p.Graph.BlockedBy(n); n.Broken {
		s.Reason = brokenReason
	}
	if isHeld(p, n) {
		t, err := p.Task(n.ID)
		if err != nil {
			return s, err
		}
		s.Held, s.Reason = true, t.Progress.Reason
	}
	return s, nil
}

func (c *call) summaries(p *state.Plan, nodes []*plan.Node) ([]TaskSummary, error) {
	all := make([]TaskSummary, len(nodes))
	for i, n := range nodes {
		var err error
		if all[i], err = c.summary(p, n); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Item is a checklist item.
type Item struct {
	ID     string         `json:"id"`
	Kind   plan.Kind      `json:"kind"`
	Text   string         `json:"text"`
	State  plan.ItemState `json:"state"`
	Reason string         `json:"reason,omitempty"`
}

func items(checklist plan.Checklist) []Item {
	all := make([]Item, len(checklist))
	for i, item := range checklist {
		all[i] = Item{item.ID, item.Kind, item.Text, item.State, item.Reason}
	}
	return all
}

// Lease is a live lease.
type Lease struct {
	LeaseID   string    `json:"lease_id"`
	AgentID   string    `json:"agent_id"`
	Agent     string    `json:"agent"`
	ClaimedAt time.Time `json:"claimed_at"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (c *call) leaseView(l lease.Lease) Lease {
	return Lease{l.ID, l.Agent, c.agentName(l.Agent), l.Claimed, l.Expires}
}

// Claim is a task that is being worked on.
type Claim struct {
	TaskID string `json:"task_id"`
	Plan   string `json:"plan"`
	Title  string `json:"title"`
	Lease
}

// Ref returns the task's full name.
func (c Claim) Ref() string { return taskRef{c.Plan, c.TaskID}.String() }

func (c *call) claimView(p *state.Plan, h state.Hold) Claim {
	return Claim{h.Task, p.ID, h.Title, c.leaseView(h.Lease)}
}

// Savepoint is what a holder left for whoever continues.
type Savepoint struct {
	Summary    string    `json:"summary"`
	NextAction string    `json:"next_action"`
	Agent      string    `json:"agent"`
	SavedAt    time.Time `json:"saved_at"`
}

// Guidance is what a task tells whoever works on it, besides its description and checklist.
type Guidance struct {
	Acceptance    []string   `json:"acceptance_criteria,omitempty"`
	Locks         []string   `json:"locks,omitempty"`
	CommitMessage string     `json:"commit_message,omitempty"`
	References    string     `json:"references,omitempty"`
	Artifacts     string     `json:"artifacts,omitempty"`
	Rollback      string     `json:"rollback,omitempty"`
	Savepoint     *Savepoint `json:"savepoint,omitempty"`
	// Branch is the task's own branch, and EarlierBranches are those of earlier holders.
	Branch          string   `json:"branch,omitempty"`
	EarlierBranches []string `json:"earlier_branches,omitempty"`
}

func (c *call) guidance(t *plan.Task) Guidance {
	g := Guidance{
		Acceptance: t.Acceptance, Locks: t.Locks, CommitMessage: t.CommitMessage, References: t.References,
		Artifacts: t.Artifacts, Rollback: t.Rollback, Branch: t.Progress.Branch, EarlierBranches: t.Progress.Former,
	}
	if s := t.Savepoint; s != nil {
		g.Savepoint = &Savepoint{s.Summary, s.NextAction, c.agentName(s.By), s.At}
	}
	return g
}

// Counts says how many tasks have each status.
type Counts = state.Counts

// PlanSummary is a plan in a list.
type PlanSummary struct {
	ID     string       `json:"id"`
	PlanID string       `json:"plan_id"`
	Title  string       `json:"title"`
	State  plan.State   `json:"state"`
	Counts state.Counts `json:"counts"`
}

func planSummary(p *state.Plan) PlanSummary {
	return PlanSummary{p.ID, p.ID, p.Title, p.State(), p.Counts()}
}
