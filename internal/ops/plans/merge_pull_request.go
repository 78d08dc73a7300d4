package plans

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lodestar/internal/forge"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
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
	if err := m.push(remote, tip); err != nil {
		return err
	}
	title, body, _ := strings.Cut(m.message, "\n")
	proposal := forge.Proposal{Head: branch, Base: m.res.Target, Title: title, Body: strings.TrimSpace(body) + "\n"}
	host, err := ForgeOf(m.Call, m.res.Target)
	if err != nil {
		return err
	}
	address, err := host.Propose(m.Ctx, proposal)
	if err != nil {
		return fmt.Errorf("%s was pushed to %s, but has no up-to-date pull request: %w", branch, remote, err)
	}
	pr, err := host.View(m.Ctx, address)
	if err != nil {
		return fmt.Errorf("%s was pushed to %s, but has no up-to-date pull request: %w", branch, remote, err)
	}
	m.res.PRURL, m.res.CIStatus = pr.URL, pr.CI()
	m.Suggest(m.again("--pr"))
	return m.State.UpdatePlan(m.Ctx, m.plan.ID, func(p *state.Plan) error {
		p.Describe(m.Event("", "propose %s at %s", p.ID, phrase.Short(tip)))
		p.Life.PullRequest = &plan.PullRequest{URL: pr.URL, Head: tip, CI: pr.CI()}
		return nil
	})
}

// admitProposal judges what the forge would merge. If the branch conflicts with its target, or this clone lacks the
// target, it judges the branch by itself.
func (m *merging) admitProposal(tip string) error {
	candidate, err := m.Workspace().Merger().Prepare(m.Ctx, m.plan.Branch(), m.plan.Life.Target)
	if ops.IsError[*merge.ConflictError](err) || errors.Is(err, merge.ErrNoBranch) {
		return m.admitTree(m.Workspace().ForkPoint(m.Ctx, &m.plan), tip, tip)
	}
	if err != nil {
		return err
	}
	return m.admitTree(candidate.Old, tip, candidate.Tree)
}

// push sends the plan's branch. With --force it replaces only what was pushed from here, never a reviewer's commits.
func (m *merging) push(remote, tip string) error {
	branch := m.plan.Branch()
	push := workspace.PlanPush{Remote: remote, Branch: branch, Tip: tip, Unattended: m.Env.Confirm == nil}
	if pushed := m.plan.Life.PullRequest; pushed != nil && m.req.Force {
		fastForward, err := m.Workspace().IsAncestor(m.Ctx, pushed.Head, tip)
		if err != nil {
			return err
		}
		if !fastForward {
			push.Replace = pushed.Head
		}
	}
	err := m.Workspace().PushPlanBranch(m.Ctx, push)
	if m.Ctx.Err() != nil {
		return m.Ctx.Err()
	}
	failure, failed := errors.AsType[*workspace.PlanPushError](err)
	if !failed {
		return err
	}
	if !failure.Rejected {
		return ops.Refuse(ops.RemoteUnavailable, "cannot push %s to %s: %v", branch, remote, err).
			With(ops.Details{Output: failure.Output})
	}
	refusal := ops.Refuse(ops.NeedsForce, "%s on %s has commits that this clone's lacks: "+
		"pull them, or pass --force if the branch was only rewritten here", branch, remote)
	if dir := m.WorktreeForHint(branch); dir != "" {
		refusal = refusal.Try(ops.GitCmd(dir, "pull", "--no-rebase", "--no-edit", remote, branch))
	}
	return refusal
}

// gh returns the merge itself, whose View asks the forge.
func (m *merging) gh() *merging { return m }

// View asks the forge about the plan's pull request.
func (m *merging) View(_ context.Context, address string) (*forge.PullRequest, error) {
	return ViewPullRequest(m.Call, m.res.Target, address)
}
