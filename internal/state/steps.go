package state

import (
	"context"
	"errors"

	"lodestar/gitstore"
)

// UpdatePlanInSteps makes one commit for each step, and moves the plan's ref once, so that all of them are stored or
// none. In shared mode they are one decision. The steps must be safe to repeat.
func (s *Store) UpdatePlanInSteps(ctx context.Context, id string, steps ...func(*Plan) error) error {
	if len(steps) == 1 {
		return s.UpdatePlan(ctx, id, steps[0])
	}
	ref := PlanPrefix + id
	decide := func(base gitstore.Hash) (Decision, error) { return s.buildSteps(ref, base, steps) }
	var err error
	if s.Shared() {
		err = s.Arbiter.Decide(ctx, ref, decide)
	} else {
		err = s.decideAlone(ctx, ref, decide)
	}
	if err == nil {
		s.Wrote = true
	}
	return err
}

// buildSteps makes the commits on base, and moves no ref.
func (s *Store) buildSteps(ref string, base gitstore.Hash, steps []func(*Plan) error) (Decision, error) {
	decision := Decision{Commit: base}
	for _, step := range steps {
		var changed *Plan
		edit := func(t *tree) error {
			return s.withPlan(t, nil, func(p *Plan) error {
				changed = p
				return step(p)
			})
		}
		commit, err := s.Git.Build(decision.Commit, func(tx *gitstore.Tx) error { return s.edit(ref, tx, edit) })
		if err != nil {
			return Decision{}, damagedRef(ref, err)
		}
		next := changed.decision(commit)
		decision.Commit = next.Commit
		decision.Branches = append(decision.Branches, next.Branches...)
		decision.Moves = append(decision.Moves, next.Moves...)
		decision.Parcels = append(decision.Parcels, next.Parcels...)
	}
	return decision, nil
}

// decideAlone is Arbiter.Decide for a clone that needs nobody's consent.
func (s *Store) decideAlone(ctx context.Context, ref string, decide func(gitstore.Hash) (Decision, error)) error {
	unlock, err := s.Git.Lock(ctx, ref)
	if err != nil {
		return err
	}
	defer unlock()
	for {
		base, err := s.Tip(ref)
		if err != nil {
			return err
		}
		decision, err := decide(base)
		if err != nil {
			return err
		}
		err = s.Git.SetRef(ctx, ref, base, decision.Commit)
		if !errors.Is(err, gitstore.ErrMoved) {
			return err
		}
	}
}
