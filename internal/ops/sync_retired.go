package ops

import (
	"context"

	"lodestar/gitstore"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// Retired implements exchange.Code. In doubt a branch is pushed, since it may be the only copy of someone's work.
func (c planCode) Retired(remote, branch string, tip gitstore.Hash) bool {
	if own, err := c.RemoteName(""); err != nil || own != remote {
		return false
	}
	var work finishedWork
	err := c.State.ViewPlan(plan.OfBranch(branch), func(p *state.Plan) (err error) {
		work, err = finishedOn(p, branch, string(tip))
		return err
	})
	if err != nil || work.name == "" {
		return false
	}
	retired := work.proposed || c.upstreamHas(work.target, string(tip))
	if retired {
		c.Warn("%s seems to have been merged on %s, and is not pushed again; to settle it: %s",
			branch, remote, c.Command("merge", work.name).Cmd)
	}
	return retired
}

// finishedWork is a plan or a backlog task that a forge may have merged.
type finishedWork struct {
	name, target string
	// proposed says that its branch has been on the remote for a pull request.
	proposed bool
}

// finishedOn returns the work that waits on a branch to be merged, or the zero value.
func finishedOn(p *state.Plan, branch, tip string) (finishedWork, error) {
	if branch == p.Branch() {
		request := p.Life.PullRequest
		complete := p.State() == plan.Complete && tip != p.Life.Base
		if !complete && (request == nil || request.Head != tip) {
			return finishedWork{}, nil
		}
		return finishedWork{name: p.ID, target: p.Life.Target, proposed: request != nil}, nil
	}
	if !p.IsBacklog() {
		return finishedWork{}, nil
	}
	t, err := workspace.TaskOfBranch(p, branch)
	if err != nil || t == nil || !t.Progress.AwaitsMerge() || t.Progress.Target.Base == tip {
		return finishedWork{}, err
	}
	return finishedWork{name: p.ID + "/" + t.ID, target: p.LandsOn(t)}, nil
}

// upstreamHas fetches a target's upstream, and reports whether it has the work of a commit.
func (c *Call) upstreamHas(target, commit string) bool {
	upstream, err := c.Workspace().Upstream(c.Ctx, target)
	if err != nil || upstream.Remote == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(c.Ctx, UnattendedTimeout)
	defer cancel()
	upstream, err = c.Workspace().Fetch(ctx, c.Workspace().GitForRemotes(false), upstream)
	if err != nil {
		return false
	}
	has, err := c.Workspace().HasBranchWork(c.Ctx, commit, upstream.Tip)
	return err == nil && has
}
