package agents

import (
	"cmp"
	"slices"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// AgentListRequest asks for a page of agents.
type AgentListRequest struct {
	All bool `json:"all,omitempty" jsonschema:"include agents that have left"`
	ops.Page
}

// AgentListResult is a page of agents.
type AgentListResult struct {
	Agents []Agent `json:"agents"`
	Total  int     `json:"total"`
	Cursor string  `json:"cursor"`
}

// AgentList lists the agents.
var AgentList = ops.Op[AgentListRequest, AgentListResult]{Info: ops.Info{
	Name: "agent.list", Effect: ops.Reads, Summary: "List the agents",
	Explain: `Gives each agent's role, the tasks it holds, and what its last heartbeat in this clone said it was doing.`,
}, Func: runAgentList}

func runAgentList(c *ops.Call, req AgentListRequest) (res AgentListResult, err error) {
	if _, err := c.Open(); err != nil {
		return res, err
	}
	agents, err := AllAgents(c)
	if err != nil {
		return res, err
	}
	agents = slices.DeleteFunc(agents, func(a Agent) bool { return a.Left && !req.All })
	res.Total = len(agents)
	res.Agents, res.Cursor, err = ops.CutPage(c, req.Page, agents, func(a Agent) string { return a.AgentID })
	if err != nil {
		return res, err
	}
	err = c.EachOpenPlan(func(p *state.Plan) error {
		for _, h := range p.LiveHolds() {
			NoteHolding(res.Agents, h.Lease.Agent, ops.TaskRef{Plan: p.ID, Task: h.Task}.String())
		}
		return nil
	})
	return res, err
}

// NoteHolding adds a task to the list of the agent with this id, if it is among agents.
func NoteHolding(agents []Agent, id, task string) {
	if i := slices.IndexFunc(agents, func(a Agent) bool { return a.AgentID == id }); i >= 0 {
		agents[i].Tasks = append(agents[i].Tasks, task)
	}
}

// AllAgents returns every agent by id. One that cannot be read becomes a warning.
func AllAgents(c *ops.Call) ([]Agent, error) {
	ids, err := c.State.AgentIDs()
	if err != nil {
		return nil, err
	}
	agents := []Agent{}
	for _, id := range ids {
		a, err := c.State.Agent(id)
		if err != nil {
			c.Warn("left out agent %s: %v (see: lodestar doctor)", id, err)
			continue
		}
		agents = append(agents, AgentView(c, a.Identity))
	}
	return agents, nil
}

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
	Name: "agent.heartbeat", Effect: ops.Writes, Summary: "Say what the agent is doing, and keep a lease alive",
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
	held, err := c.Holding()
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

// AgentLeaveResult reports an agent's leaving.
type AgentLeaveResult struct {
	AgentID string `json:"agent_id"`
	Name    string `json:"name"`
	// Released lists the tasks that it still held.
	Released []string `json:"released"`
}

// AgentLeave releases an agent's tasks and retires it.
var AgentLeave = ops.Op[struct{}, AgentLeaveResult]{Info: ops.Info{
	Name: "agent.leave", Effect: ops.Destroys, Summary: "Release the agent's tasks, and leave",
	Explain: `Run "task save" first on unfinished work. Joining again with the same name brings the agent back, with its messages.`,
}, Func: runAgentLeave}

func runAgentLeave(c *ops.Call, _ struct{}) (res AgentLeaveResult, err error) {
	if err := c.RequireActor(); err != nil {
		if ops.HasCode(err, ops.NotFound) {
			if gone, findErr := c.FindAgent(c.Env.Agent); findErr == nil {
				return AgentLeaveResult{gone.ID, gone.Name, []string{}}, nil
			}
		}
		return res, err
	}
	held, err := c.Holding()
	if err != nil {
		return res, err
	}
	res = AgentLeaveResult{c.Actor.ID, c.Actor.Name, []string{}}
	for _, claim := range held {
		ref := ops.TaskRef{Plan: claim.Plan, Task: claim.TaskID}
		_, err := c.UpdateTask(ref, "release", func(_ *state.Plan, t *plan.Task) error {
			if t.Progress.Fence(c.Actor.ID, claim.LeaseID) == nil {
				t.Progress.Release()
			}
			return nil
		})
		if err != nil {
			return res, err
		}
		res.Released = append(res.Released, claim.Ref())
	}
	err = c.State.UpdateAgent(c.Ctx, c.Actor.ID, func(a *state.Agent) error {
		a.Left = a.Now()
		a.Describe(c.Event("", "leave"))
		return nil
	})
	c.ActorStale = true
	if err != nil {
		return res, err
	}
	c.State.Forget(res.AgentID)
	return res, nil
}
