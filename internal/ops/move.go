package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"lodestar/internal/failpoint"
	"lodestar/internal/randid"
	"lodestar/merge"
	"lodestar/plan"
	"lodestar/worktree"
)

// mover describes squashing one branch onto another: landing a task, or merging a plan.
type mover struct {
	source, target, message string
	// pending is the intent that an interrupted run recorded.
	pending *plan.Move
	// record stores the intent before the branch moves, or withdraws it if given nil.
	record func(*plan.Move) error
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

// resume settles a recorded intent, and reports whether the branch had moved.
func (c *call) resume(target string, m *plan.Move) (bool, error) {
	return c.merger().Resume(c.ctx, merge.Move{Target: target, Old: m.Old, New: m.New, Source: m.Source})
}

// move squashes, or finishes the squash that is pending. New equals Old if there was nothing to land. After an error
// an intent stays recorded only if the branch may have moved.
func (c *call) move(m mover) (*plan.Move, error) {
	recorded := m.pending
	if recorded != nil {
		if landed, err := c.resume(m.target, recorded); landed || err != nil {
			return recorded, err
		}
	}
	op := randid.New(12)
	result, err := c.merger().Squash(c.ctx, merge.Request{
		Source: m.source, Target: m.target, Message: m.message, KeepHistory: m.keepHistory,
		Record: func(_ context.Context, intent merge.Move) error {
			next := &plan.Move{Op: op, Old: intent.Old, New: intent.New, Source: intent.Source}
			if err := m.record(next); err != nil {
				return err
			}
			recorded = next
			return failpoint.Hit("move.recorded")
		},
	})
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

// Cleanup says what became of a branch and its worktree.
type Cleanup struct {
	Branch   string `json:"branch"`
	Worktree string `json:"worktree,omitempty"`
	// Outcome is removed or absent, or says why both were kept.
	Outcome worktree.Outcome `json:"outcome"`
	// Tip is where the branch was.
	Tip   string   `json:"tip,omitempty"`
	Files []string `json:"files,omitempty"`
}

// outcomeFailed is the outcome of a removal that met an error.
const outcomeFailed worktree.Outcome = "failed"

// Why explains an outcome that kept a branch, or returns "".
func (c Cleanup) Why() string {
	switch c.Outcome {
	case worktree.OutcomeRemoved, worktree.OutcomeAbsent:
		return ""
	case worktree.OutcomeDirty:
		return "it has uncommitted work: " + Few(c.Files)
	case worktree.OutcomeUnmerged:
		return "it has commits that are not merged"
	case worktree.OutcomeLocked:
		return "its worktree is locked"
	case worktree.OutcomeMain:
		return "it is checked out in the main worktree"
	case worktree.OutcomeBusy:
		return "git is in the middle of an operation there"
	}
	return "removing it failed"
}

func (c *call) remove(removal worktree.Removal) Cleanup {
	removed, err := c.worktrees().Remove(c.ctx, removal)
	if err != nil {
		c.warn("remove %s: %v", removal.Branch, err)
		removed.Outcome = outcomeFailed
	}
	return Cleanup{removal.Branch, removed.Path, removed.Outcome, removed.Tip, removed.Files}
}

// cleanUp removes a merged branch and its worktree. The merge stands either way, so whatever stops this is a warning.
func (c *call) cleanUp(branch, merged string) Cleanup {
	cleanup := c.remove(worktree.Removal{Branch: branch, Merged: merged})
	if why := cleanup.Why(); why != "" {
		c.warn("kept %s: %s", strings.TrimSuffix(fmt.Sprintf("%s in %s", branch, cleanup.Worktree), " in "), why)
	}
	c.leaveIfRemoved()
	return cleanup
}

// leaveIfRemoved moves the call to the main checkout if its own directory is gone, so that its hints still run.
func (c *call) leaveIfRemoved() {
	if here := c.state.Git.WorkTree(); here != "" {
		if _, err := os.Stat(here); err != nil {
			c.env.Dir = cmp.Or(c.mainDir(), c.state.Git.CommonDir())
		}
	}
}
