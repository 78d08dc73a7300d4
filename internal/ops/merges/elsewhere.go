package merges

import (
	"cmp"
	"fmt"

	"lodestar/internal/forge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/targets"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
)

// recognizeEarlierMerge closes the plan if its work has reached the target some other way. It refuses a local merge
// beside a pull request that is, or may be, still open.
func (m *merging) recognizeEarlierMerge() (done bool, err error) {
	if m.plan.Life.State == plan.Merging {
		return false, nil // the run that was interrupted has looked already
	}
	tip, err := m.Workspace().Tip(m.plan.Branch())
	if err != nil {
		return false, err
	}
	if m.req.As != "" {
		return true, m.adoptNamed(tip)
	}
	// An obstacle counts only if the work turns out not to be on the target.
	merged, obstacle := m.mergedPullRequest()
	if merged != nil {
		return true, m.adoptPullRequest(merged, tip)
	}
	commit, err := m.findOnTarget(tip, obstacle != nil)
	if err != nil {
		return false, err
	}
	if commit != "" {
		if err := m.requireCode(); err != nil {
			return false, err
		}
		return true, m.adoptMerge(commit, tip, "")
	}
	if obstacle == nil {
		return false, m.requireNoLookAlike(tip)
	}
	if m.req.Force || m.target.Via == settings.ViaPR {
		return false, nil
	}
	if m.req.DryRun {
		m.Warn("%v", obstacle)
		return false, nil
	}
	return false, obstacle
}

// mergedPullRequest returns the plan's pull request if the forge has merged it. It is an error if the pull request is
// still open, or if the forge does not say.
func (m *merging) mergedPullRequest() (*forge.PullRequest, error) {
	recorded := m.plan.Life.PullRequest
	if recorded == nil {
		return nil, nil
	}
	pr, err := targets.ViewPullRequest(m.Call, m.res.Target, recorded.URL)
	if err != nil {
		return nil, fmt.Errorf(
			"cannot tell whether %s has been merged, and only --force merges here without knowing: %w",
			recorded.URL, err)
	}
	m.res.PRURL, m.res.CIStatus = pr.URL, pr.CI()
	switch pr.State {
	case forge.Merged:
		return pr, nil
	case forge.Open:
		return nil, ops.Refuse(ops.PullRequestOpen, "the pull request of %s is still open (%s, checks: %s): "+
			"merge it there and run this again, or merge here with --force", m.plan.ID, pr.URL, pr.CI()).
			With(ops.Details{URL: pr.URL}).Try(m.again("--pr"))
	}
	return nil, nil
}

// adoptPullRequest closes the plan after the forge has merged it, unless its branch has gained commits since.
func (m *merging) adoptPullRequest(pr *forge.PullRequest, tip string) error {
	pushed := m.plan.Life.PullRequest.Head
	head := cmp.Or(pr.Head, pushed)
	if err := state.CheckCommits(head, pr.MergeCommit.ID); err != nil {
		return fmt.Errorf("%w: %w", forge.ErrUnavailable, err)
	}
	// The forge's branch may have gained commits of its own. Ours is merged if it is what was pushed or merged.
	switch {
	case tip == pushed || tip == "":
		head = pushed
	case tip != head && m.proposes() && (m.req.PR || !m.req.Force):
		return m.propose()
	case tip != head && !m.req.Force:
		return ops.Refuse(ops.NeedsForce, "%s was merged, but %s has gained commits since: "+
			"propose them with --pr, or close the plan without them with --force", pr.URL, m.plan.Branch()).
			With(ops.Details{URL: pr.URL}).Try(m.Command("merge", m.plan.ID, "--pr"))
	}
	commit, err := m.findForgeMerge(pr.URL, pr.MergeCommit.ID, head)
	if err != nil {
		return err
	}
	return m.adoptMerge(commit, head, pr.Head)
}

// adoptMerge records a merge that someone else made. No branch moves here, so there is no intent to record, and the
// state changes first: what an interruption leaves behind is for worktree prune. reviewed is the tip that the
// forge merged, if that is known.
func (m *merging) adoptMerge(commit, source, reviewed string) error {
	m.res.Commit = commit
	if m.req.DryRun {
		m.res.DryRun = true
		m.res.Empty = true
		return m.previewRemovals(source)
	}
	tip, err := m.Workspace().Tip(m.plan.Branch())
	if err != nil {
		return err
	}
	if tip != "" {
		if err := m.Workspace().Pin(m.Ctx, m.plan.ID, "branch", tip); err != nil {
			return err
		}
	}
	move := &plan.Move{Source: source}
	if err := m.markMerged(move); err != nil {
		return err
	}
	if err := m.handOverDependents(move); err != nil {
		return err
	}
	if err := m.removeBranches(source); err != nil {
		return err
	}
	m.cleanUpRemote(reviewed)
	return nil
}
