package merges

import (
	"errors"
	"fmt"

	"lodestar/internal/forge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/targets"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/internal/workspace"
	"lodestar/merge"
	"lodestar/plan"
)

// propose pushes the plan's branch, and opens or updates its pull request.
func (m *merging) propose() error {
	if err := m.requireCode(); err != nil {
		return err
	}
	remote, err := m.RemoteName("")
	if err != nil {
		return err
	}
	branch := m.plan.Branch()
	tip, err := m.Workspace().Tip(branch)
	if err != nil {
		return err
	}
	if tip == m.plan.Life.Base {
		return ops.Refuse(ops.WrongState, "%s has no commits to propose", branch).Try(m.Command("merge", m.plan.ID))
	}
	if err := m.admitProposal(tip); err != nil {
		return err
	}
	if err := m.runChecks(merge.Candidate{Old: m.plan.Life.Base, Source: tip, Commit: tip}); err != nil {
		return err
	}
	host, err := targets.ForgeOf(m.Call, m.res.Target)
	if err != nil {
		return err
	}
	proposal, err := m.describeProposal()
	if err != nil {
		return err
	}
	// The state goes first, since the branch starts the CI that reads it.
	stateErr := pushState(m.Call, remote)
	if err := m.push(remote, tip); err != nil {
		return err
	}
	m.res.Pushed = branch
	if err := m.openPullRequest(host, proposal, tip); err != nil {
		return fmt.Errorf("%s was pushed to %s, but has no up-to-date pull request: %w", branch, remote, err)
	}
	if m.res.PRURL != "" {
		stateErr = pushState(m.Call, remote)
	}
	if stateErr != nil {
		m.Warn("the state on %s is behind, so CI and other clones may not see that %s is complete: %v",
			remote, m.plan.ID, stateErr)
		m.Suggest(m.Command("sync"))
	}
	return nil
}

// pushState exchanges the state with the remote, as sync does.
func pushState(c *ops.Call, name string) error {
	// In shared mode this refuses a remote that has lost history, which only a sync that is asked for may accept.
	if err := c.CatchUp(); err != nil {
		return err
	}
	remote, err := c.NewRemote(name, ops.UnattendedTimeout)
	if err != nil {
		return err
	}
	if err := remote.Sync(c.Ctx, exchange.Options{}); err != nil {
		return err
	}
	c.SyncResult(remote) // it warns of what was overruled
	return ops.LeftOut(remote)
}

// openPullRequest opens or updates the pull request, and records it. Without a client it says where a person can.
func (m *merging) openPullRequest(host forge.Forge, proposal forge.Proposal, tip string) error {
	address, proposeErr := host.Propose(m.Ctx, proposal)
	if noClient, is := errors.AsType[*forge.NoClientError](proposeErr); is {
		return m.leaveToPerson(host, proposal, tip, noClient)
	}
	if address == "" {
		return proposeErr
	}
	// From here on a plain merge must know of it, whatever fails and even if the command is interrupted.
	opened := plan.PullRequest{URL: address, Head: tip, CI: forge.UnknownCI}
	if err := m.under(m.Uncancelled()).recordPullRequest(opened); err != nil {
		return fmt.Errorf("cannot record %s: %w", address, err)
	}
	if proposeErr != nil {
		return proposeErr
	}
	m.warnOfUnfollowedUpstream(address)
	m.Suggest(m.again("--pr"))
	pr, err := host.View(m.Ctx, address)
	if err == nil {
		err = pr.ChecksErr
	}
	if err != nil {
		m.Warn("cannot read the checks of %s: %v", address, err)
		return nil
	}
	opened.CI = pr.CI()
	return m.recordPullRequest(opened)
}

