package plans

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"lodestar/internal/forge"
	"lodestar/internal/gitcmd"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/merge"
	"lodestar/plan"
)

func (m *merging) gh() forge.GH {
	return forge.GH{Dir: cmp.Or(m.State.Git.WorkTree(), m.Workspace().MainDir(), m.State.Git.CommonDir())}
}

// mergedElsewhere closes the plan if its work has reached the target some other way, and refuses a local merge beside
// an open pull request.
func (m *merging) mergedElsewhere() (merged bool, err error) {
	tip, err := m.Workspace().Tip(m.plan.Branch())
	if err != nil {
		return false, err
	}
	var unknown error
	if recorded := m.plan.Life.PullRequest; recorded != nil {
		var pr *forge.PullRequest
		pr, unknown = m.gh().View(m.Ctx, recorded.URL)
		if unknown == nil {
			m.res.PRURL, m.res.CIStatus = pr.URL, pr.CI()
			if pr.State == forge.Merged {
				return true, m.mergedOnForge(pr, tip)
			}
			if pr.State == forge.Open {
				unknown = ops.Refuse(ops.PullRequestOpen, "the pull request of %s is still open (%s, checks: %s): merge it there and run this again, or merge here with --force",
					m.plan.ID, pr.URL, pr.CI()).With(ops.Details{URL: pr.URL}).Try(m.again("--pr"))
			}
		} else {
			unknown = fmt.Errorf("cannot tell whether %s has been merged, and only --force merges here without knowing: %w", recorded.URL, unknown)
		}
	}
	if commit, err := m.arrival(tip); err != nil {
		return false, err
	} else if commit != "" {
		if err := m.requireCode(); err != nil {
			return false, err
		}
		return true, m.adopt(commit, tip)
	}
	if m.req.DryRun && !m.req.Force && unknown != nil {
		m.Warn("%v", unknown)
	}
	if m.req.Force || m.req.PR || m.req.DryRun {
		return false, nil
	}
	return false, unknown
}

// arrival returns the commit that brought the plan's work to the target, here or on its upstream as last fetched, or "".
func (m *merging) arrival(tip string) (string, error) {
	if tip == "" || tip == m.plan.Life.Base {
		return "", nil
	}
	target := m.res.Target
	if now, _ := m.Workspace().Tip(target); now != m.plan.Life.Base {
		commit, contained, err := m.Workspace().Merger().Contains(m.Ctx, m.plan.Branch(), target)
		if err != nil {
			return "", m.cannotMerge(err)
		} else if contained {
			m.Warn("%s already has the work of %s, so no commit was made", target, m.plan.ID)
			return cmp.Or(commit, now), nil
		}
	}
	if _, tracks := m.State.Git.Config("branch." + target + ".merge"); !tracks {
		return "", nil
	}
	commit, err := m.Workspace().Merger().ContainedUpstream(m.Ctx, m.plan.Branch(), target)
	if commit != "" {
		m.Warn("the upstream of %s already has the work of %s, so no commit was made; git pull brings %s up to date here", target, m.plan.ID, target)
	}
	return commit, err
}

func (m *merging) mergedOnForge(pr *forge.PullRequest, tip string) error {
	head := cmp.Or(pr.Head, m.plan.Life.PullRequest.Head)
	if err := state.CheckCommits(head, pr.MergeCommit.ID); err != nil {
		return fmt.Errorf("%w: %w", forge.ErrUnavailable, err)
	}
	// The forge's branch may have gained commits of its own. Ours is merged if it is what was pushed, or what was merged.
	switch {
	case tip == m.plan.Life.PullRequest.Head || tip == "":
		head = m.plan.Life.PullRequest.Head
	case tip != head && !m.req.Force && !m.req.PR:
		return ops.Refuse(ops.NeedsForce, "%s was merged, but %s has gained commits since: propose them with --pr, or close the plan without them with --force",
			pr.URL, m.plan.Branch()).With(ops.Details{URL: pr.URL}).Try(m.Command("merge", m.plan.ID, "--pr"))
	case tip != head && m.req.PR:
		return m.propose()
	}
	m.Warn("%s was merged on the forge; git pull brings %s up to date here", pr.URL, m.res.Target)
	return m.adopt(pr.MergeCommit.ID, head)
}

