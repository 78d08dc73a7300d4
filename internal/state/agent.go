package state

import (
	"context"
	"fmt"
	"strings"
	"time"

	"lodestar/internal/randid"
	"lodestar/internal/state/record"
	"lodestar/plan"
)

const (
	agentFile = "agent.yaml"
	// agentSuffix is the length of the hyphen and the random part that end an agent's id.
	agentSuffix = 7
	// MaxNameBytes leaves room for that suffix in an id.
	MaxNameBytes = plan.MaxIDBytes - agentSuffix
)

// Identity is an agent's record. Owner is git's user and Machine the host's name, where it last joined.
type Identity struct {
	ID           string            `yaml:"id"`
	Name         string            `yaml:"name"`
	Role         string            `yaml:"role,omitempty"`
	Parent       string            `yaml:"parent,omitempty"`
	Owner        string            `yaml:"owner,omitempty"`
	Machine      string            `yaml:"machine,omitempty"`
	Capabilities []string          `yaml:"capabilities,omitempty"`
	Meta         map[string]string `yaml:"meta,omitempty"`
	Joined       time.Time         `yaml:"joined"`
	Left         time.Time         `yaml:"left,omitempty"`
}

// Agent is one agent at one commit. Inside UpdateAgent, changes to the Identity are stored by themselves.
type Agent struct {
	Identity
	*tree
}

// NewAgentID returns a random id that starts with the name. Whoever holds the id can thus show the name, and find
// the agents of a name, without reading any record.
func NewAgentID(name string) string { return plan.MapID(name) + "-" + randid.New(agentSuffix-1) }

// Handle returns the name in an agent's id. It differs from the name only if that is not a valid id itself.
func Handle(id string) string {
	if cut := len(id) - agentSuffix; cut > 0 && id[cut] == '-' {
		return id[:cut]
	}
	return id
}

// AgentIDs lists every agent that ever joined.
func (s *Store) AgentIDs() ([]string, error) {
	refs, err := s.Git.Refs(AgentPrefix)
	ids := make([]string, len(refs))
	for i, ref := range refs {
		ids[i] = ref.Name[len(AgentPrefix):]
	}
	return ids, err
}

// FindAgents returns the id that was given if an agent has it, and otherwise the ids of the agents of that name, in
// any letter case. There are several only if clones that both used the name were synced.
func (s *Store) FindAgents(nameOrID string) ([]string, error) {
	if Handle(nameOrID) != nameOrID && plan.CheckID(nameOrID) == nil {
		if tip, err := s.Tip(AgentPrefix + nameOrID); tip != "" || err != nil {
			return []string{nameOrID}, err
		}
	}
	ids, err := s.AgentIDs()
	var found []string
	handle := plan.MapID(nameOrID)
	for _, id := range ids {
		if strings.EqualFold(Handle(id), handle) {
			found = append(found, id)
		}
	}
	return found, err
}

// Agent returns an agent as it is now, or a *NotFoundError.
func (s *Store) Agent(id string) (*Agent, error) {
	if plan.CheckID(id) != nil {
		return nil, &NotFoundError{"agent", id}
	}
	t, err := s.view(AgentPrefix + id)
	if err != nil {
		return nil, err
	}
	if t.Commit() == "" {
		return nil, &NotFoundError{"agent", id}
	}
	a := &Agent{tree: t}
	_, err = a.load()
	return a, err
}

func (a *Agent) load() (record.Record, error) {
	rec, err := a.decode(agentFile, &a.Identity)
	if err == nil && AgentPrefix+a.ID != a.ref {
		err = a.damaged(agentFile, fmt.Errorf("it names agent %q", a.ID))
	}
	return rec, err
}

// UpdateAgent makes fn's changes as one commit. For a new id, fn gets an agent with no Name. It must be safe to repeat.
func (s *Store) UpdateAgent(ctx context.Context, id string, fn func(*Agent) error) error {
	return s.update(ctx, AgentPrefix+id, func(t *tree) (err error) {
		a := &Agent{Identity: Identity{ID: id, Joined: t.now}, tree: t}
		var rec record.Record
		if t.Commit() != "" {
			rec, err = a.load()
			if err != nil {
				return err
			}
		}
		if err := fn(a); err != nil {
			return err
		}
		return t.encode(agentFile, &rec, &a.Identity)
	})
}
