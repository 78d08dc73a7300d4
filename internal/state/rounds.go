package state

import (
	"errors"
	"slices"

	"lodestar/plan"
)

// Rounds returns how each round of work on a task ended, or stands now, newest first. A round begins with a claim,
// which replaces the task's record of the round before, so the earlier ones are read from the plan's history.
func (p *Plan) Rounds(t *plan.Task) ([]plan.Progress, error) {
	rounds := addRound(nil, t.Progress)
	for commit, err := range p.store.Git.Log(p.Commit(), "") {
		if err != nil {
			return nil, err
		}
		if ParseEvent(commit.Message).Task != t.ID {
			continue
		}
		err := p.store.ViewPlanAt(p.ID, commit.Hash, func(then *Plan) error {
			earlier, err := then.Task(t.ID)
			if err == nil && earlier.UID == t.UID {
				rounds = addRound(rounds, earlier.Progress)
			}
			return err
		})
		if _, absent := errors.AsType[*NotFoundError](err); err != nil && !absent {
			return nil, err
		}
	}
	return rounds, nil
}

// addRound adds progress that is being worked on or is finished, unless a later state of its round is there already.
func addRound(rounds []plan.Progress, progress plan.Progress) []plan.Progress {
	if progress.Start == nil || progress.Lease == nil && progress.Done == nil {
		return rounds
	}
	sameRound := func(later plan.Progress) bool {
		return later.Epoch == progress.Epoch && *later.Start == *progress.Start
	}
	if slices.ContainsFunc(rounds, sameRound) {
		return rounds
	}
	return append(rounds, progress)
}
