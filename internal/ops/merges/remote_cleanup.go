package merges

import (
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/ops"
	"lodestar/internal/ops/targets"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// wasPublished reports whether a plan's branch has been on the remote, as far as this clone knows.
func wasPublished(c *ops.Call, p *plan.Plan) (bool, error) {
	if p.Life.PullRequest != nil {
		return true, nil
	}
	remote, err := c.RemoteName("")
	if err != nil {
		return false, nil //nolint:nilerr // without one clear remote nothing was pushed
	}
	seen, err := c.Workspace().SeenOn(remote, p.Branch())
	return seen != "", err
}

// cleanUpRemote removes the plan's branches from the remote, or says that the merge is still this clone's alone.
func (m *merging) cleanUpRemote(reviewed string) {
	upstream := m.target.Upstream
	if upstream.Tip == "" {
		return
	}
	arrived, err := m.Workspace().IsAncestor(m.Ctx, m.res.Commit, upstream.Tip)
	if err == nil && !arrived && m.res.Commit != "" {
		if m.published || m.State.Shared() {
			m.Warn("%s lacks this merge, so %s is not merged for other clones until it is pushed", upstream, m.plan.ID)
			m.Suggest(m.Command("merge", m.plan.ID, "--push"))
		}
		return
	}
	m.res.RemovedFromRemote = RemoveFromRemote(m.Call, "", m.plan.ID, reviewed)
}

// RemoveMergedFromRemote is RemoveFromRemote for every plan that a sync has seen branches of.
func RemoveMergedFromRemote(c *ops.Call, remote string) {
	ids, err := c.Workspace().PlansSeenOn(remote)
	if err != nil {
		c.Warn("could not look for merged branches on %s: %v", remote, err)
	}
	for _, id := range ids {
		for _, branch := range RemoveFromRemote(c, remote, id, "") {
			c.Warn("removed %s from %s, since it is merged", branch, remote)
		}
	}
}

// RemoveFromRemote deletes from a remote the branches of a plan, or of backlog tasks, whose work the upstream of their
// target has, and returns their names. reviewed is a tip that a forge is known to have merged. A branch that is kept
// here is kept there too. Nothing depends on this, so a failure is a warning.
func RemoveFromRemote(c *ops.Call, remoteName, planID, reviewed string) []string {
	name, err := c.RemoteName(remoteName)
	if err != nil {
		return nil
	}
	r := remoteCleanup{Call: c, remoteName: name, reviewed: reviewed}
	err = c.State.ViewPlan(planID, r.collect)
	if err == nil && len(r.branches) > 0 {
		err = r.removeAll()
	}
	if err != nil && !ops.HasCode(err, ops.NotFound) {
		c.Warn("could not remove the merged branches of %s from %s: %v; sync --code tries again", planID, name, err)
	}
	return r.removed
}

// remoteCleanup is one run of RemoveFromRemote.
type remoteCleanup struct {
	*ops.Call
	remoteName, reviewed string
	branches             []mergedBranch
	removed              []string
}

// mergedBranch is a branch that is merged up to the commit source, into an upstream whose tip is target.
type mergedBranch struct{ name, source, target string }

// collect finds the merged branches that the remote may still have.
func (r *remoteCleanup) collect(p *state.Plan) error {
	if p.Life.State != plan.Merged && !p.IsBacklog() {
		return nil
	}
	tasks, err := p.Tasks()
	if err != nil {
		return err
	}
	if p.IsBacklog() {
		return r.collectBacklog(p, tasks)
	}
	upstream, err := r.Workspace().UpstreamTip(r.Ctx, p.Life.Target)
	if err != nil || upstream == "" || p.Life.Move == nil {
		return err
	}
	if err := r.add(mergedBranch{p.Branch(), p.Life.Move.Source, upstream}, p.Life.PullRequest != nil); err != nil {
		return err
	}
	for _, t := range tasks {
		if t.Progress.Landed == "" || t.Progress.Move == nil {
			continue
		}
		if err := r.add(mergedBranch{t.Progress.Branch, t.Progress.Move.Source, upstream}, false); err != nil {
			return err
		}
	}
	if len(r.branches) == 0 {
		return nil
	}
	missing, err := r.Workspace().NotArrived(r.Ctx, []*plan.Plan{&p.Plan}, []string{upstream})
	if len(missing) > 0 {
		r.branches = nil
	}
	return err
}

// collectBacklog is collect for tasks that are each merged by themselves.
func (r *remoteCleanup) collectBacklog(p *state.Plan, tasks []plan.Task) error {
	for i := range tasks {
		progress := &tasks[i].Progress
		if progress.Landed == "" || progress.Move == nil {
			continue
		}
		seen, err := r.Workspace().SeenOn(r.remoteName, progress.Branch)
		if err != nil {
			return err
		}
		if seen == "" {
			continue
		}
		upstream, err := r.Workspace().UpstreamTip(r.Ctx, p.LandsOn(&tasks[i]))
		if err != nil {
			return err
		}
		arrived, err := r.Workspace().IsAncestor(r.Ctx, progress.Landed, upstream)
		if arrived {
			err = r.add(mergedBranch{progress.Branch, progress.Move.Source, upstream}, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// add notes a branch that is gone here, if it is known to have been pushed or has been seen on the remote.
func (r *remoteCleanup) add(branch mergedBranch, pushed bool) error {
	kept, err := r.Workspace().Tip(branch.name)
	if err != nil || kept != "" {
		return err
	}
	seen, err := r.Workspace().SeenOn(r.remoteName, branch.name)
	if pushed || seen != "" {
		r.branches = append(r.branches, branch)
	}
	return err
}

// removeAll deletes each branch that holds nothing unmerged, unless it moves meanwhile.
func (r *remoteCleanup) removeAll() error {
	remote, err := r.NewRemote(r.remoteName, targets.GlanceTimeout)
	if err != nil {
		return err
	}
	var refs []string
	for _, branch := range r.branches {
		refs = append(refs, workspace.BranchRefs+branch.name)
	}
	tips, err := remote.Look(r.Ctx, refs...)
	if err != nil {
		return err
	}
	merged, err := r.mergedAmong(tips)
	if err != nil || len(merged) == 0 {
		return err
	}
	gone, pushErr := remote.DeleteCode(r.Ctx, merged)
	for _, ref := range gone {
		name := strings.TrimPrefix(ref, workspace.BranchRefs)
		r.removed = append(r.removed, name)
		if err := r.Workspace().ForgetOn(r.Ctx, r.remoteName, name); err != nil {
			return err
		}
	}
	return pushErr
}

// mergedAmong picks from the remote's tips those that may be deleted. It forgets the branches that are gone already.
func (r *remoteCleanup) mergedAmong(tips map[string]gitstore.Hash) (map[string]gitstore.Hash, error) {
	picked := map[string]gitstore.Hash{}
	for _, branch := range r.branches {
		ref := workspace.BranchRefs + branch.name
		tip := string(tips[ref])
		if tip == "" {
			if err := r.Workspace().ForgetOn(r.Ctx, r.remoteName, branch.name); err != nil {
				return nil, err
			}
			continue
		}
		merged, err := r.isMerged(branch, tip)
		if err != nil {
			return nil, err
		}
		if merged {
			picked[ref] = tips[ref]
		} else {
			r.Warn("kept %s on %s, where it has commits that were not merged (%s)",
				branch.name, r.remoteName, phrase.Short(tip))
		}
	}
	return picked, nil
}

// isMerged reports whether all that the remote's branch holds at tip has been merged.
func (r *remoteCleanup) isMerged(branch mergedBranch, tip string) (bool, error) {
	if tip == branch.source || tip == r.reviewed {
		return true, nil
	}
	theirs, err := r.Workspace().BranchOn(r.remoteName, branch.name)
	if err == nil && theirs.Tip != tip {
		theirs, err = targets.FetchBranch(r.Call, theirs, targets.GlanceTimeout)
	}
	if err != nil || theirs.Tip != tip {
		return false, err
	}
	hasSource, err := r.Workspace().Git().HasCommit(r.Ctx, branch.source)
	if err != nil {
		return false, err
	}
	if hasSource {
		if earlier, err := r.Workspace().IsAncestor(r.Ctx, tip, branch.source); earlier || err != nil {
			return earlier, err
		}
	}
	_, contained, err := r.Workspace().Merger().ContainsCommit(r.Ctx, tip, branch.target)
	return contained, err
}
