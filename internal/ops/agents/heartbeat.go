package agents

import (
	"cmp"
	"slices"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// AgentHeartbeatRequest is a sign of life.
type AgentHeartbeatRequest struct {
	Doing *string `json:"doing,omitempty" cli:"text" jsonschema:"what the agent is doing now"`
	Lease string  `json:"lease,omitempty" jsonschema:"a lease to keep alive"`
}

// AgentHeartbeatResult reports a heartbeat.
type AgentHeartbeatResult struct {
	AgentID string `json:"agent_id"`
	Doing   string `json:"doing"`
	// Extended is true if the named lease was extended, and ExpiresAt is when it ends.
	Extended  bool      `json:"extended"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// AgentHeartbeat records a sign of life.
var AgentHeartbeat = ops.Op[AgentHeartbeatRequest, AgentHeartbeatResult]{Info: ops.Info{
	Name: "agent.heartbeat", Effect: ops.Writes,
	Summary: "Say what the agent is doing, and keep its claim from running out",
	Explain: `Status shows --doing. A heartbeat makes no commit, except that it extends the lease named by --lease or LODESTAR_LEASE once that is half spent.`,
}, Func: runAgentHeartbeat}

func runAgentHeartbeat(c *ops.Call, req AgentHeartbeatRequest) (res AgentHeartbeatResult, err error) {
	if err := c.RequireActor(); err != nil {
		return res, err
	}
	activity := c.State.Activity(c.Actor.ID)
	activity.At = c.State.Now()
	if req.Doing != nil {
		activity.Doing = *req.Doing
	}
	res = AgentHeartbeatResult{AgentID: c.Actor.ID, Doing: activity.Doing}
	named := cmp.Or(req.Lease, c.Env.Lease)
	if err := c.State.SetActivity(c.Actor.ID, activity); err != nil || named == "" {
		return res, err
	}
	held, err := c.Leases()
	i := slices.IndexFunc(held, func(claim ops.Claim) bool { return claim.LeaseID == named })
	if i < 0 {
		if err != nil {
			return res, err
		}
		lost := ops.Refuse(ops.LeaseLost, "%s holds no lease %q: it has ended or was replaced", c.Actor.Name, named)
		return res, lost.Try(c.Command("status", c.AsActor()...))
	}
	ref := ops.TaskRef{Plan: held[i].Plan, Task: held[i].TaskID}
	h := &ops.Holder{Call: c, Ref: ref, AgentID: c.Actor.ID, LeaseID: named}
	_, err = c.UpdateTask(h.Ref, "renew", func(p *state.Plan, t *plan.Task) error {
		if err := h.Fence(p, t); err != nil {
			return err
		}
		res.Extended = t.Progress.Lease.HalfSpent(p.Now())
		if res.Extended {
			t.Progress.Lease.Extend(p.Now())
		}
		res.ExpiresAt = t.Progress.Lease.Expires
		return nil
	})
	return res, err
}
