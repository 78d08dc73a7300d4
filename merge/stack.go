package merge

import (
	"context"
	"fmt"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
)

// Stack is a row of squashes, each of another branch, on the tip of a target. Nothing names its commits until it lands,
// which moves the target once, so a stack that is given up leaves nothing behind. It is not safe for concurrent use.
type Stack struct {
	repo     Repo
	location location
	// maker is made with the first commit.
	maker  *committer
	target string
	base   tip
	layers []layer
	// changes lead from base to the tree changesTo, which is usually the top's.
	changes   []gitcmd.Change
	changesTo string
}

// layer is one squash of a stack, with the branch that it was made of.
type layer struct {
	source sourceTip
	result tip
}

// NewStack starts an empty stack on the target's tip. Where the target has no checkout, hooks and attributes are those
// of the checkout of the branch near, as they are the source's for Squash.
func (r Repo) NewStack(ctx context.Context, near, target string) (*Stack, error) {
	s, err := r.locate(ctx, near, target)
	if err != nil {
		return nil, err
	}
	if s.blocked != nil {
		return nil, s.blocked
	}
	return &Stack{repo: r, location: s, target: target}, nil
}

// Add squashes a branch onto the top, with hooks and signing as for Squash. If that changes nothing, the candidate is
// Empty and its Commit is Old. The errors are those of Squash, and ErrMoved. After one, the stack is as it was.
// Only for the first squash does it look whether the target's checkouts could follow: see RequireRoom.
func (s *Stack) Add(ctx context.Context, source, message string) (Candidate, error) {
	if source == "" {
		return Candidate{}, fmt.Errorf("%w: %q", ErrNoBranch, source)
	}
	from, onto, err := s.repo.tips(ctx, source, s.target)
	if err != nil {
		return Candidate{}, err
	}
	if s.base.commit == "" {
		s.base = onto
	}
	c, err := s.location.mergeTips(ctx, source, s.target, from, s.top())
	if err != nil {
		return Candidate{}, err
	}
	if err := failpoint.Hit("merge.prepared"); err != nil {
		return Candidate{}, err
	}
	added := sourceTip{branch: source, commit: from.commit}
	if !c.Empty {
		c.Commit, c.Tree, err = s.commit(ctx, added, c.Tree, message)
		if err != nil {
			return Candidate{}, err
		}
		c.Empty = c.Tree == s.top().tree // a hook may take the changes back
	}
	if c.Empty {
		c.Commit = c.Old
	}
	s.layers = append(s.layers, layer{source: added, result: tip{commit: c.Commit, tree: c.Tree}})
	return c, nil
}

// RequireRoom returns the errors of Obstacles if a checkout of the target could not follow it to the top. Land looks
// too, so this is for finding out before slow checks are run.
func (s *Stack) RequireRoom(ctx context.Context) error {
	if s.changesTo == s.top().tree || s.top() == s.base {
		return nil
	}
	return s.requireRoomFor(ctx, s.sources(), s.top().tree)
}

func (s *Stack) requireRoomFor(ctx context.Context, sources []sourceTip, tree string) error {
	changes, err := s.repo.git().Diff(ctx, s.base.commit, tree)
	if err != nil {
		return err
	}
	if err := s.repo.checkObstacles(ctx, s.location, sources, s.Move(), changes); err != nil {
		return err
	}
	s.changes, s.changesTo = changes, tree
	return nil
}

// commit makes a commit of tree on the top.
func (s *Stack) commit(ctx context.Context, source sourceTip, tree, message string) (_, _ string, err error) {
	if len(s.layers) == 0 {
		if err := s.requireRoomFor(ctx, []sourceTip{source}, tree); err != nil {
			return "", "", err
		}
	}
	if s.maker == nil {
		maker, err := s.repo.newCommitter(ctx, s.location)
		if err != nil {
			return "", "", err
		}
		s.maker = &maker
	}
	commit, tree, err := s.maker.commit(ctx, tree, []string{s.top().commit}, message)
	if err != nil {
		return "", "", err
	}
	return commit, tree, failpoint.Hit("merge.committed")
}

func (s *Stack) top() tip {
	if len(s.layers) == 0 {
		return s.base
	}
	return s.layers[len(s.layers)-1].result
}

// Truncate keeps the first n squashes.
func (s *Stack) Truncate(n int) { s.layers = s.layers[:n] }

// Move returns the move that landing would make. It has no Source.
func (s *Stack) Move() Move { return Move{Target: s.target, Old: s.base.commit, New: s.top().commit} }

func (s *Stack) sources() []sourceTip {
	sources := make([]sourceTip, len(s.layers))
	for i, l := range s.layers {
		sources[i] = l.source
	}
	return sources
}

// RequireCurrent returns ErrMoved if the target or any source has moved since it was read.
func (s *Stack) RequireCurrent(ctx context.Context) error {
	return s.repo.requireUnmoved(ctx, s.sources(), s.Move())
}

// Land moves the target to the top and brings its checkouts along, as Squash does, except that it returns ErrMoved
// where that would start again. After a crash or ErrUnfinished, give Resume the move of each squash, from the bottom.
func (s *Stack) Land(ctx context.Context) (err error) {
	move := s.Move()
	if move.New == move.Old {
		return nil
	}
	if err := failpoint.Hit("merge.recorded"); err != nil {
		return err
	}
	changes := s.changes
	if s.changesTo != s.top().tree {
		changes, err = s.repo.git().Diff(ctx, move.Old, move.New)
		if err != nil {
			return err
		}
	}
	if err := s.repo.apply(ctx, s.location, s.sources(), move, changes); err != nil {
		return err
	}
	s.RunPostCommit(ctx)
	return nil
}

// RunPostCommit runs the post-commit hook once. It is for a caller that has moved the target without Land.
func (s *Stack) RunPostCommit(ctx context.Context) {
	if s.top() != s.base {
		s.maker.runPostCommit(ctx, s.top().commit)
	}
}
