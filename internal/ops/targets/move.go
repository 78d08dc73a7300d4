package targets

import (
	"context"
	"errors"
	"fmt"

	"lodestar/gitstore"
	"lodestar/internal/failpoint"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state/exchange"
	"lodestar/internal/workspace"
	"lodestar/merge"
	"lodestar/plan"
)

// mostPushes bounds starting again. Each lost push means that somebody else's commit arrived.
const mostPushes = 16

// Move squashes a branch onto the target, here or on the remote, or finishes the squash that is pending. For a push the
// upstream has been fetched. The caller holds LockMoves.
func (t *Target) Move(m workspace.Mover) (*plan.Move, error) {
	if t.Via != settings.ViaPush {
		if err := t.WarnIfStale(); err != nil {
			return nil, err
		}
		return t.c.Workspace().MoveBranch(t.c.Ctx, m)
	}
	if m.Pending != nil {
		if moved, err := t.Resume(m.Pending); moved || err != nil {
			return m.Pending, err
		}
	}
	for range mostPushes {
		move, err := t.squashAndPush(m)
		if !ops.IsError[*exchange.MovedError](err) {
			return move, err
		}
	}
	return nil, ops.Refuse(ops.Busy, "%s moved %d times while the merge was being made", t.Upstream, mostPushes)
}

// Resume reports whether a recorded move is on the target, and brings this clone's checkouts along if so. For a push
// the upstream has been fetched.
func (t *Target) Resume(move *plan.Move) (bool, error) {
	if !move.Pushed {
		return t.c.Workspace().ResumeMove(t.c.Ctx, t.Branch, move)
	}
	if err := t.c.Workspace().DropOutgoing(t.c.Ctx, t.planID); err != nil {
		return false, err
	}
	arrived, err := t.c.Workspace().IsAncestor(t.c.Ctx, move.New, t.Upstream.Tip)
	if arrived {
		t.follow()
	}
	return arrived, err
}

// ResumeMerge is Target.Resume for a command that has not looked at the target yet.
func ResumeMerge(c *ops.Call, planID, branch string, move *plan.Move) (bool, error) {
	t, err := Find(c, planID, branch, "")
	if err == nil && move.Pushed {
		err = t.fetch()
	}
	if err != nil {
		return false, err
	}
	return t.Resume(move)
}

// Candidate returns what the target would hold after the squash of a branch.
func (t *Target) Candidate(branch string) (merge.Candidate, error) {
	repo := t.c.Workspace().Merger()
	if !t.OnRemote() || t.Upstream.Tip == "" {
		return repo.Prepare(t.c.Ctx, branch, t.Branch)
	}
	tip, err := t.c.Workspace().Tip(branch)
	if err != nil {
		return merge.Candidate{}, err
	}
	if t.Via == settings.ViaPush {
		if err := t.requirePublishedBase(branch); err != nil {
			return merge.Candidate{}, err
		}
	}
	return repo.PrepareCommit(t.c.Ctx, tip, t.Upstream.Tip)
}

// Preview is Candidate for a dry run, which also looks at the checkouts that a merge here would change.
func (t *Target) Preview(branch string) (merge.Candidate, error) {
	candidate, err := t.Candidate(branch)
	if err != nil || t.OnRemote() {
		return candidate, err
	}
	if err := t.WarnIfStale(); err != nil {
		return candidate, err
	}
	return candidate, t.c.Workspace().Merger().Obstacles(t.c.Ctx, candidate)
}

// squashAndPush makes one attempt: a squash on the upstream's tip, with its checks, which the remote takes only if it
// is still there. The intent stays recorded only if the push may have arrived.
func (t *Target) squashAndPush(m workspace.Mover) (*plan.Move, error) {
	if err := t.requirePublishedBase(m.Source); err != nil {
		return nil, err
	}
	// The local branch goes first, so that a conflict is resolved with what the remote has.
	_ = t.fastForward() // follow says so if it still cannot
	record := m.Record
	m.Record = func(ctx context.Context, move *plan.Move) error {
		if move != nil {
			move.Pushed = true
		}
		return record(ctx, move)
	}
	move, err := t.c.Workspace().SquashOnto(t.c.Ctx, t.planID, t.Upstream.Tip, m)
	if err != nil || move.New == move.Old {
		return move, err
	}
	move.Pushed = true
	err = t.Push(move)
	if ops.IsError[*exchange.MovedError](err) || ops.IsError[*exchange.RefusedError](err) {
		if undoErr := record(context.WithoutCancel(t.c.Ctx), nil); undoErr != nil {
			return nil, undoErr
		}
	}
	return move, err
}

