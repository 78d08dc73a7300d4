package ops

import (
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// RevertHints returns the commands that take work off a plan's branch, in the order in which to run them. If the branch
// has no worktree, it returns the command that makes one.
func (c *Call) RevertHints(p *plan.Plan, left []workspace.UnacceptedWork) (hints []Next) {
	if len(left) == 0 {
		return nil
	}
	dir := c.WorktreeForHint(p.Branch())
	if dir == "" {
		return []Next{c.Command("plan.start", p.ID)}
	}
	for _, work := range left {
		hints = append(hints, GitCmd(dir, "revert", "--no-edit", phrase.Short(work.Base)+".."+phrase.Short(work.Head)))
	}
	return hints
}

// PinEndOfClaim is for a task whose lease ends although it is not done. held is its progress under that lease.
func (c *Call) PinEndOfClaim(p *state.Plan, held plan.Progress) {
	if held.Lease == nil {
		return
	}
	if err := c.Workspace().PinEndOfClaim(c.Ctx, p, &held); err != nil {
		c.Warn("cannot note which commits on %s were made under this claim: %v", p.Branch(), err)
	}
}
