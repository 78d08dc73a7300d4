package ops

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/plan"
)

// SyncRequest exchanges state with a remote.
type SyncRequest struct {
	Remote string `json:"remote,omitempty" jsonschema:"the remote's name; by default git's lodestar.remote, else origin"`
	Pull   bool   `json:"pull,omitempty" jsonschema:"only bring the remote's changes here"`
	Push   bool   `json:"push,omitempty" jsonschema:"only send the changes made here"`
	Code   bool   `json:"code,omitempty" jsonschema:"also carry the branches of open plans and tasks"`
}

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

// Sync exchanges state with a remote.
var Sync = Op[SyncRequest, SyncResult]{Info{
	Name: "sync", Effect: Writes, Summary: "Fetch, merge and push state",
	Explain: `Works with any git remote, also in a fresh clone. Diverged histories are merged, and none is ever discarded.
Where two clones claimed or changed the same thing, "overruled" says who lost. --code also carries the plans' and tasks' branches.`,
}, runSync}

func runSync(c *call, req SyncRequest) (res SyncResult, err error) {
	if req.Pull && req.Push {
		return res, refuse(Usage, "--pull and --push exclude each other: pass neither to do both")
	}
	if err := c.openRepository(); err != nil {
		return res, err
	}
	timeout := unattendedTimeout
	if c.env.Confirm != nil {
		timeout = 0
	}
	remote, err := c.newRemote(req.Remote, timeout)
	if err != nil {
		return res, err
	}
	err = remote.Sync(c.ctx, exchange.Options{NoPull: req.Push, NoPush: req.Pull, Code: req.Code})
	res = c.syncResult(remote)
	if len(res.Pulled) > 0 {
		_ = c.state.NoteOver() // only a cache
		c.noteBroken(res.Pulled)
	}
	if err == nil {
		err = leftOut(remote)
	}
	if _, openErr := c.open(); err == nil && errors.Is(openErr, state.ErrNotInitialized) {
		c.warn("neither this clone nor %s has any state yet", remote.Name)
		c.suggest(c.cmd("init"))
	}
	return res, err
}

func (c *call) syncResult(remote *exchange.Remote) SyncResult {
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
	for _, o := range upTo(res.Overruled, defaultLimit) {
		c.warn("%s", o.Message)
	}
	return res
}

func describeOverruled(o exchange.Overruled) Overruled {
	d := Overruled{Ref: o.Ref, Task: o.Task, AgentID: o.Agent, Agent: state.Handle(o.Agent)}
	subject := strings.TrimPrefix(o.Ref, state.RefPrefix)
	if id, ok := strings.CutPrefix(o.Ref, state.PlanPrefix); ok {
		d.Plan, subject = id, strings.TrimSuffix(id+"/"+o.Task, "/")
	}
	switch d.Kind, d.Name, _ = strings.Cut(o.What, " "); d.Kind {
	case "claim":
		d.Message = fmt.Sprintf("the claim of %s on %s was overruled, and its lease is lost", d.Agent, subject)
	case "status":
		d.Message = fmt.Sprintf("the status that %s gave %s was overruled", cmp.Or(d.Agent, "one clone"), subject)
	case "renamed":
		d.Message = fmt.Sprintf("two clones each made a %s; both are kept, and one is now called %s", subject, d.Name)
	default:
		d.Message = fmt.Sprintf("two clones changed the %s of %s; one change stands, and the other is in its history", d.Name, subject)
	}
	return d
}

// noteBroken warns of what was fine in each clone and is not when joined.
func (c *call) noteBroken(pulled []MovedRef) {
	for _, moved := range pulled {
		id, isPlan := strings.CutPrefix(moved.Ref, state.PlanPrefix)
		if !isPlan || moved.From == "" {
			continue
		}
		_ = c.state.ViewPlan(id, func(p *state.Plan) error { // it was validated a moment ago
			if broken := p.Counts().Broken; broken > 0 {
				c.warn("plan %s has %s in a dependency cycle or with a missing dependency, which cannot be claimed until task update mends the links", id, Count(broken, "task"))
			}
			if left := p.Counts().Unfinished(); p.Life.State == plan.Merged && left > 0 {
				c.warn("plan %s was merged without %s that another clone added or reopened", id, Count(left, "task"))
			}
			return nil
		})
	}
}

// leftOut turns the refs that could not be exchanged into one error, with the first one's code.
func leftOut(remote *exchange.Remote) error {
	troubles := remote.Troubles()
	refs := slices.Sorted(maps.Keys(troubles))
	if len(refs) == 0 {
		return nil
	}
	refusal := *Classify(troubles[refs[0]])
	refusal.Message = fmt.Sprintf("did not exchange %s with %s, and left it as it was here; everything else was exchanged: %s", Few(refs), remote.Name, refusal.Message)
	refusal.Details.Refs = refs
	return &refusal
}
