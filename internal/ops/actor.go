package ops

import (
	"slices"

	"lodestar/internal/lists"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Identify looks up the acting agent, if there is one. People need none to manage plans.
func (c *Call) Identify() error {
	if _, err := c.Open(); err != nil || c.ActorKnown {
		return err
	}
	if c.Env.Agent == "" {
		return c.identifyJoined()
	}
	agent, err := c.FindAgent(c.Env.Agent)
	if HasCode(err, NotFound) {
		return Classify(err).Try(c.Command("agent.join", "--name="+c.Env.Agent))
	}
	if err != nil {
		return err
	}
	if !agent.Left.IsZero() {
		return Refuse(NotFound, "agent %s has left", agent.Name).Try(c.Command("agent.join", "--name", agent.Name))
	}
	c.Actor = agent
	c.ActorKnown = true
	return nil
}

// identifyJoined takes the only agent that joined in this worktree for the actor, if it has not left.
func (c *Call) identifyJoined() error {
	joined, err := c.JoinedHere()
	if err != nil || len(joined) != 1 {
		c.ActorKnown = true
		return err
	}
	agent, err := c.FindAgent(joined[0])
	if err != nil && !HasCode(err, NotFound) {
		return err
	}
	if err == nil && agent.Left.IsZero() {
		c.Actor = agent
	}
	c.ActorKnown = true
	return nil
}

// JoinedHere returns the ids of the agents that joined in the caller's worktree.
func (c *Call) JoinedHere() ([]string, error) {
	if c.Env.Elsewhere {
		return nil, nil
	}
	return c.State.JoinedHere()
}

// RequireActor looks up the acting agent, and refuses to guess.
func (c *Call) RequireActor() error {
	if err := c.Identify(); err != nil || c.Actor != nil {
		return err
	}
	joined, err := c.JoinedHere()
	if err != nil {
		return err
	}
	if len(joined) > 1 {
		names := handles(joined)
		return Refuse(Ambiguous, "several agents joined in this worktree (%s): say which is acting, "+
			"with --agent or LODESTAR_AGENT", phrase.Few(names)).With(Details{Candidates: names})
	}
	refusal := Refuse(Usage, "no agent is acting: pass --agent, set LODESTAR_AGENT, or join in this worktree")
	if c.Env.Served {
		return Refuse(Usage, `no agent is acting: join, and then pass the name as "agent" on every call`).Try(c.Command("agent.join"))
	}
	if ids, _ := c.State.AgentIDs(); len(ids) > 0 {
		// Joining without a name would make a new agent, which holds none of the caller's tasks.
		refusal.Message += " under the same name as before; the agents are " + phrase.Few(handles(ids))
		return refusal.With(Details{Candidates: handles(lists.UpTo(ids, DefaultLimit))}).Try(c.Command("agent.list"))
	}
	return refusal.Try(c.Command("agent.join"))
}

func handles(ids []string) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = state.Handle(id)
	}
	return names
}

// FindAgent returns the agent with this name or id. Of several with one name, those that left do not count.
func (c *Call) FindAgent(nameOrID string) (*state.Agent, error) {
	ids, err := c.State.FindAgents(nameOrID)
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		all, err := c.State.AgentIDs()
		if err != nil {
			return nil, err
		}
		return nil, UnknownName("agent", nameOrID, handles(all)).Try(c.Command("agent.list"))
	}
	agents := make([]*state.Agent, len(ids))
	for i, id := range ids {
		agents[i], err = c.State.Agent(id)
		if err != nil {
			return nil, err
		}
	}
	first := agents[0]
	present := slices.DeleteFunc(agents, func(a *state.Agent) bool { return !a.Left.IsZero() })
	switch len(present) {
	case 0:
		return first, nil
	case 1:
		return present[0], nil
	}
	return nil, Refuse(Ambiguous, "several agents are called %q: use an id (%s)", nameOrID, phrase.Few(ids)).
		With(Details{Candidates: ids})
}

// ActorID returns the id of the acting agent, or "" if there is none.
func (c *Call) ActorID() string {
	if c.Actor == nil {
		return ""
	}
	return c.Actor.ID
}

// AsActor appends to a command's arguments the flag that makes it act as the same agent.
func (c *Call) AsActor(args ...string) []string {
	switch {
	case c.Actor == nil:
		return args
	case plan.CheckID(c.Env.Agent) == nil:
		return append(args, "--agent", c.Env.Agent)
	}
	return append(args, "--agent", c.Actor.ID)
}

// AgentName returns the name of the agent or the person with this id, reading a record only if the id cannot tell.
func (c *Call) AgentName(id string) string {
	if name, isPerson := state.PersonName(id); isPerson {
		return name
	}
	const mappedSuffix = 8
	handle := state.Handle(id)
	if cut := len(handle) - mappedSuffix; cut == 0 || cut > 0 && handle[cut-1] == '-' {
		if agent, err := c.State.Agent(id); err == nil {
			return agent.Name
		}
	}
	return handle
}

// Stamp says who makes a change to p, and when.
func (c *Call) Stamp(p *state.Plan) plan.Stamp { return plan.Stamp{By: c.Author(), At: p.Now()} }