// Push moves the remote's branch by compare-and-swap, and then the local one.
func (t *Target) Push(move *plan.Move) error {
	remote, err := t.c.NewRemote(t.Upstream.Remote, ops.UnattendedTimeout)
	if err != nil {
		return err
	}
	swap := exchange.CodePush{Ref: t.Upstream.Ref, Old: gitstore.Hash(move.Old), New: gitstore.Hash(move.New)}
	err = remote.PushCode(t.c.Ctx, swap)
	if ops.IsError[*exchange.MovedError](err) {
		err = t.unlessArrived(move, err)
	} else if err == nil {
		t.Upstream, err = t.c.Workspace().NotePushed(context.WithoutCancel(t.c.Ctx), t.Upstream, move.New)
	}
	if err != nil {
		return err
	}
	if err := failpoint.Hit("merge.pushed"); err != nil {
		return fmt.Errorf("%w: %w", merge.ErrUnfinished, err)
	}
	t.follow()
	return nil
}

// unlessArrived fetches after a push that found the branch elsewhere. That is no loss if its answer went missing, and
// others have already built on it.
func (t *Target) unlessArrived(move *plan.Move, lost error) error {
	if err := t.fetch(); err != nil {
		return err
	}
	arrived, err := t.c.Workspace().IsAncestor(t.c.Ctx, move.New, t.Upstream.Tip)
	if arrived || err != nil {
		return err
	}
	return lost
}

// requirePublishedBase refuses a branch that rests on commits of the local target which the remote lacks. The squash
// would publish them as part of its own work.
func (t *Target) requirePublishedBase(branch string) error {
	w := t.c.Workspace()
	local, err := w.Tip(t.Branch)
	if err != nil || local == t.Upstream.Tip {
		return err
	}
	tip, err := w.Tip(branch)
	if err != nil {
		return err
	}
	fork, err := w.SharedAncestor(t.c.Ctx, local, tip)
	if err != nil {
		return err
	}
	unpublished, _, err := w.Distance(t.c.Ctx, fork, t.Upstream.Tip)
	if err != nil || unpublished == 0 {
		return err
	}
	return ops.Refuse(ops.BaseMissing, "cannot push the merge of %s: it rests on %s of %s that %s lacks; push %s first",
		branch, phrase.Count(unpublished, "commit"), t.Branch, t.Upstream, t.Branch).
		Try(ops.GitCmd(w.LastingDir(), "push", t.Upstream.Remote, t.Branch+":"+t.Upstream.Ref))
}

func (t *Target) fastForward() error {
	return t.c.Workspace().FastForward(context.WithoutCancel(t.c.Ctx), t.planID, t.Branch, t.Upstream.Tip)
}

// follow brings the local branch to the upstream's tip. The merge stands without that, so a failure is a warning.
func (t *Target) follow() {
	if err := t.fastForward(); err != nil {
		t.c.Warn("%s has the merge, but %s here is behind it: %v; to bring it up to date: %s",
			t.Upstream, t.Branch, err, t.Pull().Cmd)
	}
}

// Refusal words a push of a merge that a remote or a hook refused. It returns nil for any other error.
func (t *Target) Refusal(subject string, err error) *ops.Error {
	refused, ok := errors.AsType[*exchange.RefusedError](err)
	if !ok || refused.Ref != t.Upstream.Ref {
		return nil
	}
	return ops.Classify(fmt.Errorf("cannot push the merge of %s to %s: %w", subject, t.Upstream, err))
}
