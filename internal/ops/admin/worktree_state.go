package admin

import (
	"maps"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// describeWorktrees describes every branch of Lodestar's, by name.
func describeWorktrees(c *ops.Call) ([]Worktree, error) {
	if _, err := c.Open(); err != nil {
		return nil, err
	}
	refs, err := c.State.Git.Refs(workspace.BranchRefs + "lodestar/")
	if err != nil {
		return nil, err
	}
	checkouts, err := c.Workspace().Checkouts(c.Ctx)
	if err != nil {
		return nil, err
	}
	tips := map[string]string{}
	for _, info := range checkouts {
		if info.Unreachable != nil {
			c.Warn("%v", info.Unreachable)
		}
		if info.Missing { // a removal that was cut short leaves a worktree without its branch
			tips[info.Branch] = ""
		}
	}
	for _, ref := range refs {
		tips[strings.TrimPrefix(ref.Name, workspace.BranchRefs)] = string(ref.Hash)
	}
	// The branch that an open plan merges into is still needed, whatever has become of its own plan.
	targets := map[string]bool{}
	err = c.EachOpenPlan(func(p *state.Plan) error {
		targets[p.Life.Target] = true
		return nil
	})
	if err != nil {
		return nil, err
	}
	all := []Worktree{}
	for _, branch := range slices.Sorted(maps.Keys(tips)) {
		w := Worktree{Branch: branch, Owners: []string{}, State: worktreeUnmerged, tip: tips[branch]}
		w.Plan = plan.OfBranch(w.Branch)
		if w.Plan == "" {
			continue
		}
		onBranch := func(info workspace.ListedCheckout) bool { return info.Branch == branch }
		if i := slices.IndexFunc(checkouts, onBranch); i >= 0 {
			w.Path, w.Missing, w.Locked = checkouts[i].Path, checkouts[i].Missing, checkouts[i].Locked
		}
		err := c.State.ViewPlan(w.Plan, func(p *state.Plan) error { return describeBranch(c, p, &w) })
		if err != nil && !ops.HasCode(err, ops.NotFound) {
			c.Warn("cannot tell the state of %s: %v", w.Branch, err)
		}
		if targets[w.Branch] && w.State != worktreeInUse {
			w.State = worktreeOpen
		}
		all = append(all, w)
	}
	return all, nil
}

// describeBranch works out whose a branch is, and whether its work has been merged.
func describeBranch(c *ops.Call, p *state.Plan, w *Worktree) error {
	for _, h := range p.LiveLeases() {
		if h.Branch == w.Branch {
			w.Owners = lists.Unique(append(w.Owners, c.AgentName(h.Lease.Agent)))
		}
	}
	var merged string
	landsOn := p.Branch()
	over := p.Life.State.Over()
	open := !over
	if w.Branch != p.Branch() {
		t, err := workspace.TaskOfBranch(p, w.Branch)
		if t == nil {
			return err
		}
		w.Task = t.ID
		landsOn = p.LandsOn(t)
		closed := t.Progress.Status.Closed() && !t.Progress.AwaitsMerge()
		open = open && t.Progress.Branch == w.Branch && t.Progress.Landed == "" && !closed
		over = over || closed
		// A task that was reopened has forgotten its landing, but the pin remembers.
		pinned, err := c.State.Tip(state.KeepPrefix + p.ID + "/tasks/" + t.ID)
		if err != nil {
			return err
		}
		merged = string(pinned)
		if t.Progress.Landed != "" && t.Progress.Move != nil {
			merged = t.Progress.Move.Source
		}
	} else if p.Life.State == plan.Merged && p.Life.Move != nil {
		merged = p.Life.Move.Source
	}
	isMerged, err := c.Workspace().IsAncestor(c.Ctx, w.tip, merged)
	if err != nil {
		return err
	}
	switch {
	case len(w.Owners) > 0:
		w.State = worktreeInUse
	case open:
		w.State = worktreeOpen
	case w.tip == "" && merged != "", isMerged:
		w.State = worktreeMerged
	case over:
		// A branch is also merged if it adds nothing.
		kept, err := keptCommit(c, p, landsOn)
		if err != nil {
			return err
		}
		addsNothing, err := c.Workspace().IsAncestor(c.Ctx, w.tip, kept)
		if addsNothing {
			w.State = worktreeMerged
		}
		return err
	}
	return nil
}

// keptCommit returns the commit with all the work that a plan has kept. An abandoned plan kept only its base.
func keptCommit(c *ops.Call, p *state.Plan, landsOn string) (string, error) {
	switch {
	case p.Life.State == plan.Merged && p.Life.Move != nil:
		return p.Life.Move.Source, nil
	case p.Life.State.Over():
		return p.Life.Base, nil
	}
	return c.Workspace().Tip(landsOn)
}
