package plan

import (
	"slices"
	"strings"

	"lodestar/lease"
)

// Solution is code that one attempt at a task put on the branch that the task lands on.
type Solution struct {
	// Base is where an attempt in the plan's own worktree began. A landing has none, since it is one commit.
	Base   string `yaml:"base,omitempty"`
	Commit string `yaml:"commit"`
	// Reinstated says that the solution was overruled, and has won a later join. What was taken out has to come back.
	Reinstated bool `yaml:"reinstated,omitempty"`
}

// Solutions returns what the last attempt has put on the branch, or may have: one solution or none.
func (p *Progress) Solutions() []Solution {
	switch {
	case p.Move != nil && p.Move.New != p.Move.Old:
		return []Solution{{Commit: p.Move.New}}
	case p.Branch == "" && p.WorkCommit() != "" && p.Start != nil && p.Start.Tip != "":
		return []Solution{{Base: p.Start.Tip, Commit: p.Commit}}
	}
	return nil
}

// OverruleSolutions makes p remember which code lost when it outranked the other. ours and theirs are the solutions
// in the history of each, since reopening a task leaves its earlier work on the branch.
func (p *Progress) OverruleSolutions(other *Progress, ours, theirs []Solution) {
	standing := map[string]bool{}
	for _, s := range ours {
		standing[s.Commit] = true
	}
	for _, s := range p.Overruled {
		standing[s.Commit] = s.Reinstated
	}
	newlyLost := slices.DeleteFunc(slices.Clone(theirs), func(s Solution) bool { return standing[s.Commit] })
	all := slices.Concat(p.Overruled, other.Overruled, newlyLost)
	for i := range all {
		all[i].Reinstated = standing[all[i].Commit]
	}
	slices.SortStableFunc(all, func(a, b Solution) int { return strings.Compare(a.Commit, b.Commit) })
	p.Overruled = slices.CompactFunc(all, func(a, b Solution) bool { return a.Commit == b.Commit })
}

// IsContested reports whether a holder who was overruled gave its branch the name that the task's branch has.
// A branch of that name, here or on a remote, may then hold the wrong solution.
func (p *Progress) IsContested() bool { return p.Branch != "" && p.Contested == p.Branch }

// LastLease returns the id of the lease that the task has, or had last.
func (p *Progress) LastLease() string {
	if p.Lease != nil {
		return p.Lease.ID
	}
	if len(p.Past) > 0 {
		return p.Past[len(p.Past)-1].ID
	}
	return ""
}

// noteContest records that the other, which p outranks, has worked on a branch of the same name under another lease.
func (p *Progress) noteContest(other *Progress) {
	if p.Branch == "" || p.Branch != other.Branch {
		return
	}
	rival := other.LastLease()
	known := rival == p.LastLease() || p.Released(&lease.Lease{ID: rival})
	if !known || other.IsContested() {
		p.Contested = p.Branch
	}
}
