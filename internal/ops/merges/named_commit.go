package merges

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/ops/targets"
	"lodestar/internal/phrase"
)

// Source is the work of a plan or a backlog task, for a merge that someone else makes.
type Source struct {
	// Name is the plan's or the task's.
	Name string
	// Branch began at Base. Tip is "" if this clone lacks it.
	Branch, Base, Tip string
}

// adoptNamed closes the plan with the commit that --as names.
func (m *merging) adoptNamed(tip string) error {
	commit, err := m.namedCommit(tip)
	if err != nil {
		return err
	}
	return m.adoptMerge(commit, cmp.Or(tip, m.plan.Life.Base), "")
}

func (m *merging) namedCommit(tip string) (string, error) {
	source := Source{Name: m.plan.ID, Branch: m.plan.Branch(), Base: m.plan.Life.FirstBase(), Tip: tip}
	return NamedCommit(m.Call, m.target, source, m.req)
}

// NamedCommit returns the commit that --as names, if it can be the merge of source.
func NamedCommit(c *ops.Call, t *targets.Target, source Source, req MergeRequest) (string, error) {
	commit, err := c.Workspace().ResolveCommit(c.Ctx, c.State.Git.GitDir(), req.As)
	if err != nil {
		return "", err
	}
	if commit == "" {
		return "", ops.Refuse(ops.NotFound, "--as names %q, which is no commit in this clone", req.As)
	}
	onTarget, err := t.Has(commit)
	if err != nil {
		return "", err
	}
	if !onTarget {
		return "", ops.Refuse(ops.InvalidInput, "cannot close %s with %s, which is not on %s",
			source.Name, phrase.Short(commit), t.Branch)
	}
	older, err := c.Workspace().IsAncestor(c.Ctx, commit, source.Base)
	if older {
		return "", ops.Refuse(ops.InvalidInput, "cannot close %s with %s, which %s had before the work began",
			source.Name, phrase.Short(commit), t.Branch)
	}
	if err != nil || source.Tip == "" {
		return commit, err
	}
	return commit, compareWithNamed(c, t, source, commit, req.Force)
}

// compareWithNamed says where a commit differs from the work. Unless forced, it refuses one that has none of it.
func compareWithNamed(c *ops.Call, t *targets.Target, source Source, commit string, force bool) error {
	touched, differing, err := c.Workspace().CompareWork(c.Ctx, source.Tip, commit)
	if err != nil || len(differing) == 0 {
		return err
	}
	if !touched && !force {
		return ops.Refuse(ops.NeedsForce, "up to %s, %s has changed none of the files that %s changes (%s): "+
			"name another commit, or pass --force", phrase.Short(commit), t.Branch, source.Name, phrase.Few(differing))
	}
	c.Warn("%s differs from %s (%s) in %s",
		phrase.Short(commit), source.Branch, phrase.Short(source.Tip), phrase.Few(differing))
	return nil
}
