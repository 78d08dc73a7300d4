package report

import (
	"context"
	"slices"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
	"lodestar/plan"
)

// timelineLength is how many of a plan's latest commits a timeline covers.
const timelineLength = 2000

// Timeline is who held what when, from the history of a plan's ref. Both lists are oldest first.
type Timeline struct {
	// Events has the commits, each of which is a revision at which the plan can be viewed.
	Events []messages.Event `json:"events"`
	// Truncated is true if the plan's history goes back further.
	Truncated bool        `json:"truncated"`
	Leases    []LeaseSpan `json:"tenures"`
}

// LeaseSpan is one lease, from its claim to its end.
type LeaseSpan struct {
	Task    string    `json:"task"`
	AgentID string    `json:"agent_id"`
	Agent   string    `json:"agent"`
	From    time.Time `json:"from"`
	// To is when it ended, or while Outcome is "holding" when it will run out.
	To time.Time `json:"to"`
	// Outcome is holding, done, released, held, cancelled or expired.
	Outcome string `json:"outcome"`
}

// timeline is a Timeline that can be read on.
type timeline struct {
	Timeline
	tip gitstore.Hash
	// byLease has each lease's place in Tenures, and open has those of the leases in the last commit that was read.
	byLease map[string]int
	open    []int
}

// Timeline reads a plan's history. Only what is new since the last call is read.
func (o *Observer) Timeline(ctx context.Context, id string) (Timeline, error) {
	o.reading.Lock()
	defer o.reading.Unlock()
	return observe(ctx, o, func(c *ops.Call) (res Timeline, err error) {
		var tip gitstore.Hash
		err = c.State.ViewPlan(id, func(p *state.Plan) error {
			tip = p.Commit()
			return nil
		})
		if err != nil {
			return res, err
		}
		t := o.timelines[id]
		delete(o.timelines, id) // one that was read only in part is of no use
		if t == nil || len(t.Events) > 2*timelineLength || !follows(c, tip, t.tip) {
			t = &timeline{byLease: map[string]int{}}
		}
		if err := t.readOn(c, id, tip); err != nil {
			return res, err
		}
		o.timelines[id] = t
		res = Timeline{lists.OrEmpty(slices.Clone(t.Events)), t.Truncated, lists.OrEmpty(slices.Clone(t.Leases))}
		for i, tenure := range res.Leases {
			if tenure.Outcome == "holding" && tenure.To.Before(c.State.Now()) {
				res.Leases[i].Outcome = "expired"
			}
		}
		slices.SortStableFunc(res.Leases, func(a, b LeaseSpan) int { return a.From.Compare(b.From) })
		return res, nil
	})
}

// follows reports whether tip has earlier in its history. If that cannot be told, the history is read anew.
func follows(c *ops.Call, tip, earlier gitstore.Hash) bool {
	contained, _ := c.State.Contains(tip, earlier)
	return contained
}

func (t *timeline) readOn(c *ops.Call, id string, tip gitstore.Hash) error {
	reader := &messages.LogReader{Call: c}
	events, err := reader.Events(state.PlanPrefix+id, t.tip, tip, timelineLength+1, time.Time{})
	if err != nil {
		return err
	}
	if len(events) > timelineLength {
		*t = timeline{Timeline: Timeline{Truncated: true}, byLease: map[string]int{}}
		events = events[1:]
	}
	for _, e := range events {
		err := c.State.ViewPlanAt(id, gitstore.Hash(e.Commit), func(p *state.Plan) error {
			t.note(c, p, e.At)
			return nil
		})
		// A commit that was damaged, or from before the plan was renamed, only lacks its leases.
		if ops.HasCode(err, ops.CorruptState, ops.NotFound) {
			continue
		}
		if err != nil {
			return err
		}
		if err := c.Ctx.Err(); err != nil {
			return err
		}
	}
	t.Events = append(t.Events, events...)
	t.tip = tip
	return nil
}

// note takes in the leases of the next commit.
func (t *timeline) note(c *ops.Call, p *state.Plan, at time.Time) {
	var open []int
	for _, h := range p.Leases() {
		i, known := t.byLease[h.Lease.ID]
		if !known {
			i = len(t.Leases)
			t.byLease[h.Lease.ID] = i
			name := c.AgentName(h.Lease.Agent)
			t.Leases = append(t.Leases, LeaseSpan{Task: h.Task, AgentID: h.Lease.Agent, Agent: name, From: h.Lease.Claimed})
		}
		t.Leases[i].To = h.Lease.Expires
		t.Leases[i].Outcome = "holding"
		open = append(open, i)
	}
	for _, i := range t.open {
		if !slices.Contains(open, i) {
			t.Leases[i].end(p.Node(t.Leases[i].Task), at)
		}
	}
	t.open = open
}

func (t *LeaseSpan) end(n *plan.Node, at time.Time) {
	status := plan.Cancelled // a task that was removed has no node
	if n != nil {
		status = n.Stored
	}
	switch {
	case status == plan.Done || status == plan.Verified:
		t.Outcome = "done"
	case at.After(t.To):
		t.Outcome = "expired"
		return
	case status == plan.Cancelled:
		t.Outcome = "cancelled"
	case status == plan.Blocked:
		t.Outcome = "held"
	default:
		t.Outcome = "released"
	}
	// A commit's time has whole seconds, and a claim's has more.
	t.To = at
	if at.Before(t.From) {
		t.To = t.From
	}
}
