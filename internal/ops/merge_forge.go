package ops

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"lodestar/internal/forge"
	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
	"lodestar/plan"
)

func (m *merging) gh() forge.GH {
	return forge.GH{Dir: cmp.Or(m.state.Git.WorkTree(), m.mainDir(), m.state.Git.CommonDir())}
}

// mergedElsewhere closes the plan if its work has reached the target some other way, and refuses a local merge beside
// an open pull request.
func (m *merging) mergedElsewhere() (merged bool, err error) {
	tip, err := m.tip(m.plan.Branch())
	if err != nil {
		return false, err
	}
	var unknown error
	if recorded := m.plan.Life.PullRequest; recorded != nil {
		var pr *forge.PullRequest
		if pr, unknown = m.gh().View(m.ctx, recorded.URL); unknown == nil {
			m.res.PRURL, m.res.CIStatus = pr.URL, pr.CI()
			if pr.State == forge.Merged {
				return true, m.mergedOnForge(pr, tip)
			}
			if pr.State == forge.Open {
				unknown = refuse(PullRequestOpen, "the pull request of %s is still open (%s, checks: %s): merge it there and run this again, or merge here with --force",
					m.plan.ID, pr.URL, pr.CI()).with(Details{URL: pr.URL}).try(m.cmd("merge", m.plan.ID, "--pr"))
			}
		}
	}
	if now, _ := m.tip(m.res.Target); tip != "" && tip != m.plan.Life.Base && now != m.plan.Life.Base {
		commit, contained, err := m.merger().Contains(m.ctx, m.plan.Branch(), m.res.Target)
		if err != nil {
			return false, err
		}
		if contained {
			if err := m.requireCode(); err != nil {
				return false, err
			}
			m.warn("%s already has the work of %s, so no commit was made", m.res.Target, m.plan.ID)
			return true, m.adopt(cmp.Or(commit, now), tip)
		}
	}
	if m.req.Force || m.req.PR || m.req.DryRun {
		return false, nil
	}
	return false, unknown
}

func (m *merging) mergedOnForge(pr *forge.PullRequest, tip string) error {
	head := cmp.Or(pr.Head, m.plan.Life.PullRequest.Head)
	if err := state.CheckCommits(head, pr.MergeCommit.ID); err != nil {
		return fmt.Errorf("%w: %w", forge.ErrUnavailable, err)
	}
	// The forge's branch may have gained commits of its own. Ours is merged if it is what was pushed, or what was merged.
	if tip == m.plan.Life.PullRequest.Head || tip == "" {
		head = m.plan.Life.PullRequest.Head
	} else if tip != head && !m.req.Force && !m.req.PR {
		return refuse(NeedsForce, "%s was merged, but %s has gained commits since: propose them with --pr, or close the plan without them with --force",
			pr.URL, m.plan.Branch()).with(Details{URL: pr.URL}).try(m.cmd("merge", m.plan.ID, "--pr"))
	} else if tip != head && m.req.PR {
		return m.propose()
	}
	m.warn("%s was merged on the forge; git pull brings %s up to date here", pr.URL, m.res.Target)
	return m.adopt(pr.MergeCommit.ID, head)
}

// adopt records a merge that someone else made. No branch moves here, so there is no intent to record, and the state
// changes first: what an interruption leaves behind is for worktree prune.
func (m *merging) adopt(commit, source string) error {
	if m.res.Commit = commit; m.req.DryRun {
		m.res.DryRun, m.res.Empty = true, true
		return m.previewRemovals(source)
	}
	if tip, _ := m.tip(m.plan.Branch()); tip != "" {
		if err := m.pin(m.plan.ID, "branch", tip); err != nil {
			return err
		}
	}
	if err := m.close(&plan.Move{Source: source}); err != nil {
		return err
	}
	return m.removeMerged(source)
}

// propose pushes the plan's branch, and opens or updates its pull request.
func (m *merging) propose() error {
	if err := m.requireCode(); err != nil {
		return err
	}
	remote, err := m.remoteName("")
	if err != nil {
		return err
	}
	branch := m.plan.Branch()
	tip, err := m.tip(branch)
	if err != nil {
		return err
	}
	if tip == m.plan.Life.Base {
		return refuse(WrongState, "%s has no commits to propose", branch).try(m.cmd("merge", m.plan.ID))
	}
	push := m.git()
	if dir := cmp.Or(m.state.Git.WorkTree(), m.mainDir()); dir != "" {
		push = gitcmd.In(dir) // a pre-push hook expects a checkout
	}
	if m.env.Confirm == nil {
		push = push.Unattended()
	}
	if err := push.Run(m.ctx, "push", "--quiet", "--no-follow-tags", "--", remote, tip+":"+branchRefs+branch); err != nil {
		return errors.Join(m.ctx.Err(), refuse(RemoteUnavailable, "cannot push %s to %s: %v", branch, remote, err))
	}
	title, body, _ := strings.Cut(m.message, "\n")
	pr, err := m.gh().Propose(m.ctx, forge.Proposal{Head: branch, Base: m.res.Target, Title: title, Body: strings.TrimSpace(body) + "\n"})
	if err != nil {
		return fmt.Errorf("%s was pushed to %s, but has no up-to-date pull request: %w", branch, remote, err)
	}
	m.res.PRURL, m.res.CIStatus = pr.URL, pr.CI()
	m.suggest(m.cmd("merge", m.plan.ID, "--pr"))
	return m.state.UpdatePlan(m.ctx, m.plan.ID, func(p *state.Plan) error {
		p.Describe(m.event("", "propose %s at %s", p.ID, Short(tip)))
		p.Life.PullRequest = &plan.PullRequest{URL: pr.URL, Head: tip, CI: pr.CI()}
		return nil
	})
}

// remoteName returns the remote to use: the one given, else git's lodestar.remote, else origin or the only one.
func (c *call) remoteName(given string) (string, error) {
	if given == "" {
		given, _ = c.state.Git.Config("lodestar.remote")
	}
	name := cmp.Or(given, "origin")
	if _, known := c.state.Git.Config("remote." + name + ".url"); known && state.CheckBranch(name) == nil {
		return name, nil
	}
	out, err := c.git().Line(c.ctx, "remote")
	switch remotes := strings.Fields(out); {
	case err != nil:
		return "", err
	case len(remotes) == 0:
		return "", refuse(NotFound, "this repository has no remote: add one with git remote add")
	case given == "" && len(remotes) == 1:
		return remotes[0], nil
	case given == "":
		return "", refuse(Ambiguous, "there are several remotes (%s) and no origin: choose one with git config lodestar.remote NAME", Few(remotes))
	default:
		return "", missing("remote", name, remotes)
	}
}
