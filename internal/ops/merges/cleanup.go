package merges

import (
	"slices"

	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/worktree"
)

// removeBranches removes the plan's branches and worktrees, as far as they are merged, and its spare checkouts.
func (m *merging) removeBranches(source string) error {
	defer m.Workspace().DropSpares(m.Ctx, m.plan.ID)
	removals, err := m.removals(source)
	if err != nil {
		return err
	}
	for _, removal := range removals {
		dependents, err := plans.Targeting(m.Call, removal.Branch)
		if err != nil {
			return err
		}
		if len(dependents) > 0 {
			m.Warn("kept %s, which is the target of %s", removal.Branch, phrase.Few(dependents))
			continue
		}
		m.res.Cleanup = append(m.res.Cleanup, m.CleanUp(removal.Branch, removal.Merged))
	}
	return nil
}

// previewRemovals reports what removeBranches would do.
func (m *merging) previewRemovals(source string) error {
	removals, err := m.removals(source)
	for _, removal := range removals {
		removal.DryRun = true
		m.res.Cleanup = append(m.res.Cleanup, m.RemoveBranch(removal))
	}
	m.Suggest(m.again())
	return err
}

// removals lists the plan's branches that are still here, each with the tip up to which it is merged.
func (m *merging) removals(merged string) ([]worktree.Removal, error) {
	if m.req.Keep {
		return nil, nil
	}
	removals := []worktree.Removal{{Branch: m.plan.Branch(), Merged: merged}}
	for i := range m.tasks {
		progress := &m.tasks[i].Progress
		landed := progress.Landed != "" && progress.Move != nil
		for _, branch := range append(slices.Clone(progress.Former), progress.Branch) {
			tip, err := m.Workspace().Tip(branch)
			if err != nil {
				return nil, err
			}
			if tip == "" {
				continue
			}
			if landed && branch == progress.Branch {
				removals = append(removals, worktree.Removal{Branch: branch, Merged: progress.Move.Source})
				continue
			}
			m.Warn("kept %s, which was not merged; worktree prune removes it if it holds nothing of its own", branch)
		}
	}
	return removals, nil
}
