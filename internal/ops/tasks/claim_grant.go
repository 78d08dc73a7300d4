package tasks

import (
	"context"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// A supervisor claims in two steps. It is granted its leases together, so that they can share a push, and each job
// then makes its own worktree.

// Picker chooses the task to claim, or nil. It is asked again whenever the decision is made again.
type Picker func(*state.Plan) (*plan.Node, error)

// Grant is a lease whose worktree is yet to be made.
type Grant struct{ granted }

// TaskID returns the task that was granted.
func (g *Grant) TaskID() string { return g.task.ID }

// HadBranch reports whether the task had a branch of its own before this claim.
func (g *Grant) HadBranch() bool { return g.before.Branch != "" }

// GrantPicked gives the acting agent a lease on the task that pick chooses, or returns nil if it chooses none. Only
// the decision runs under deciding, which may be a riding context.
func GrantPicked(deciding context.Context, c *ops.Call, planID string, pick Picker) (*Grant, error) {
	config, err := c.Open()
	if err != nil {
		return nil, err
	}
	k := &claim{Call: c.Named(TaskClaim.Name), ttl: config.Lease.TTL, worktree: true}
	taken, err := k.takePicked(deciding, planID, pick)
	if err != nil || !taken {
		return nil, err
	}
	return &Grant{k.granted}, nil
}

// Begin makes the worktree for the grant. If it fails, the lease has been given back.
func (g *Grant) Begin(c *ops.Call) (TaskClaimResult, error) { return g.claimIn(c).begin() }

// GiveBack undoes a grant under which no work has begun.
func (g *Grant) GiveBack(c *ops.Call) { g.claimIn(c).giveBack(g.ref()) }

func (g *Grant) claimIn(c *ops.Call) *claim {
	return &claim{Call: c.Named(TaskClaim.Name), worktree: true, granted: g.granted}
}
