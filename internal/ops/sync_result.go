package ops

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
)

// MovedRef is a ref that a sync moved.
type MovedRef struct {
	Ref  string `json:"ref"`
	From string `json:"from,omitempty"`
	To   string `json:"to"`
	// Merged is true if two histories were joined.
	Merged bool `json:"merged,omitempty"`
}

// Overruled is a change that lost to another clone's.
type Overruled struct {
	Ref     string `json:"ref"`
	Plan    string `json:"plan,omitempty"`
	Task    string `json:"task,omitempty"`
	AgentID string `json:"agent_id,omitempty"`
	Agent   string `json:"agent,omitempty"`
	// Kind is claim, status, field, file or renamed. Name is then the field, the file or the new id.
	Kind    string `json:"kind"`
	Name    string `json:"name,omitempty"`
	Message string `json:"message"`
}

// SyncResult says what moved, and who was overruled.
type SyncResult struct {
	Remote    string      `json:"remote"`
	Pulled    []MovedRef  `json:"pulled"`
	Pushed    []MovedRef  `json:"pushed"`
	Overruled []Overruled `json:"overruled"`
}

// SyncResult describes what an exchange did, and warns of the changes that were overruled.
func (c *Call) SyncResult(remote *exchange.Remote) SyncResult {
	moved := func(all []exchange.Moved) []MovedRef {
		refs := make([]MovedRef, len(all))
		for i, m := range all {
			refs[i] = MovedRef{m.Ref, string(m.From), string(m.To), m.Merged}
		}
		return refs
	}
	res := SyncResult{remote.Name, moved(remote.Report.Pulled), moved(remote.Report.Pushed), []Overruled{}}
	for _, o := range remote.Report.Overruled {
		res.Overruled = append(res.Overruled, describeOverruled(o))
	}
	for _, o := range lists.UpTo(res.Overruled, DefaultLimit) {
		c.Warn("%s", o.Message)
	}
	for _, warning := range remote.Report.Warnings {
		c.Warn("%s", warning)
	}
	return res
}

func describeOverruled(o exchange.Overruled) Overruled {
	d := Overruled{Ref: o.Ref, Task: o.Task, AgentID: o.Agent, Agent: state.Handle(o.Agent)}
	subject := strings.TrimPrefix(o.Ref, state.RefPrefix)
	if id, ok := strings.CutPrefix(o.Ref, state.PlanPrefix); ok {
		d.Plan, subject = id, strings.TrimSuffix(id+"/"+o.Task, "/")
	}
	d.Kind, d.Name = string(o.Kind), o.Name
	switch o.Kind {
	case state.OverruledClaim:
		d.Message = fmt.Sprintf("the claim of %s on %s was overruled, and its lease is lost", d.Agent, subject)
	case state.OverruledStatus:
		d.Message = fmt.Sprintf("the status that %s gave %s was overruled", cmp.Or(d.Agent, "one clone"), subject)
	case state.OverruledID:
		d.Message = fmt.Sprintf("two clones each made a %s, or one renumbered it; nothing is lost, and one is now called %s",
			subject, d.Name)
	default:
		d.Message = fmt.Sprintf("two clones changed the %s of %s; one change stands, and the other is in its history",
			d.Name, subject)
	}
	return d
}

// LeftOut turns the refs that could not be exchanged into one error, with the first one's code.
func LeftOut(remote *exchange.Remote) error {
	troubles := remote.RefErrors()
	refs := slices.Sorted(maps.Keys(troubles))
	if len(refs) == 0 {
		return nil
	}
	refusal := *Classify(troubles[refs[0]])
	refusal.Message = fmt.Sprintf("did not exchange %s with %s, and left it as it was here; "+
		"everything else was exchanged: %s", phrase.Few(refs), remote.Name, refusal.Message)
	refusal.Details.Refs = refs
	return &refusal
}
