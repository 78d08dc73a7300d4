package merge

import (
	"context"
	"errors"
	"fmt"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
)

// maxAttempts bounds starting again. Each lost race means that somebody else's commit landed.
const maxAttempts = 64

// Move is the intent to move a branch. It is all that Resume needs.
type Move struct {
	// Target is the branch, which moves from the commit Old to the commit New.
	Target, Old, New string
	// Source is the tip that was merged.
	Source string
}

// Request asks for one branch to be merged into another.
type Request struct {
	// Source is the branch to merge, which stays as it is, and Target the branch that moves.
	Source, Target string
	// Message is kept verbatim, unless a hook edits it. A final newline is added if it has none.
	Message string
	// KeepHistory makes a two-parent merge, or a fast-forward, instead of a squash.
	KeepHistory bool
	// Divide, if set, turns a squash into a row of commits, which land in one move and end on the candidate's tree. It
	// runs again for each attempt. If it returns no step, the squash is made with Message.
	Divide func(context.Context, Candidate) ([]Step, error)
	// Check, if set, judges exactly the commit that will land, after the hooks have had their say. It runs again for
	// each attempt, with no lock held.
	Check func(context.Context, Candidate) error
	// Record, if set, stores the intent before the branch moves. A later call replaces an earlier one's intent.
	Record func(context.Context, Move) error
}

// Result reports a merge.
type Result struct {
	Move
	// Empty means that there was nothing to land: no commit was made, nothing was recorded, and New is Old.
	Empty bool
	// Files counts the paths that changed.
	Files int
}

// Squash lands the changes of Source on Target as one commit, and brings every checkout of Target along. Unrelated
// staged, unstaged and untracked edits there stay byte for byte. If either branch moves meanwhile, it starts again.
//
// The user's signing and commit hooks apply. pre-commit runs in a scratch checkout with the result staged, and what
// it stages there is committed. post-commit runs last, and its failure is ignored.
//
// The errors are those of Prepare and Obstacles, *HookError, ErrNoIdentity, ErrBusy, and whatever Check or Record
// returned. After any of them, branches, indexes and files are as they were. The exception is ErrUnfinished, which
// comes with the Result to give to Resume. Once the branch has moved, cancelling ctx no longer stops the work.
func (r Repo) Squash(ctx context.Context, req Request) (Result, error) {
	return r.land(ctx, req, func(s location) (Candidate, error) { return r.prepare(ctx, s, req.Source, req.Target) })
}

// land makes attempts until one is not overtaken.
func (r Repo) land(ctx context.Context, req Request, build func(location) (Candidate, error)) (Result, error) {
	for range maxAttempts {
		s, err := r.locate(ctx, req.Source, req.Target)
		if err != nil {
			return Result{}, err
		}
		if s.blocked != nil {
			return Result{}, s.blocked
		}
		c, err := build(s)
		if err != nil {
			return Result{}, err
		}
		if result, err := r.attempt(ctx, s, req, c); !errors.Is(err, ErrMoved) {
			return result, err
		}
	}
	return Result{}, fmt.Errorf("%w: %w", ErrBusy, ErrMoved)
}

func (r Repo) attempt(ctx context.Context, s location, req Request, c Candidate) (Result, error) {
	if err := failpoint.Hit("merge.prepared"); err != nil {
		return Result{}, err
	}
	nothing := Result{Move: Move{Target: c.Target, Old: c.Old, New: c.Old, Source: c.Source}, Empty: true}
	parents := []string{c.Old}
	if req.KeepHistory {
		base, err := r.git().Line(ctx, "merge-base", c.Old, c.Source)
		if err != nil {
			return Result{}, err
		}
		if base == c.Source {
			return nothing, nil
		}
		parents = append(parents, c.Source)
		if base == c.Old {
			c.Commit = c.Source
		}
	} else if c.Empty {
		return nothing, nil
	}
	changes, err := r.git().Diff(ctx, c.Old, c.Tree)
	if err != nil {
		return Result{}, err
	}
	var sources []sourceTip
	if req.Source != "" {
		sources = []sourceTip{{branch: req.Source, commit: c.Source}}
	}
	if err := r.checkObstacles(ctx, s, sources, nothing.Move, changes); err != nil {
		return Result{}, err
	}

	var maker committer
	if c.Commit == "" {
		merged := c.Tree
		maker, err = r.newCommitter(ctx, s)
		if err != nil {
			return Result{}, err
		}
		c.Commit, c.Tree, err = maker.commitSteps(ctx, req, c, parents)
		if err != nil {
			return Result{}, err
		}
		if c.Tree != merged {
			changes, err = r.git().Diff(ctx, c.Old, c.Tree)
			if err != nil {
				return Result{}, err
			}
			c.Empty = len(changes) == 0
			if c.Empty && !req.KeepHistory {
				return nothing, nil
			}
		}
	}
	move := Move{Target: c.Target, Old: c.Old, New: c.Commit, Source: c.Source}
	if err := req.approve(ctx, c, move); err != nil {
		return Result{}, err
	}
	result := Result{Move: move, Files: len(changes)}
	if err := r.apply(ctx, s, sources, move, changes); errors.Is(err, ErrUnfinished) {
		return result, err
	} else if err != nil {
		return Result{}, err
	}
	maker.runPostCommit(ctx, move.New)
	return result, nil
}

// checkObstacles refuses early, before hooks and checks have taken their time, if a checkout cannot follow.
func (r Repo) checkObstacles(
	ctx context.Context, s location, sources []sourceTip, move Move, changes []gitcmd.Change,
) error {
	err := s.obstacles(ctx, changes)
	if _, dirty := errors.AsType[*DirtyError](err); !dirty {
		return err
	}
	// A checkout that another merge is just updating looks dirty too. Under the lock that update is over.
	_, release, err := r.lockCheckouts(ctx, s, move.Target)
	if err != nil {
		return err
	}
	defer release()
	if err := r.requireUnmoved(ctx, sources, move); err != nil {
		return err
	}
	return s.obstacles(ctx, changes)
}

// approve lets the caller judge a commit and record the move to it.
func (req Request) approve(ctx context.Context, c Candidate, move Move) error {
	if err := failpoint.Hit("merge.committed"); err != nil {
		return err
	}
	if req.Check != nil {
		if err := req.Check(ctx, c); err != nil {
			return err
		}
	}
	if err := failpoint.Hit("merge.checked"); err != nil {
		return err
	}
	if req.Record != nil {
		if err := req.Record(ctx, move); err != nil {
			return err
		}
	}
	return failpoint.Hit("merge.recorded")
}
