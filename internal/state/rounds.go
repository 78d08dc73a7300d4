package state

import (
	"errors"
	"slices"

	"lodestar/plan"
)

// Rounds returns how each round of work on a task ended, or stands now, newest first. A round begins with a claim,
// which replaces the task's record of the round before, so the earlier ones are read from the plan's history.
func (p *Plan) Rounds(t *plan.Task) ([]plan.Progress, error) {
	rounds, err := p.RoundsOf([]*plan.Task{t})
	if err != nil {
		return nil, err
	}
	return rounds[0], nil
}

// RoundsOf returns the rounds of each of several tasks, from one walk through the history.
func (p *Plan) RoundsOf(tasks []*plan.Task) ([][]plan.Progress, error) {
	rounds := make([][]plan.Progress, len(tasks))
	// named gives the positions of the tasks that have had an id.
	named := map[string][]int{}
	for i, t := range tasks {
		rounds[i] = addRound(nil, t.Progress)
		named[t.ID] = append(named[t.ID], i)
	}
	for commit, err := range p.store.Git.Log(p.Commit(), "") {
		if err != nil {
			return nil, err
		}
		event := ParseEvent(commit.Message)
		if event.Task == "" && slices.Contains(renumberingOps, event.Op) && len(commit.Parents) > 0 {
			err = p.store.ViewPlanAt(p.ID, commit.Parents[0], func(then *Plan) error {
				return then.addFormerIDs(named, tasks)
			})
		} else if len(named[event.Task]) > 0 {
			err = p.store.ViewPlanAt(p.ID, commit.Hash, func(then *Plan) error {
				earlier, err := then.Task(event.Task)
				for _, i := range named[event.Task] {
					if err == nil && earlier.UID == tasks[i].UID {
						rounds[i] = addRound(rounds[i], earlier.Progress)
					}
				}
				return err
			})
		}
		if _, absent := errors.AsType[*NotFoundError](err); err != nil && !absent {
			return nil, err
		}
	}
	return rounds, nil
}

// renumberingOps are the operations that can give tasks other ids.
var renumberingOps = []string{"plan.update", "plan.add", "import", "run"}

// addFormerIDs adds to named the ids that tasks have in this earlier version of their plan.
func (p *Plan) addFormerIDs(named map[string][]int, tasks []*plan.Task) error {
	missing := map[string]int{}
	for i, t := range tasks {
		if earlier, err := p.Task(t.ID); err != nil || earlier.UID != t.UID {
			missing[t.UID] = i
		}
	}
	if len(missing) == 0 {
		return nil
	}
	all, err := p.Tasks()
	for _, earlier := range all {
		if i, found := missing[earlier.UID]; found && !slices.Contains(named[earlier.ID], i) {
			named[earlier.ID] = append(named[earlier.ID], i)
		}
	}
	return err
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
