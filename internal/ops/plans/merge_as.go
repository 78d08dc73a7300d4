package plans

import (
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
)

// adoptNamed closes the plan with the commit that --as names.
func (m *merging) adoptNamed(tip string) error {
	commit, err := m.namedCommit()
	if err != nil {
		return err
	}
	if tip == "" {
		return m.adoptMerge(commit, m.plan.Life.Base, "")
	}
	if err := m.compareWithNamed(tip, commit); err != nil {
		return err
	}
	return m.adoptMerge(commit, tip, "")
}

// namedCommit returns the commit that --as names, if it can be the plan's merge.
func (m *merging) namedCommit() (string, error) {
	commit, err := m.Workspace().ResolveCommit(m.Ctx, m.State.Git.GitDir(), m.req.As)
	if err != nil {
		return "", err
	}
	if commit == "" {
		return "", ops.Refuse(ops.NotFound, "--as names %q, which is no commit in this clone", m.req.As)
	}
	onTarget, err := m.isOnTarget(commit)
	if err != nil {
		return "", err
	}
	if !onTarget {
		return "", ops.Refuse(ops.InvalidInput, "cannot close %s with %s, which is not on %s",
			m.plan.ID, phrase.Short(commit), m.target.Branch)
	}
	older, err := m.Workspace().IsAncestor(m.Ctx, commit, m.plan.Life.FirstBase())
	if older {
		return "", ops.Refuse(ops.InvalidInput, "cannot close %s with %s, which %s had before the plan began",
			m.plan.ID, phrase.Short(commit), m.target.Branch)
	}
	return commit, err
}

// compareWithNamed says where a commit differs from the plan's work. It refuses one that has none of it.
func (m *merging) compareWithNamed(tip, commit string) error {
	touched, differing, err := m.Workspace().CompareWork(m.Ctx, tip, commit)
	if err != nil || len(differing) == 0 {
		return err
	}
	if !touched && !m.req.Force {
		return ops.Refuse(ops.NeedsForce, "up to %s, %s has changed none of the files that %s changes (%s): "+
			"name another commit, or pass --force", phrase.Short(commit), m.target.Branch, m.plan.ID, phrase.Few(differing))
	}
	m.Warn("%s differs from %s (%s) in %s",
		phrase.Short(commit), m.plan.Branch(), phrase.Short(tip), phrase.Few(differing))
	return nil
}