// adopt records a merge that someone else made. No branch moves here, so there is no intent to record, and the state
// changes first: what an interruption leaves behind is for worktree prune.
func (m *merging) adopt(commit, source string) error {
	m.res.Commit = commit
	if m.req.DryRun {
		m.res.DryRun, m.res.Empty = true, true
		return m.previewRemovals(source)
	}
	if tip, _ := m.Workspace().Tip(m.plan.Branch()); tip != "" {
		if err := m.Workspace().Pin(m.Ctx, m.plan.ID, "branch", tip); err != nil {
			return err
		}
	}
	if err := m.close(&plan.Move{Source: source}); err != nil {
		return err
	}
	return m.removeMerged(source)
}

// admitProposal judges what the forge would merge. If the branch conflicts with its target, or this clone lacks the
// target, it judges the branch by itself.
func (m *merging) admitProposal(tip string) error {
	candidate, err := m.Workspace().Merger().Prepare(m.Ctx, m.plan.Branch(), m.plan.Life.Target)
	if ops.IsError[*merge.ConflictError](err) || errors.Is(err, merge.ErrNoBranch) {
		return admitMerge(m.Call, &m.plan, m.tasks, m.allow, m.Workspace().ForkPoint(m.Ctx, &m.plan), tip, tip)
	}
	if err != nil {
		return err
	}
	return admitMerge(m.Call, &m.plan, m.tasks, m.allow, candidate.Old, tip, candidate.Tree)
}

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
	if err := checks.GateCandidate(m.Call, &m.plan, nil, nil)(merge.Candidate{Old: m.plan.Life.Base, Source: tip, Commit: tip}); err != nil {
		return err
	}
	push := m.Workspace().Git()
	if dir := cmp.Or(m.State.Git.WorkTree(), m.Workspace().MainDir()); dir != "" {
		push = gitcmd.In(dir) // a pre-push hook expects a checkout
	}
	if m.Env.Confirm == nil {
		push = push.Unattended()
	}
	args := []string{"push", "--porcelain", "--no-follow-tags"}
	if pushed := m.plan.Life.PullRequest; pushed != nil && m.req.Force && !m.Workspace().Contains(m.Ctx, tip, pushed.Head) {
		// Only what was pushed from here is replaced, never a reviewer's commits.
		args = append(args, "--force-with-lease="+workspace.BranchRefs+branch+":"+pushed.Head)
	}
	out, err := push.Output(m.Ctx, append(args, "--", remote, tip+":"+workspace.BranchRefs+branch)...)
	switch {
	case m.Ctx.Err() != nil:
		return m.Ctx.Err()
	case err != nil && strings.Contains(string(out), "\t[rejected]"):
		refusal := ops.Refuse(ops.NeedsForce, "%s on %s has commits that this clone's lacks: pull them, or pass --force if the branch was only rewritten here", branch, remote)
		if dir, _ := m.Workspace().CheckoutOf(m.Ctx, branch); dir != "" {
			refusal = refusal.Try(ops.GitCmd(dir, "pull", "--no-rebase", "--no-edit", remote, branch))
		}
		return refusal
	case err != nil:
		return ops.Refuse(ops.RemoteUnavailable, "cannot push %s to %s: %v", branch, remote, err).With(ops.Details{Output: string(out)})
	}
	title, body, _ := strings.Cut(m.message, "\n")
	pr, err := m.gh().Propose(m.Ctx, forge.Proposal{Head: branch, Base: m.res.Target, Title: title, Body: strings.TrimSpace(body) + "\n"})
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
