package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"lodestar/gitstore"
	"lodestar/internal/failpoint"
	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
)

// Mover describes squashing one branch onto another: landing a task, or merging a plan.
type Mover struct {
	Source, Target, Message string
	// Pending is the intent that an interrupted run recorded.
	Pending *plan.Move
	// Record stores the intent before the branch moves, or withdraws it if given nil.
	Record func(context.Context, *plan.Move) error
	// Check, if set, judges the commit that would land.
	Check func(merge.Candidate) error
	// KeepHistory makes a merge commit instead of a squash.
	KeepHistory bool
	// Divide, if set, makes several commits of the squash.
	Divide func(context.Context, merge.Candidate) ([]merge.Step, error)
}

// LockMoves admits one landing or merge of a plan at a time. A recorded intent that the holder of this lock finds
// therefore belongs to a run that is over. It is not the plan's state lock, so other writes go on meanwhile.
func (w *Workspace) LockMoves(ctx context.Context, planID string) (func(), error) {
	for {
		// The holder may be running the user's hooks, so no wait is too long.
		unlock, err := w.state.Git.Lock(ctx, "moves/"+planID)
		if _, busy := errors.AsType[*gitstore.BusyError](err); !busy || ctx.Err() != nil {
			return unlock, err
		}
	}
}

// TryLockMoves is LockMoves without waiting: ok is false if the lock is held.
func (w *Workspace) TryLockMoves(planID string) (unlock func(), ok bool, err error) {
	return w.state.Git.TryLock("moves/" + planID)
}

// ViewLocked takes LockMoves for a plan that view accepts, and views it again, since it may have changed during the
// wait. After an error the lock is not held.
func (w *Workspace) ViewLocked(ctx context.Context, planID string, view func(*state.Plan) error) (func(), error) {
	if err := w.state.ViewPlan(planID, view); err != nil {
		return nil, err
	}
	unlock, err := w.LockMoves(ctx, planID)
	if err != nil {
		return nil, err
	}
	if err := w.state.ViewPlan(planID, view); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// ResumeMove finishes a recorded move, and reports whether the branch had moved.
func (w *Workspace) ResumeMove(ctx context.Context, target string, m *plan.Move) (bool, error) {
	return w.Merger().Resume(ctx, merge.Move{Target: target, Old: m.Old, New: m.New, Source: m.Source})
}

// FollowMoves brings the plan's worktree along after any landing or refresh that was killed once it had moved the
// branch. Until then the worktree shows that move reversed, and committing there would undo it. The caller holds
// LockMoves.
func (w *Workspace) FollowMoves(ctx context.Context, planID string) error {
	if err := w.followAbsorbed(ctx, planID); err != nil {
		return err
	}
	var refresh *plan.Move
	var intents []intent
	err := w.state.ViewPlan(planID, func(p *state.Plan) error {
		refresh = p.Life.Refresh
		intents = []intent{{p.Branch(), refresh}}
		for _, n := range p.Nodes() {
			if !n.Unlanded || n.Stored != plan.Done && n.Stored != plan.Verified {
				continue
			}
			t, err := p.Task(n.ID)
			if err != nil {
				return err
			}
			intents = append(intents, intent{p.LandsOn(t), t.Progress.Move})
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, recorded := range bottomFirst(intents) {
		branch, move := recorded.branch, recorded.move
		landed, err := w.ResumeMove(ctx, branch, move)
		if err != nil {
			return &FollowError{Branch: branch, Err: err}
		}
		if landed || move != refresh {
			continue
		}
		if err := w.requireNotUndone(ctx, branch, move); err != nil {
			return err
		}
	}
	return nil
}

// followAbsorbed is FollowMoves for a move that an exchange made, as it does after a landing in shared mode. The record
// stays, since that exchange may still be running.
func (w *Workspace) followAbsorbed(ctx context.Context, planID string) error {
	var move merge.Move
	data, _ := os.ReadFile(w.absorbingFile()) // the exchange reports a record that cannot be read
	if json.Unmarshal(data, &move) != nil || move.Target != plan.BranchPrefix+planID {
		return nil //nolint:nilerr // without a whole record the branch did not move
	}
	if _, err := w.Merger().Resume(ctx, move); err != nil {
		return &FollowError{Branch: move.Target, Err: err}
	}
	return nil
}

// intent is a move that was recorded for a branch, or nil.
type intent struct {
	branch string
	move   *plan.Move
}

// bottomFirst returns the intents that have a move, each after the one that it was stacked on. Followed out of order, a
// file that two of them change would look as if the user had edited it.
func bottomFirst(intents []intent) []intent {
	intents = slices.DeleteFunc(intents, func(i intent) bool { return i.move == nil })
	below := map[string]string{}
	for _, i := range intents {
		below[i.move.New] = i.move.Old
	}
	height := func(i intent) (n int) {
		for commit := i.move.Old; below[commit] != "" && n < len(intents); commit = below[commit] {
			n++
		}
		return n
	}
	slices.SortStableFunc(intents, func(a, b intent) int { return cmp.Compare(height(a), height(b)) })
	return intents
}

// requireNotUndone refuses to go on if a refresh whose changes the branch lacks is in its history all the same.
func (w *Workspace) requireNotUndone(ctx context.Context, branch string, move *plan.Move) error {
	tip, err := w.Tip(branch)
	if err != nil {
		return err
	}
	undone, err := w.IsAncestor(ctx, move.New, tip)
	if err != nil || !undone {
		return err
	}
	dir, err := w.CheckoutOf(ctx, branch)
	if err != nil {
		return err
	}
	return &RefreshUndoneError{Branch: branch, Dir: cmp.Or(dir, w.DefaultPath(branch)), Old: move.Old, New: move.New}
}

// MoveBranch squashes, or finishes the squash that is pending. New equals Old if there was nothing to land. After an
// error an intent stays recorded only if the branch may have moved.
func (w *Workspace) MoveBranch(ctx context.Context, m Mover) (*plan.Move, error) {
	recorded := m.Pending
	if recorded != nil {
		landed, err := w.ResumeMove(ctx, m.Target, recorded)
		if landed && err != nil {
			return nil, fmt.Errorf("%w: %w", merge.ErrUnfinished, err)
		}
		if landed || err != nil {
			return recorded, err
		}
	}
	op := randid.New(12)
	check := func(_ context.Context, candidate merge.Candidate) error {
		if m.Check == nil {
			return nil
		}
		return m.Check(candidate)
	}
	result, err := w.Merger().Squash(ctx, merge.Request{
		Source: m.Source, Target: m.Target, Message: m.Message, KeepHistory: m.KeepHistory,
		Divide: m.Divide, Check: check,
		Record: func(ctx context.Context, intent merge.Move) error {
			next := &plan.Move{Op: op, Old: intent.Old, New: intent.New, Source: intent.Source}
			if err := m.Record(ctx, next); err != nil {
				return err
			}
			recorded = next
			return failpoint.Hit("move.recorded")
		},
	})
	if err == nil && result.Empty { // work that changes nothing has to pass too
		err = check(ctx, merge.Candidate{Old: result.Old, Source: result.Source, Commit: result.Old})
	}
	if err == nil {
		return &plan.Move{Op: op, Old: result.Old, New: result.New, Source: result.Source}, nil
	}
	if recorded != nil && !errors.Is(err, merge.ErrUnfinished) {
		if undoErr := m.Record(context.WithoutCancel(ctx), nil); undoErr != nil {
			w.warn("the attempt is still recorded, and running the command again settles it: %v", undoErr)
		}
	}
	return nil, err
}
