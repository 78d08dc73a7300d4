package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"lodestar/internal/failpoint"
	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
)

// mover describes squashing one branch onto another: landing a task, or merging a plan.
type mover struct {
	source, target, message string
	// pending is the intent that an interrupted run recorded.
	pending *plan.Move
	// record stores the intent before the branch moves, or withdraws it if given nil.
	record func(*plan.Move) error
	// check, if set, judges the commit that would land.
	check func(merge.Candidate) error
	// keepHistory makes a merge commit instead of a squash.
	keepHistory bool
}

// lockMoves admits one landing or merge of a plan at a time. A recorded intent that the holder of this lock finds
// therefore belongs to a run that is over. It is not the plan's state lock, so other writes go on meanwhile.
func (c *call) lockMoves(planID string) (func(), error) {
	for {
		// The holder may be running the user's hooks, so no wait is too long.
		unlock, err := c.state.Git.Lock(c.ctx, "moves/"+planID)
		if !hasCode(err, Busy) || c.ctx.Err() != nil {
			return unlock, err
		}
	}
}

// viewLocked takes lockMoves for a plan that view accepts, and views it again, since it may have changed during the
// wait. After an error the lock is not held.
func (c *call) viewLocked(planID string, view func(*state.Plan) error) (unlock func(), err error) {
	if err := c.state.ViewPlan(planID, view); err != nil {
		return nil, err
	}
	if unlock, err = c.lockMoves(planID); err != nil {
		return nil, err
	}
	if err := c.state.ViewPlan(planID, view); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// resume settles a recorded intent, and reports whether the branch had moved.
func (c *call) resume(target string, m *plan.Move) (bool, error) {
	return c.merger().Resume(c.ctx, merge.Move{Target: target, Old: m.Old, New: m.New, Source: m.Source})
}

// followMoves brings the plan's worktree along after any landing or refresh that was killed once it had moved the branch.
// Until then the worktree shows that move reversed, and committing there would undo it. The caller holds lockMoves.
func (c *call) followMoves(planID string) error {
	var branch string
	var refresh *plan.Move
	var moves []*plan.Move
	err := c.state.ViewPlan(planID, func(p *state.Plan) error {
		branch, refresh = p.Branch(), p.Life.Refresh
		moves = []*plan.Move{refresh}
		for _, n := range p.Nodes() {
			if !n.Unlanded || n.Stored != plan.Done {
				continue
			}
			t, err := p.Task(n.ID)
			if err != nil {
				return err
			}
			moves = append(moves, t.Progress.Move)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, move := range moves {
		if move == nil {
			continue
		}
		landed, err := c.resume(branch, move)
		if err != nil {
			return stoppedAfter("an interrupted command has moved "+branch, err)
		}
		if tip, _ := c.tip(branch); !landed && move == refresh && c.holds(tip, move.New) {
			return c.refreshUndone(branch, move)
		}
	}
	return nil
}

// refreshUndone refuses to go on from a commit that took a refresh back. Git counts the target as merged, so no
// further refresh would mend it, and merging the plan would revert the target's own commits.
func (c *call) refreshUndone(branch string, move *plan.Move) error {
	dir, _ := c.checkoutOf(branch)
	dir = cmp.Or(dir, c.defaultPath(branch))
	return refuse(WrongState, "a commit on %s has undone what an interrupted refresh brought in, and merging would undo it on the target too: put it back first", branch).
		try(gitCmd(dir, "read-tree", "-m", "-u", move.Old, move.New), gitCmd(dir, "commit", "-m", "Restore what the refresh brought in"))
}

// stoppedAfter reports a failure that came after a branch had moved.
func stoppedAfter(done string, err error) *Error {
	refusal := Classify(err)
	if refusal.Code == DirtyWorktree {
		// Committing such a file as it is would take the merged change back.
		refusal.Message = fmt.Sprintf("files in %s were edited before they were brought up to date, and were left as they are: check with git diff that they do not undo what was merged",
			refusal.Details.Path)
	}
	refusal.Message = done + ": " + refusal.Message
	return refusal
}

// move squashes, or finishes the squash that is pending. New equals Old if there was nothing to land. After an error
// an intent stays recorded only if the branch may have moved.
func (c *call) move(m mover) (*plan.Move, error) {
	recorded := m.pending
	if recorded != nil {
		if landed, err := c.resume(m.target, recorded); landed && err != nil {
			return nil, fmt.Errorf("%w: %w", merge.ErrUnfinished, err)
		} else if landed || err != nil {
			return recorded, err
		}
	}
	op := randid.New(12)
	check := func(_ context.Context, candidate merge.Candidate) error {
		if m.check == nil {
			return nil
		}
		return m.check(candidate)
	}
	result, err := c.merger().Squash(c.ctx, merge.Request{
		Source: m.source, Target: m.target, Message: m.message, KeepHistory: m.keepHistory, Check: check,
		Record: func(_ context.Context, intent merge.Move) error {
			next := &plan.Move{Op: op, Old: intent.Old, New: intent.New, Source: intent.Source}
			if err := m.record(next); err != nil {
				return err
			}
			recorded = next
			return failpoint.Hit("move.recorded")
		},
	})
	if err == nil && result.Empty { // work that changes nothing has to pass too
		err = check(c.ctx, merge.Candidate{Old: result.Old, Source: result.Source, Commit: result.Old})
	}
	if err == nil {
		return &plan.Move{Op: op, Old: result.Old, New: result.New, Source: result.Source}, nil
	}
	if recorded != nil && !errors.Is(err, merge.ErrUnfinished) {
		c.ctx = context.WithoutCancel(c.ctx)
		if undoErr := m.record(nil); undoErr != nil {
			c.warn("the attempt is still recorded, and running the command again settles it: %v", undoErr)
		}
	}
	return nil, err
}