// warnOfUnfollowedUpstream tells someone who seems to have cloned a fork why a new pull request stayed within it.
func (m *merging) warnOfUnfollowedUpstream(address string) {
	_, hasUpstream := m.State.Git.Config("remote.upstream.url")
	_, chosen := m.State.Git.Config("lodestar.remote")
	followed, _ := m.State.Git.Config("branch." + m.res.Target + ".remote")
	if m.plan.Life.PullRequest == nil && hasUpstream && !chosen && followed != "upstream" {
		m.Warn("%s is not on the remote upstream; to propose there, have %s follow it: %s", address, m.res.Target,
			phrase.ShellLine("git", "branch", "-u", "upstream/"+m.res.Target, m.res.Target))
	}
}

// leaveToPerson reports where the pull request is, or can be opened.
func (m *merging) leaveToPerson(host forge.Forge, proposal forge.Proposal, tip string, why error) error {
	if known := m.plan.Life.PullRequest; known != nil {
		m.Warn("the description of %s was not updated, nor its state read: %v", known.URL, why)
		return m.recordPullRequest(plan.PullRequest{URL: known.URL, Head: tip, CI: forge.UnknownCI})
	}
	m.res.OpenURL = host.ProposalPage(proposal)
	m.Warn("no pull request was opened: %v", why)
	return nil
}

func (m *merging) recordPullRequest(pr plan.PullRequest) error {
	m.res.PRURL, m.res.CIStatus = pr.URL, pr.CI
	return m.State.UpdatePlan(m.Ctx, m.plan.ID, func(p *state.Plan) error {
		p.Describe(m.Event("", "propose %s at %s (checks: %s)", p.ID, phrase.Short(pr.Head), pr.CI))
		p.Life.PullRequest = &pr
		return nil
	})
}

// admitProposal judges what the forge would merge. If the branch conflicts with its target, or this clone lacks the
// target, it judges the branch by itself.
func (m *merging) admitProposal(tip string) error {
	candidate, err := m.target.Candidate(m.plan.Branch())
	if ops.IsError[*merge.ConflictError](err) || errors.Is(err, merge.ErrNoBranch) {
		fork, err := m.Workspace().ForkPoint(m.Ctx, &m.plan)
		if err != nil {
			return err
		}
		return m.admitTree(fork, tip, tip)
	}
	if err != nil {
		return err
	}
	return m.admitTree(candidate.Old, tip, candidate.Tree)
}

// push sends the plan's branch. With --force it replaces only what was pushed from here, never a reviewer's commits.
func (m *merging) push(remote, tip string) error {
	push := workspace.PlanPush{Remote: remote, Branch: m.plan.Branch(), Tip: tip}
	if pushed := m.plan.Life.PullRequest; pushed != nil && m.req.Force {
		fastForward, err := m.Workspace().IsAncestor(m.Ctx, pushed.Head, tip)
		if err != nil {
			return err
		}
		if !fastForward {
			push.Replace = pushed.Head
		}
	}
	return pushForReview(m.Call, push, "pull them, or pass --force if the branch was only rewritten here")
}

// pushForReview sends a work branch to the remote. remedy is what to do if the remote's has other commits.
func pushForReview(c *ops.Call, push workspace.PlanPush, remedy string) error {
	push.Unattended = c.Env.Confirm == nil
	err := c.Workspace().PushPlanBranch(c.Ctx, push)
	if c.Ctx.Err() != nil {
		return c.Ctx.Err()
	}
	failure, failed := errors.AsType[*workspace.PlanPushError](err)
	if !failed {
		return err
	}
	if !failure.Rejected {
		return ops.Refuse(ops.RemoteUnavailable, "cannot push %s to %s: %v", push.Branch, push.Remote, err).
			With(ops.Details{Output: failure.Output})
	}
	refusal := ops.Refuse(ops.NeedsForce, "%s on %s has commits that this clone's lacks: %s",
		push.Branch, push.Remote, remedy)
	if dir := c.WorktreeForHint(push.Branch); dir != "" {
		refusal = refusal.Try(ops.GitCmd(dir, "pull", "--no-rebase", "--no-edit", push.Remote, push.Branch))
	}
	return refusal
}
