package plans

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lodestar/internal/failpoint"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/worktree"
)

// proceed finishes an interrupted merge, or makes it again if the target never moved.
func (m *merging) proceed() error {
	move := m.plan.Life.Move
	if landed, err := m.settle(move); err != nil {
		return err
	} else if landed {
		return m.conclude(move)
	}
	if m.req.Message == "" && move != nil && move.New != move.Old {
		m.message = cmp.Or(m.Workspace().MessageOf(m.Ctx, move.New), m.message)
	}
	return m.squash()
}

// abort undoes a merge whose branch has not moved. Once it has, others may have built on it, so the merge is finished.
func (m *merging) abort() error {
	move := m.plan.Life.Move
	if landed, err := m.settle(move); err != nil || !landed {
		return err
	}
	m.Warn("%s had already moved, so the merge was finished instead; to undo it: git revert %s", m.res.Target, phrase.Short(move.New))
	return m.conclude(move)
}

// settle reports whether an interrupted merge is on the target, and brings the target's checkouts along if so.
// Otherwise it thaws the plan.
func (m *merging) settle(move *plan.Move) (landed bool, err error) {
	if move == nil {
		return false, m.record(nil)
	}
	if move.New != move.Old {
		landed, err = m.Workspace().ResumeMove(m.Ctx, m.res.Target, move)
		if landed && err != nil {
			return true, m.unfinished(err)
		} else if landed || err != nil {
			return landed, m.cannotMerge(err)
		}
	}
	// The clean-up may have deleted the branch, and the target may have lost the squash since: to a reset, say.
	tip, err := m.Workspace().Tip(m.plan.Branch())
	if pinned, _ := m.State.Tip(state.KeepPrefix + m.plan.ID + "/branch"); err == nil && tip == "" && string(pinned) == move.Source {
		err = m.Workspace().Git().Run(m.Ctx, "update-ref", "-m", "lodestar: restored", workspace.BranchRefs+m.plan.Branch(), move.Source, "")
	}
	if err != nil {
		return false, err
	}
	return false, m.record(nil)
}

// unfinished reports a failure after the commit point.
func (m *merging) unfinished(err error) error {
	return ops.StoppedAfter(fmt.Sprintf("%s has the work of %s, but the merge is not finished", m.res.Target, m.plan.ID), err).Try(m.again("--continue"))
}

// conclude follows a branch that has moved. The state changes last, so that running merge again repeats whatever an
// interruption left undone.
func (m *merging) conclude(move *plan.Move) error {
	m.Ctx = context.WithoutCancel(m.Ctx)
	m.res.Empty = move.New == move.Old
	if m.res.Empty {
		if err := m.record(move); err != nil {
			return err
		}
		m.Warn("plan %s changes nothing on %s: it has no commits, they cancel out, or they are there already; no commit was made", m.plan.ID, m.res.Target)
	} else {
		m.res.Commit = move.New
	}
	err := cmp.Or(failpoint.Hit("merge.cleanup"), m.Workspace().Pin(m.Ctx, m.plan.ID, "branch", move.Source))
	if err == nil {
		err = cmp.Or(m.removeMerged(move.Source), failpoint.Hit("merge.conclude"))
	}
	if err == nil {
		err = m.close(move)
	}
	if err != nil {
		return m.unfinished(err)
	}
	return nil
}

// close marks the plan merged.
func (m *merging) close(move *plan.Move) error {
	err := m.State.UpdatePlan(m.Ctx, m.plan.ID, func(p *state.Plan) error {
		if err := m.requireComplete(p); err != nil {
			return err
		}
		p.Describe(m.Event("", "merge %s as %s", p.ID, cmp.Or(phrase.Short(m.res.Commit), "no commit")))
		p.Life.Move, p.Life.Commit, m.res.State = move, m.res.Commit, plan.Merged
		return p.Become(plan.Merged)
	})
	if err == nil {
		_ = m.State.NoteOver() // only a cache
	}
	return err
}

func (m *merging) removeMerged(source string) error {
	removals, err := m.removals(source)
	for _, removal := range removals {
		m.res.Cleanup = append(m.res.Cleanup, m.CleanUp(removal.Branch, removal.Merged))
	}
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
		for _, branch := range append(slices.Clone(progress.Former), progress.Branch) {
			tip, err := m.Workspace().Tip(branch)
			if err != nil {
				return nil, err
			}
			if tip != "" && branch == progress.Branch && progress.Landed != "" && progress.Move != nil {
				removals = append(removals, worktree.Removal{Branch: branch, Merged: progress.Move.Source})
			} else if tip != "" {
				m.Warn("kept %s, which did not land; worktree prune removes it if it holds nothing of its own", branch)
			}
		}
	}
	return removals, nil
}
