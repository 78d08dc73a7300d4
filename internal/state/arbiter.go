package state

import (
	"context"
	"errors"
	"fmt"

	"lodestar/gitstore"
	"lodestar/internal/settings"
	"lodestar/plan"
)

// Arbiter decides between clones in shared mode.
type Arbiter interface {
	// Decide calls decide with the latest state of ref until the arbiter accepts the result, and only then moves ref.
	Decide(ctx context.Context, ref string, decide func(base gitstore.Hash) (Decision, error)) error
}

// ErrUnreachable is wrapped by an Arbiter's failure to reach its remote.
var ErrUnreachable = errors.New("the remote cannot be reached")

var errContested = errors.New("the change needs the arbiter")

// Shared reports whether a remote decides on claims.
func (s *Store) Shared() bool {
	config, err := s.Settings()
	return err == nil && config.Sync.Mode == settings.Shared && s.Arbiter != nil
}

// updatePlan makes one commit on a plan's ref. In shared mode a change that clones could disagree on goes through the
// arbiter, and so does a refusal, which may rest on old news. Any other change rides along with the next push.
func (s *Store) updatePlan(ctx context.Context, ref string, fresh *plan.Plan, fn func(*Plan) error) error {
	var changed *Plan
	edit := func(t *tree) error {
		return s.withPlan(t, fresh, func(p *Plan) error {
			changed = p
			before := p.Life
			if fresh != nil && t.Commit() != "" {
				if err := p.startOver(*fresh); err != nil {
					return err
				}
			}
			if err := fn(p); err != nil {
				return err
			}
			if p.Life.State.Over() && !before.State.Over() {
				p.dropAllSaved()
			}
			if fresh != nil || p.Life.State != before.State || p.Life.Base != before.Base {
				p.contested = true
			}
			return nil
		})
	}
	if !s.Shared() {
		return s.update(ctx, ref, edit)
	}
	localErr := s.update(ctx, ref, func(t *tree) error {
		if err := edit(t); err != nil || !changed.contested {
			return err
		}
		return errContested
	})
	if localErr == nil || errors.Is(localErr, gitstore.ErrReadOnly) || ctx.Err() != nil {
		return localErr
	}
	offered := errors.Is(localErr, errContested)
	err := s.Arbiter.Decide(ctx, ref, func(base gitstore.Hash) (Decision, error) {
		commit, err := s.Git.Build(base, func(tx *gitstore.Tx) error { return s.edit(ref, tx, edit) })
		if err != nil {
			return Decision{}, damagedRef(ref, err)
		}
		offered = true
		return changed.decision(commit), nil
	})
	if errors.Is(err, ErrUnreachable) && !offered {
		return localErr
	}
	if err == nil {
		s.Wrote = true
	}
	return err
}

// contestedFields sums up what clones must agree on in a task.
func contestedFields(t *plan.Task) string {
	p := &t.Progress
	return fmt.Sprint(p.Status, p.Epoch, p.Lease, p.Move, p.Landed, t.Parent, t.DependsOn)
}

// noteChange works out what a task's new version needs from the arbiter.
func (p *Plan) noteChange(stored *storedTask, t *plan.Task) {
	p.contested = p.contested || contestedFields(t) != stored.contestedFields
	p.dropSavedIfFinished(t)
	if code := t.Progress.Commit + t.Progress.Landed; code == stored.code || code == "" {
		return
	}
	if t.Progress.Unlanded() {
		p.branches = append(p.branches, t.Progress.Branch)
	} else if !p.IsBacklog() {
		p.branches = append(p.branches, p.Branch())
	}
}
