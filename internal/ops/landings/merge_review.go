package landings

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/merge"
	"lodestar/plan"
)

// settleByReview proposes a backlog task on the forge, or verifies it if its work has reached the target from there.
func settleByReview(c *ops.Call, w *Work) error {
	if !w.merge.req.DryRun {
		unlock, err := lockMovesFor(c, w)
		if err != nil {
			return err
		}
		defer unlock()
	}
	doneBy, err := reloadForLanding(c, w)
	if err != nil {
		return err
	}
	if !w.task.Progress.Unlanded() { // another process was first
		return alreadyMerged(c, w)
	}
	if err := requireLandable(c, w); err != nil {
		return err
	}
	progress := w.task.Progress
	source := merges.Source{Name: w.Ref.String(), Branch: progress.Branch, Base: progress.Target.Base}
	source.Tip, err = c.Workspace().Tip(source.Branch)
	if err != nil {
		return err
	}
	l := &landing{Call: c, Work: w}
	if w.merge.req.As != "" {
		return l.adoptNamed(source)
	}
	review, err := merges.ReadReview(c, w.merge.target, source)
	switch {
	case err != nil:
		return err
	case review.Merge != "":
		return l.adopt(source, review.Merge)
	case review.Deleted && !w.merge.req.PR:
		return ops.Refuse(ops.WrongState, "%s was deleted on the remote, and %s lacks its work as it is here: if the forge "+
			"merged it with changes, name that commit with --as; if not, propose it again with --pr",
			source.Branch, w.merge.target.Upstream).Try(c.Command("merge", source.Name, "--pr"))
	}
	message, err := landingMessage(c, w, doneBy)
	if err != nil {
		return err
	}
	return l.propose(source, review, message)
}

// propose judges the task's branch as the forge will show it, and opens or updates its pull request.
func (l *landing) propose(source merges.Source, review merges.Review, message string) error {
	target := l.merge.target
	fork, err := l.Workspace().SharedAncestor(l.Ctx, source.Tip, cmp.Or(target.Upstream.Tip, source.Base))
	if err != nil {
		return err
	}
	if err := l.judgePush(merge.Candidate{Old: fork, Source: source.Tip, Commit: source.Tip}); err != nil {
		return cannotLand(l.Call, l.Work, err)
	}
	if err := merges.Propose(l.Call, target, source, review, message, &l.merge.res); err != nil {
		return err
	}
	l.Suggest(landAgain(l.Call, l.Work))
	return nil
}

func (l *landing) adoptNamed(source merges.Source) error {
	commit, err := merges.NamedCommit(l.Call, l.merge.target, source, l.merge.req)
	if err != nil {
		return err
	}
	if !l.merge.req.DryRun {
		return l.adopt(source, commit)
	}
	l.merge.res.DryRun, l.merge.res.Empty, l.merge.res.Commit = true, true, commit
	l.Suggest(landAgain(l.Call, l.Work))
	return nil
}

// adopt verifies the task as landed by a commit that someone else made.
func (l *landing) adopt(source merges.Source, commit string) error {
	l.move = &plan.Move{Old: commit, New: commit, Source: source.Tip, Pushed: true}
	if source.Tip != source.Base {
		parent, err := l.Workspace().ResolveCommit(l.Ctx, l.State.Git.GitDir(), commit+"^")
		if err != nil {
			return err
		}
		l.move.Old = cmp.Or(parent, commit)
	}
	// The local branch follows, so that the tasks which wait for this one start from its work.
	onUpstream, err := l.merge.target.Resume(l.move)
	if err != nil {
		return err
	}
	l.move.Pushed = onUpstream
	if err := l.finish(); err != nil {
		return err
	}
	l.merge.res.RemovedFromRemote = merges.RemoveFromRemote(l.Call, "", l.plan.ID, "")
	return nil
}
