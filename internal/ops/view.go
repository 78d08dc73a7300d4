package ops

import (
	"fmt"
	"slices"
	"time"

	"lodestar/internal/flow"
	"lodestar/internal/lists"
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
func (t TaskSummary) Ref() string { return TaskRef{t.Plan, t.ID}.String() }

const brokenReason = "it is in a dependency cycle, or depends on a task that does not exist"

// TaskSummary describes a task from the index. Only a held task's record is read, for its reason.
func (c *Call) TaskSummary(p *state.Plan, n *plan.Node) (TaskSummary, error) {
	s := TaskSummary{
		ID: n.ID, Plan: p.ID, Title: n.Title, Status: p.Status(n), Priority: n.Priority,
		DependsOn: lists.OrEmpty(n.DependsOn), Parent: n.Parent, Labels: n.Labels,
	}
	if l := p.LiveLease(n.ID); l != nil {
		s.Holder, s.ExpiresAt = c.AgentName(l.Agent), l.Expires
	}
	if s.Status != plan.Blocked {
		return s, nil
	}
	s.BlockedBy = p.BlockedBy(n)
	if n.Broken {
		s.Reason = brokenReason
	}
	if IsHeld(p, n) {
		t, err := p.Task(n.ID)
		if err != nil {
			return s, err
		}
		s.Held, s.Reason = true, t.Progress.Reason
	}
	return s, nil
}

// TaskSummaries describes several tasks from the index.
func (c *Call) TaskSummaries(p *state.Plan, nodes []*plan.Node) ([]TaskSummary, error) {
	all := make([]TaskSummary, len(nodes))
	for i, n := range nodes {
		var err error
		all[i], err = c.TaskSummary(p, n)
		if err != nil {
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

// ItemsOf describes the items of a checklist.
func ItemsOf(checklist plan.Checklist) []Item {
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

// LeaseView describes a lease.
func (c *Call) LeaseView(l lease.Lease) Lease {
	return Lease{l.ID, l.Agent, c.AgentName(l.Agent), l.Claimed, l.Expires}
}

// Claim is a task that is being worked on.
type Claim struct {
	TaskID string `json:"task_id"`
	Plan   string `json:"plan"`
	Title  string `json:"title"`
	Lease
}

// Ref returns the task's full name.
func (c Claim) Ref() string { return TaskRef{c.Plan, c.TaskID}.String() }

// ClaimView describes a task that is being worked on.
func (c *Call) ClaimView(p *state.Plan, h state.TaskLease) Claim {
	return Claim{h.Task, p.ID, h.Title, c.LeaseView(h.Lease)}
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

// GuidanceOf returns what a task tells whoever works on it.
func (c *Call) GuidanceOf(t *plan.Task) Guidance {
	g := Guidance{
		Acceptance: t.Acceptance, Locks: t.Locks, CommitMessage: t.CommitMessage, References: t.References,
		Artifacts: t.Artifacts, Rollback: t.Rollback, Branch: t.Progress.Branch, EarlierBranches: t.Progress.Former,
	}
	if s := t.Savepoint; s != nil {
		g.Savepoint = &Savepoint{s.Summary, s.NextAction, c.AgentName(s.By), s.At}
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
	// After is the plan whose work the target must have before this one starts. A started plan has none.
	After string `json:"after,omitempty"`
}

// SummarizePlan describes a plan for a list.
func SummarizePlan(p *state.Plan) PlanSummary {
	return PlanSummary{p.ID, p.ID, p.Title, p.State(), p.Counts(), p.Life.After}
}

// FlowState is where a flow stands.
type FlowState struct {
	Plan   string      `json:"plan"`
	TaskID string      `json:"task_id,omitempty"`
	Flow   string      `json:"flow"`
	Status flow.Status `json:"status"`
	// Stage is "end" once the flow has finished.
	Stage string `json:"stage"`
	Role  string `json:"role"`
	// Failures counts the answers that this stage has turned back.
	Failures int    `json:"failures,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// Subject returns the name of what the flow runs on.
func (s FlowState) Subject() string {
	if s.TaskID == "" {
		return s.Plan
	}
	return TaskRef{s.Plan, s.TaskID}.String()
}

// FlowStateOf says where the flow with this history stands.
func FlowStateOf(ref TaskRef, h flow.History) FlowState {
	last := h.Last()
	return FlowState{ref.Plan, ref.Task, last.Flow, last.Status, last.Stage, last.Role, len(h.Failures()), last.Reason}
}

// NeedKind says what a person is needed for.
type NeedKind string

// The kinds.
const (
	// NeedDecision is a task or a flow that is held, NeedAnswer a task's question or a flow's stage that is a
	// person's, and NeedReview a task that is done and not verified.
	NeedDecision NeedKind = "decision"
	NeedAnswer   NeedKind = "answer"
	NeedReview   NeedKind = "review"
	// NeedStart is a plan that is validated or paused, and NeedMerge one that is complete or halfway through its merge.
	NeedStart NeedKind = "start"
	NeedMerge NeedKind = "merge"
	// NeedPermission is a built-in worker's ask. Its plan is empty if no supervisor started the worker.
	NeedPermission NeedKind = "permission"
	// NeedSignOff is a task that is done, or a plan that is complete, and lacks a person's sign-off.
	NeedSignOff NeedKind = "sign_off"
	// NeedConflict is finished work that conflicts with the branch it is to go to, and NeedFix finished work that has
	// failed a check on its way there.
	NeedConflict NeedKind = "conflict"
	NeedFix      NeedKind = "fix"
)

// Need is something that waits for a person.
type Need struct {
	Kind   NeedKind `json:"kind"`
	Plan   string   `json:"plan"`
	TaskID string   `json:"task_id,omitempty"`
	Reason string   `json:"reason"`
	// Cmd is the command that settles it, or shows more.
	Cmd string `json:"cmd"`
	// Intent names the operation that Cmd runs, as in Next.
	Intent string `json:"intent"`
	// Key stays the same while this waits, and differs when the same task or plan begins to wait anew.
	Key string `json:"key"`
	// Commit is the work of a task that is done.
	Commit string `json:"commit,omitempty"`
	// QuestionID is set for a task's question, with its text and the answers that it offers.
	QuestionID string   `json:"question_id,omitempty"`
	Question   string   `json:"question,omitempty"`
	Options    []string `json:"options,omitempty"`
}

// Subject returns the name of the task or the plan.
func (n Need) Subject() string { return FlowState{Plan: n.Plan, TaskID: n.TaskID}.Subject() }

// PlanRequest names a plan.
type PlanRequest struct {
	Plan string `json:"plan" cli:"arg" jsonschema:"the plan's id"`
}

// Unverified returns some of the tasks that wait to be verified. A parent that is done through its children does not.
func Unverified(p *state.Plan, limit int) []*plan.Node {
	return slices.DeleteFunc(p.WithStatus(plan.Done, limit), func(n *plan.Node) bool { return n.Stored != plan.Done })
}

// LeasesIn returns the acting agent's leases in a plan. One that ran out counts, since nobody has taken it.
func (c *Call) LeasesIn(p *state.Plan) (claims []Claim) {
	for _, h := range p.Leases() {
		if h.Lease.Agent == c.ActorID() {
			claims = append(claims, c.ClaimView(p, h))
		}
	}
	return claims
}

// Leases returns the acting agent's leases in every open plan.
func (c *Call) Leases() (claims []Claim, err error) {
	err = c.EachOpenPlan(func(p *state.Plan) error {
		claims = append(claims, c.LeasesIn(p)...)
		return nil
	})
	return claims, err
}

// TaskKey sorts tasks by plan, then in file order.
func TaskKey(planID string, n *plan.Node) string {
	return fmt.Sprintf("%s %09d %s", planID, n.Order, n.ID)
}

// Spending is what models' work has cost.
type Spending = state.Usage

// Effort is the time, the attempts and the cost that have gone into a task or a plan.
type Effort = state.Effort
