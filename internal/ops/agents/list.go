package agents

import (
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/state"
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
	Explain: `Gives each agent's role, owner and machine, the tasks it holds, and what its last heartbeat in this clone said it was doing.`,
}, Func: runAgentList}

func runAgentList(c *ops.Call, req AgentListRequest) (res AgentListResult, err error) {
	if _, err := c.Open(); err != nil {
		return res, err
	}
	agents, err := All(c)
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
		for _, h := range p.LiveLeases() {
			AddTask(res.Agents, h.Lease.Agent, ops.TaskRef{Plan: p.ID, Task: h.Task}.String())
		}
		return nil
	})
	return res, err
}

// AddTask adds a task to the list of the agent with this id, if it is among agents.
func AddTask(agents []Agent, id, task string) {
	if i := slices.IndexFunc(agents, func(a Agent) bool { return a.AgentID == id }); i >= 0 {
		agents[i].Tasks = append(agents[i].Tasks, task)
	}
}

// All returns every agent by id. One that cannot be read becomes a warning.
func All(c *ops.Call) ([]Agent, error) {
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
		agents = append(agents, View(c, a.Identity))
	}
	return agents, nil
}
