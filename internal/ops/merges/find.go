package merges

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/ops/targets"
	"lodestar/internal/phrase"
)

// findOnTarget returns the commit that brought the plan's work to the target, or "" if there is none. The local branch
// does not count if the merge is meant for the remote, since it may hold a squash that could not be pushed.
func (m *merging) findOnTarget(tip string, proposed bool) (string, error) {
	if tip == "" || tip == m.plan.Life.Base {
		return "", nil
	}
	upstream := m.target.Upstream
	local, err := m.Workspace().Tip(m.res.Target)
	if err != nil {
		return "", m.cannotMerge(err)
	}
	if upstream.Tip != "" && (proposed || m.target.OnRemote()) {
		return m.findUpstream(tip)
	}
	commit, err := m.findAt(tip, local)
	if err != nil {
		return "", m.cannotMerge(err)
	}
	if commit != "" {
		m.Warn("%s already has the work of %s, so no commit was made", m.res.Target, m.plan.ID)
		return commit, nil
	}
	// An upstream that is merely behind has no more than the local branch, unless that has reverted it.
	behind, err := m.Workspace().IsAncestor(m.Ctx, upstream.Tip, local)
	if err != nil || upstream.Tip == "" || behind && (m.plan.Life.Epoch > 0 || !m.published) {
		return "", err
	}
	return m.findUpstream(tip)
}

// findUpstream is findOnTarget for the upstream, where the work may have arrived with a reviewer's commits on top.
func (m *merging) findUpstream(tip string) (string, error) {
	upstream := m.target.Upstream
	if upstream.Tip == m.plan.Life.Base {
		return "", nil
	}
	commit, err := m.findAt(tip, upstream.Tip)
	if err == nil && commit == "" && m.published {
		commit, err = m.findReviewed(tip)
	}
	if err != nil || commit == "" {
		return "", err
	}
	m.Warn("the upstream of %s already has the work of %s, so no commit was made", m.res.Target, m.plan.ID)
	return commit, m.target.WarnIfBehind("which has the merge")
}

// findReviewed looks on the upstream for the remote's copy of the plan's branch, if that has all of tip and more.
func (m *merging) findReviewed(tip string) (string, error) {
	reviewed, err := reviewedTip(m.Call, m.plan.Branch())
	if err != nil || reviewed == tip {
		return "", err
	}
	extends, err := m.Workspace().IsAncestor(m.Ctx, tip, reviewed)
	if err != nil || !extends {
		return "", err
	}
	return m.findAt(reviewed, m.target.Upstream.Tip)
}

// reviewedTip returns the tip of a work branch on the remote. If that is gone or out of reach, it returns the last one
// that was seen.
func reviewedTip(c *ops.Call, name string) (string, error) {
	remote, err := c.RemoteName("")
	if err != nil {
		return "", nil //nolint:nilerr // without one clear remote there is no such branch
	}
	branch, err := c.Workspace().BranchOn(remote, name)
	if err != nil {
		return "", err
	}
	if fetched, err := targets.FetchBranch(c, branch, targets.GlanceTimeout); err == nil && fetched.Tip != "" {
		return fetched.Tip, nil
	}
	return c.Workspace().SeenOn(remote, name)
}

// findAt returns the commit of target that completed the changes of source, or else target if it has them, or "".
func (m *merging) findAt(source, target string) (string, error) {
	if target == "" || target == m.plan.Life.Base {
		return "", nil
	}
	if m.plan.Life.Epoch > 0 {
		// The history may hold a squash of this plan that was reverted, so only what the target has now counts.
		has, err := m.Workspace().HasBranchWork(m.Ctx, source, target)
		if err != nil || !has {
			return "", err
		}
		return target, nil
	}
	commit, contained, err := m.Workspace().Merger().ContainsCommit(m.Ctx, source, target)
	if err != nil || !contained {
		return "", err
	}
	return cmp.Or(commit, target), nil
}

// requireNoLookAlike stops at a commit that seems to be the forge's merge of the plan, with changes that this clone
// never saw. Merging again would undo a reviewer's work, and closing the plan might lose some of its own.
func (m *merging) requireNoLookAlike(tip string) error {
	upstream := m.target.Upstream
	if !m.published || m.req.Force || m.req.PR || tip == "" || upstream.Tip == "" {
		return nil
	}
	commit, err := m.Workspace().LastMention(m.Ctx, &m.plan, tip, upstream.Tip)
	if err != nil || commit == "" {
		return err
	}
	short := phrase.Short(commit)
	return ops.Refuse(ops.NeedsForce, "%s on %s seems to be the merge of %s, but differs from its branch: "+
		"if it is, close the plan with --as; if not, --force goes on", short, upstream, m.plan.ID).
		With(ops.Details{Commit: commit}).Try(m.Command("merge", m.plan.ID, "--as", short))
}

// findForgeMerge returns the commit of the target with which a forge says that it merged head. Some forges name none.
func (m *merging) findForgeMerge(url, named, head string) (string, error) {
	commit := named
	if commit == "" {
		found, err := m.findAt(head, m.target.Upstream.Tip)
		if err != nil {
			return "", err
		}
		commit = found
	}
	found, err := m.target.Has(commit)
	if err == nil && !found {
		found, err = m.isOnAnotherRemote(commit)
	}
	if err != nil {
		return "", err
	}
	if !found {
		return "", ops.Refuse(ops.BaseMissing, "%s was merged, but %s lacks that merge: bring it there and run this "+
			"again, or name the commit that has the work with --as", url, m.res.Target).With(ops.Details{URL: url})
	}
	m.Warn("%s was merged on the forge", url)
	return commit, m.target.WarnIfBehind("which has the merge")
}

// isOnAnotherRemote is Target.has for a clone of a fork, whose target may follow the fork and not the project.
func (m *merging) isOnAnotherRemote(commit string) (bool, error) {
	remotes, err := m.Workspace().RemoteNames(m.Ctx)
	if err != nil {
		return false, err
	}
	for _, remote := range remotes {
		if remote == m.target.Upstream.Remote {
			continue
		}
		branch, err := m.Workspace().BranchOn(remote, m.target.Branch)
		if err != nil {
			return false, err
		}
		// One that is out of reach counts as it was last seen.
		branch, _ = targets.FetchBranch(m.Call, branch, targets.GlanceTimeout)
		found, err := m.Workspace().IsAncestor(m.Ctx, commit, branch.Tip)
		if found {
			m.target.Upstream = branch
		}
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}
