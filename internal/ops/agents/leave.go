package agents

import (
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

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
	held, err := c.Leases()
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
		c.Actor.Left = a.Left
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
