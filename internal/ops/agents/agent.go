package agents

import (
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/state"
)

// Agent describes an agent.
type Agent struct {
	AgentID      string            `json:"agent_id"`
	Name         string            `json:"name"`
	Role         string            `json:"role,omitempty"`
	Parent       string            `json:"parent,omitempty"`
	Capabilities []string          `json:"capabilities,omitempty"`
	Meta         map[string]string `json:"meta,omitempty"`
	// Owner is git's user, and Machine the name of the host, where the agent last joined.
	Owner   string `json:"owner,omitempty"`
	Machine string `json:"machine,omitempty"`
	// Doing is what the agent has said in a heartbeat since its last claim. SeenAt is when it last sent one or wrote
	// state. Both are known only in the agent's own clone.
	Doing  string    `json:"doing,omitempty"`
	SeenAt time.Time `json:"seen_at,omitzero"`
	// Tasks lists what the agent holds, where agents are listed.
	Tasks []string `json:"tasks,omitempty"`
	Left  bool     `json:"left,omitempty"`
}

// Whose says whose the agent is and where it works, as far as that is known.
func (a Agent) Whose() string {
	if a.Machine == "" {
		return a.Owner
	}
	return strings.TrimSpace(a.Owner + " on " + a.Machine)
}

// View describes an agent, with what its last heartbeat in this clone said.
func View(c *ops.Call, a state.Identity) Agent {
	// One agent's long text would fill everyone's status.
	const mostDoing = 500
	activity := c.State.Activity(a.ID)
	if len(activity.Doing) > mostDoing {
		activity.Doing = strings.ToValidUTF8(activity.Doing[:mostDoing], "") + "…"
	}
	return Agent{
		AgentID: a.ID, Name: a.Name, Role: a.Role, Parent: a.Parent, Capabilities: a.Capabilities, Meta: a.Meta,
		Owner: a.Owner, Machine: a.Machine,
		Doing: activity.Doing, SeenAt: c.State.LastSeen(a.ID), Left: !a.Left.IsZero(),
	}
}
