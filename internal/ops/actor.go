package ops

import (
	"slices"

	"lodestar/internal/state"
	"lodestar/plan"
)

// identify looks up the acting agent, if there is one. People need none to manage plans.
func (c *call) identify() error {
	if _, err := c.open(); err != nil || c.actorKnown {
		return err
	}
	name := c.env.Agent
	if name == "" {
		joined, err := c.joinedHere()
		if err != nil || len(joined) != 1 {
			c.actorKnown = true
			return err
		}
		name = joined[0]
	}
	agent, err := c.findAgent(name)
	switch {
	case err == nil && agent.Left.IsZero():
		c.actor = agent
	case c.env.Agent == "" && (err == nil || hasCode(err, NotFound)):
	case err == nil:
		return refuse(NotFound, "agent %s has left", agent.Name).try(c.cmd("agent.join", "--name", agent.Name))
	case hasCode(err, NotFound):
		return Classify(err).try(c.cmd("agent.join", "--name="+name))
	default:
		return err
	}
	c.actorKnown = true
	return nil
}

func (c *call) joinedHere() ([]string, error) {
	if c.env.Elsewhere {
		return nil, nil
	}
	return c.state.JoinedHere()
}

// requireActor looks up the acting agent, and refuses to guess.
func (c *call) requireActor() error {
	if err := c.identify(); err != nil || c.actor != nil {
		return err
	}
	joined, err := c.joinedHere()
	if err != nil {
		return err
	}
	if len(joined) > 1 {
		names := handles(joined)
		return refuse(Ambiguous, "several agents joined in this worktree (%s): say which is acting, with --agent or LODESTAR_AGENT", Few(names)).
			with(Details{Candidates: names})
	}
	refusal := refuse(Usage, "no agent is acting: pass --agent, set LODESTAR_AGENT, or join in this worktree")
	if c.env.Served {
		return refuse(Usage, `no agent is acting: join, and then pass the name as "agent" on every call`).try(c.cmd("agent.join"))
	}
	if ids, _ := c.state.AgentIDs(); len(ids) > 0 {
		// Joining without a name would make a new agent, which holds none of the caller's tasks.
		refusal.Message += " under the same name as before; the agents are " + Few(handles(ids))
		return refusal.with(Details{Candidates: handles(upTo(ids, defaultLimit))}).try(c.cmd("agent.list"))
	}
	return refusal.try(c.cmd("agent.join"))
}

func handles(ids []string) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = state.Handle(id)
	}
	return names
}

// findAgent returns the agent with this name or id. Of several with one name, those that left do not count.
func (c *call) findAgent(nameOrID string) (*state.Agent, error) {
	ids, err := c.state.FindAgents(nameOrID)
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		all, err := c.state.AgentIDs()
		if err != nil {
			return nil, err
		}
		return nil, missing("agent", nameOrID, handles(all)).try(c.cmd("agent.list"))
	}
	agents := make([]*state.Agent, len(ids))
	for i, id := range ids {
		if agents[i], err = c.state.Agent(id); err != nil {
			return nil, err
		}
	}
	first := agents[0]
	switch present := slices.DeleteFunc(agents, func(a *state.Agent) bool { return !a.Left.IsZero() }); len(present) {
	case 0:
		return first, nil
	case 1:
		return present[0], nil
	}
	return nil, refuse(Ambiguous, "several agents are called %q: use an id (%s)", nameOrID, Few(ids)).with(Details{Candidates: ids})
}

func (c *call) actorID() string {
	if c.actor == nil {
		return ""
	}
	return c.actor.ID
}

// asActor appends to a command's arguments the flag that makes it act as the same agent.
func (c *call) asActor(args ...string) []string {
	switch {
	case c.actor == nil:
		return args
	case plan.CheckID(c.env.Agent) == nil:
		return append(args, "--agent", c.env.Agent)
	}
	return append(args, "--agent", c.actor.ID)
}

// agentName returns the name of the agent with this id, reading its record only if the id cannot tell.
func (c *call) agentName(id string) string {
	const mappedSuffix = 8
	handle := state.Handle(id)
	if cut := len(handle) - mappedSuffix; cut == 0 || cut > 0 && handle[cut-1] == '-' {
		if agent, err := c.state.Agent(id); err == nil {
			return agent.Name
		}
	}
	return handle
}

func (c *call) stamp(p *state.Plan) plan.Stamp { return plan.Stamp{By: c.actorID(), At: p.Now()} }
