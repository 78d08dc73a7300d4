package agents

import (
	"cmp"
	"maps"
	"os"
	"strings"
	"time"
	"unicode"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/randid"
	"lodestar/internal/state"
)

// AgentJoinRequest introduces an agent.
type AgentJoinRequest struct {
	Name         string   `json:"name,omitempty" jsonschema:"a name that is unique in this clone"`
	Role         string   `json:"role,omitempty" jsonschema:"what the agent is for, such as coder or reviewer"`
	Parent       string   `json:"parent,omitempty" value:"AGENT" jsonschema:"the agent that started this one"`
	Capabilities []string `json:"capabilities,omitempty" flag:"capability" jsonschema:"something the agent can do"`
	Meta         []string `json:"meta,omitempty" value:"KEY=VALUE" jsonschema:"a pair to keep with the agent"`
	New          bool     `json:"new,omitempty" jsonschema:"make a new agent instead of resuming one"`
}

// AgentJoinResult is the agent that joined.
type AgentJoinResult struct {
	Agent
	// Resumed is true if the agent had joined before.
	Resumed bool `json:"resumed"`
	// Holding lists the tasks on which a resumed agent still has a lease.
	Holding []ops.Claim `json:"holding,omitempty"`
}

// AgentJoin introduces an agent, or resumes it.
var AgentJoin = ops.Op[AgentJoinRequest, AgentJoinResult]{Info: ops.Info{
	Name: "agent.join", Effect: ops.Writes, Summary: "Join as an agent, or resume one",
	Explain: `Joining again with the same name resumes the agent and lists the tasks it holds.
Later commands act as --agent, else LODESTAR_AGENT, else the only agent that joined in this worktree.
Sub-agents that share a directory each need a name of their own.`,
}, Func: runAgentJoin}

func runAgentJoin(c *ops.Call, req AgentJoinRequest) (res AgentJoinResult, err error) {
	if _, err := c.Open(); err != nil {
		return res, err
	}
	meta := map[string]string{}
	for _, pair := range req.Meta {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return res, ops.Refuse(ops.InvalidInput, "meta %q is not KEY=VALUE", pair)
		}
		meta[key] = value
	}
	var parent string
	if req.Parent != "" {
		found, err := c.FindAgent(req.Parent)
		if err != nil {
			return res, err
		}
		parent = found.ID
	}
	// Two agents of one name would have different refs, so the ref's own lock cannot keep names unique.
	unlock, err := c.State.Git.Lock(c.Ctx, "join")
	if err != nil {
		return res, err
	}
	defer unlock()
	id, name, err := joinAs(c, req)
	if err != nil {
		return res, err
	}
	if id == parent {
		return res, ops.Refuse(ops.InvalidInput, "%s cannot be its own parent: give the sub-agent another --name, or --new",
			state.Handle(id))
	}
	machine, _ := os.Hostname() // it is only shown
	err = c.State.UpdateAgent(c.Ctx, id, func(a *state.Agent) error {
		res.Resumed = a.Name != ""
		a.Name = cmp.Or(a.Name, name)
		a.Role = cmp.Or(req.Role, a.Role)
		a.Parent = cmp.Or(parent, a.Parent)
		a.Owner = c.GitUser()
		a.Machine = machine
		a.Left = time.Time{}
		if len(req.Capabilities) > 0 {
			a.Capabilities = lists.Unique(req.Capabilities)
		}
		merged := map[string]string{}
		maps.Copy(merged, a.Meta)
		maps.Copy(merged, meta)
		a.Meta = merged
		c.Actor, c.ActorKnown, c.ActorStale = a, true, true
		a.Describe(c.Event("", "join"))
		return nil
	})
	if err != nil {
		return res, err
	}
	if !c.Env.Elsewhere {
		if err := c.State.JoinHere(id); err != nil {
			return res, err
		}
	}
	res.Agent = View(c, c.Actor.Identity)
	c.Env.Agent = name
	if res.Resumed {
		res.Holding, err = c.Leases()
		if err != nil {
			return res, err
		}
	}
	if len(res.Holding) > 0 {
		c.Suggest(c.Command("task.show", res.Holding[0].Ref()))
	}
	c.Suggest(c.Command("task.next"), c.Command("status", c.AsActor()...))
	return res, nil
}

// joinAs decides which agent is joining.
func joinAs(c *ops.Call, req AgentJoinRequest) (id, name string, err error) {
	name = strings.TrimSpace(req.Name)
	if name == "" && !req.New {
		name = c.Env.Agent
		if name == "" {
			if err := c.RequireActor(); ops.HasCode(err, ops.Ambiguous) {
				const several = "several agents joined in this worktree: resume one with --name, or add one with --new"
				refusal := ops.Refuse(ops.Ambiguous, several).With(ops.Classify(err).Details)
				return "", "", refusal.Try(c.Command("agent.join", "--new"))
			}
			name = c.ActorID()
		}
	}
	if name == "" {
		name = "agent" + randid.New(4)
	}
	if len(name) > state.MaxNameBytes {
		return "", "", ops.Refuse(ops.TooLarge, "the name has %d bytes, and the limit is %d", len(name), state.MaxNameBytes)
	}
	if strings.ContainsFunc(name, unicode.IsControl) {
		return "", "", ops.Refuse(ops.InvalidInput, "name %q holds a control character", name)
	}
	known, err := c.FindAgent(name)
	switch {
	case ops.HasCode(err, ops.NotFound):
		return state.NewAgentID(name), name, nil
	case err != nil:
		return "", "", err
	case req.New:
		const taken = "an agent is already called %q: choose another name, or resume it"
		resume := c.Command("agent.join", "--name="+known.Name)
		return "", "", ops.Refuse(ops.AlreadyExists, taken, known.Name).Try(resume)
	}
	return known.ID, name, nil
}
