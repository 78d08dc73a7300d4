package ops

import (
	"cmp"
	"slices"
	"time"

	"lodestar/internal/state"
	"lodestar/plan"
)

// AgentListRequest asks for a page of agents.
type AgentListRequest struct {
	All bool `json:"all,omitempty" jsonschema:"include agents that have left"`
	Page
}

// AgentListResult is a page of agents.
type AgentListResult struct {
	Agents []Agent `json:"agents"`
	Total  int     `json:"total"`
	Cursor string  `json:"cursor"`
}

// AgentList lists the agents.
var AgentList = Op[AgentListRequest, AgentListResult]{Info{
	Name: "agent.list", Effect: Reads, Summary: "List the agents",
	Explain: `Gives each agent's role, the tasks it holds, and what its last heartbeat in this clone said it was doing.`,
}, runAgentList}

func runAgentList(c *call, req AgentListRequest) (res AgentListResult, err error) {
	if _, err := c.open(); err != nil {
		return res, err
	}
	agents, err := c.allAgents()
	if err != nil {
		return res, err
	}
	agents = slices.DeleteFunc(agents, func(a Agent) bool { return a.Left && !req.All })
	res.Total = len(agents)
	if res.Agents, res.Cursor, err = cut(c, req.Page, agents, func(a Agent) string { return a.AgentID }); err != nil {
		return res, err
	}
	err = c.eachOpenPlan(func(p *state.Plan) error {
		for _, h := range p.LiveHolds() {
			noteHolding(res.Agents, h.Lease.Agent, taskRef{p.ID, h.Task}.String())
		}
		return nil
	})
	return res, err
}

func noteHolding(agents []Agent, id, task string) {
	if i := slices.IndexFunc(agents, func(a Agent) bool { return a.AgentID == id }); i >= 0 {
		agents[i].Tasks = append(agents[i].Tasks, task)
	}
}

// allAgents returns every agent by id. One that cannot be read becomes a warning.
func (c *call) allAgents() ([]Agent, error) {
	ids, err := c.state.AgentIDs()
	agents := []Agent{}
	for _, id := range ids {
		if a, err := c.state.Agent(id); err == nil {
			agents = append(agents, c.agentView(a.Identity))
		} else {
			c.warn("left out agent %s: %v (see: lodestar doctor)", id, err)
		}
	}
	return agents, err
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
var AgentHeartbeat = Op[AgentHeartbeatRequest, AgentHeartbeatResult]{Info{
	Name: "agent.heartbeat", Effect: Writes, Summary: "Say what the agent is doing, and keep a lease alive",
	Explain: `Status shows --doing. A heartbeat makes no commit, except that it extends the lease named by --lease or LODESTAR_LEASE once that is half spent.`,
}, runAgentHeartbeat}

func runAgentHeartbeat(c *call, req AgentHeartbeatRequest) (res AgentHeartbeatResult, err error) {
	if err := c.requireActor(); err != nil {
		return res, err
	}
	activity := c.state.Activity(c.actor.ID)
	if activity.At = c.state.Now(); req.Doing != nil {
		activity.Doing = *req.Doing
	}
	res = AgentHeartbeatResult{AgentID: c.actor.ID, Doing: activity.Doing}
	named := cmp.Or(req.Lease, c.env.Lease)
	if err := c.state.SetActivity(c.actor.ID, activity); err != nil || named == "" {
		return res, err
	}
	held, err := c.holding()
	i := slices.IndexFunc(held, func(claim Claim) bool { return claim.LeaseID == named })
	if i < 0 {
		return res, cmp.Or(err, error(refuse(LeaseLost, "%s holds no lease %q: it has ended or was replaced", c.actor.Name, named).try(c.cmd("status", c.asActor()...))))
	}
	h := &holder{call: c, ref: taskRef{held[i].Plan, held[i].TaskID}, agent: c.actor.ID, lease: named}
	_, err = c.updateTask(h.ref, "renew", func(p *state.Plan, t *plan.Task) error {
		if err := h.fence(p, t); err != nil {
			return err
		}
		if res.Extended = t.Progress.Lease.HalfSpent(p.Now()); res.Extended {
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
var AgentLeave = Op[struct{}, AgentLeaveResult]{Info{
	Name: "agent.leave", Effect: Destroys, Summary: "Release the agent's tasks, and leave",
	Explain: `Run "task save" first on unfinished work. Joining again with the same name brings the agent back, with its messages.`,
}, runAgentLeave}

func runAgentLeave(c *call, _ struct{}) (res AgentLeaveResult, err error) {
	if err := c.requireActor(); err != nil {
		if hasCode(err, NotFound) {
			if gone, findErr := c.findAgent(c.env.Agent); findErr == nil {
				return AgentLeaveResult{gone.ID, gone.Name, []string{}}, nil
			}
		}
		return res, err
	}
	held, err := c.holding()
	if err != nil {
		return res, err
	}
	res = AgentLeaveResult{c.actor.ID, c.actor.Name, []string{}}
	for _, claim := range held {
		_, err := c.updateTask(taskRef{claim.Plan, claim.TaskID}, "release", func(_ *state.Plan, t *plan.Task) error {
			if t.Progress.Fence(c.actor.ID, claim.LeaseID) == nil {
				t.Progress.Release()
			}
			return nil
		})
		if err != nil {
			return res, err
		}
		res.Released = append(res.Released, claim.Ref())
	}
	err = c.state.UpdateAgent(c.ctx, c.actor.ID, func(a *state.Agent) error {
		a.Left = a.Now()
		a.Describe(c.event("", "leave"))
		return nil
	})
	if c.actorStale = true; err == nil {
		c.state.Forget(res.AgentID)
	}
	return res, err
}
