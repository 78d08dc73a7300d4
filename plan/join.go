package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lodestar/lease"
)

// Outranks settles which of two clones' progress on one task stands: the higher epoch, then the further status, then
// the earlier claim, then the lease id. A lease that its holder has since given up does not come back.
func (p *Progress) Outranks(other *Progress) bool {
	mine, theirs := cmp.Or(p.Lease, &lease.Lease{}), cmp.Or(other.Lease, &lease.Lease{})
	return cmp.Or(
		cmp.Compare(p.Epoch, other.Epoch),
		cmp.Compare(other.outdatedBy(p), p.outdatedBy(other)),
		cmp.Compare(p.reach(), other.reach()),
		cmp.Compare(p.mergeReach(), other.mergeReach()),
		other.since().Compare(p.since()),
		strings.Compare(theirs.ID, mine.ID),
		mine.Expires.Compare(theirs.Expires),
	) > 0
}

// Released reports whether a lease's holder gave it up or finished with it.
func (p *Progress) Released(held *lease.Lease) bool {
	return held != nil && slices.ContainsFunc(p.Past, func(e lease.Ended) bool { return e.ID == held.ID && !e.Lost })
}

func (p *Progress) outdatedBy(other *Progress) int {
	if other.Released(p.Lease) {
		return 1
	}
	return 0
}

// reach says how far a task has come. Finished work outranks a cancellation, so that it is never lost to one.
func (p *Progress) reach() int {
	status := p.Status
	if status == Ready && p.Lease != nil {
		status = Claimed
	}
	return slices.Index([]Status{Todo, Ready, Claimed, Blocked, Cancelled, Done, Verified}, status)
}

// mergeReach says how far a backlog task's merge has come, which its status does not tell.
func (p *Progress) mergeReach() int {
	switch {
	case p.Target == nil || p.Move == nil:
		return 0
	case p.Landed == "":
		return 1
	}
	return 2
}

func (p *Progress) since() time.Time {
	switch {
	case p.Lease != nil:
		return p.Lease.Claimed
	case p.Done != nil:
		return p.Done.At
	}
	return time.Time{}
}

// Overrule makes p remember what it replaces: the other's holder is fenced out, and its branch stays known.
func (p *Progress) Overrule(other *Progress) {
	p.noteContest(other)
	if lost := other.Lease; lost != nil && (p.Lease == nil || p.Lease.ID != lost.ID) &&
		!slices.ContainsFunc(p.Past, func(e lease.Ended) bool { return e.ID == lost.ID || e.Agent == lost.Agent && e.Lost }) {
		p.Past = append([]lease.Ended{{ID: lost.ID, Agent: lost.Agent, Lost: true}}, p.Past...)
	}
	for _, branch := range append(slices.Clone(other.Former), other.Branch) {
		if branch != "" && branch != p.Branch && !slices.Contains(p.Former, branch) {
			p.Former = append(p.Former, branch)
		}
	}
}

// Compare orders states by how far a plan has come. Pausing is neither ahead of implementing nor behind it, and only
// a finished merge is beyond abandoning.
func (s State) Compare(other State) int {
	reach := func(s State) int {
		if s == Paused {
			s = Implementing
		}
		return slices.Index([]State{Draft, Validated, Implementing, Complete, Merging, Abandoned, Merged}, s)
	}
	return cmp.Compare(reach(s), reach(other))
}
