package ops

import (
	"maps"
	"slices"
	"strings"

	"lodestar/internal/state"
	"lodestar/plan"
)

// survey describes every branch of Lodestar's, by name.
func (c *call) survey() ([]Worktree, error) {
	if _, err := c.open(); err != nil {
		return nil, err
	}
	refs, err := c.state.Git.Refs(branchRefs + "lodestar/")
	if err != nil {
		return nil, err
	}
	checkouts, err := c.checkouts()
	if err != nil {
		return nil, err
	}
	tips := map[string]string{}
	for _, info := range checkouts {
		if info.unreachable != nil {
			c.warn("%v", info.unreachable)
		}
		if info.Missing { // a removal that was cut short leaves a worktree without its branch
			tips[info.Branch] = ""
		}
	}
	for _, ref := range refs {
		tips[strings.TrimPrefix(ref.Name, branchRefs)] = string(ref.Hash)
	}
	all := []Worktree{}
	for _, branch := range slices.Sorted(maps.Keys(tips)) {
		w := Worktree{Branch: branch, Owners: []string{}, State: worktreeUnmerged, tip: tips[branch]}
		if w.Plan = plan.OfBranch(w.Branch); w.Plan == "" {
			continue
		}
		if i := slices.IndexFunc(checkouts, func(info listedCheckout) bool { return info.Branch == w.Branch }); i >= 0 {
			w.Path, w.Missing, w.Locked = checkouts[i].Path, checkouts[i].Missing, checkouts[i].Locked
		}
		if err := c.state.ViewPlan(w.Plan, func(p *state.Plan) error { return c.place(p, &w) }); err != nil && !hasCode(err, NotFound) {
			c.warn("cannot tell the state of %s: %v", w.Branch, err)
		}
		all = append(all, w)
	}
	return all, nil
}

// place works out whose a branch is, and whether its work has been merged.
func (c *call) place(p *state.Plan, w *Worktree) error {
	for _, h := range p.LiveHolds() {
		if h.Branch == w.Branch {
			w.Owners = unique(append(w.Owners, c.agentName(h.Lease.Agent)))
		}
	}
	var merged string
	over := p.Life.State.Over()
	open := !over
	if w.Branch != p.Branch() {
		t, err := taskOfBranch(p, w.Branch)
		if t == nil {
			return err
		}
		w.Task, open = t.ID, open && t.Progress.Branch == w.Branch && t.Progress.Landed == "" && !t.Progress.Status.Closed()
		over = over || t.Progress.Status.Closed()
		// A task that was reopened has forgotten its landing, but the pin remembers.
		pinned, _ := c.state.Tip(state.KeepPrefix + p.ID + "/tasks/" + t.ID)
		if merged = string(pinned); t.Progress.Landed != "" && t.Progress.Move != nil {
			merged = t.Progress.Move.Source
		}
	} else if p.Life.State == plan.Merged && p.Life.Move != nil {
		merged = p.Life.Move.Source
	}
	switch {
	case len(w.Owners) > 0:
		w.State = worktreeInUse
	case open:
		w.State = worktreeOpen
	case w.tip == "" && merged != "", c.holds(merged, w.tip), over && c.addsNothing(p, w.tip):
		w.State = worktreeMerged
	}
	return nil
}

// addsNothing reports whether a commit is part of what the plan started from, or of what it has kept.
func (c *call) addsNothing(p *state.Plan, commit string) bool {
	kept := p.Life.Base
	if p.Life.State == plan.Merged && p.Life.Move != nil {
		kept = p.Life.Move.Source
	} else if !p.Life.State.Over() {
		kept, _ = c.tip(p.Branch())
	}
	return c.holds(kept, commit)
}

// taskOfBranch returns the task that a branch was made for, or nil.
func taskOfBranch(p *state.Plan, branch string) (*plan.Task, error) {
	id := branch[strings.LastIndexByte(branch, '/')+1:]
	if cut := strings.LastIndex(id, "--"); p.Node(id) == nil && cut > 0 {
		id = id[:cut]
	}
	if p.Node(id) == nil {
		return nil, nil
	}
	return p.Task(id)
}
