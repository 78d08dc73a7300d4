package state

import (
	"lodestar/gitstore"
	"lodestar/plan"
)

// StateBeforeEnd returns the last state in which the plan was neither merged nor abandoned.
func (p *Plan) StateBeforeEnd() (plan.State, error) {
	for commit, err := range p.store.Git.Log(p.Commit(), "") {
		if err != nil {
			return "", err
		}
		t, err := p.store.open(p.ref, commit.Hash)
		if err != nil {
			return "", err
		}
		var then plan.Plan
		if _, err := t.decode(planFile, &then); err != nil {
			return "", err
		}
		if !then.Life.State.Over() {
			return then.Life.State, nil
		}
	}
	// The history is cut short, as in a shallow clone. Starting a validated plan adopts a branch that it already has.
	if p.Life.Base == "" {
		return plan.Draft, nil
	}
	return plan.Validated, nil
}

// IsDiscarded reports whether the plan was abandoned as a draft without tasks. Its id is then free for a new plan.
func (p *Plan) IsDiscarded() bool { return p.Life.State == plan.Abandoned && p.isEmptyDraft() }

func (p *Plan) isEmptyDraft() bool { return p.Life.Base == "" && p.Counts().Total == 0 }

// startOver puts a new plan in the place of a discarded one, or returns an *ExistsError. The ref's history goes on, so
// that other clones follow it as they would any other change.
func (p *Plan) startOver(fresh plan.Plan) error {
	if !p.IsDiscarded() {
		return &ExistsError{"plan", p.ID}
	}
	files, err := gitstore.Diff(p.Snapshot, nowhere, p.Snapshot, "")
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.Path != formatFile && file.Path != planFile && !isIndexFile(file.Path) {
			p.tx.Delete(file.Path)
		}
	}
	fresh.Life.Epoch = p.Life.Epoch + 1
	p.Plan = fresh
	return nil
}

// replacement returns the side whose plan took the place of the other side's, which is still an empty draft. Any
// other two plans stay apart, and the error is a *ClashError.
func (j *joiner) replacement(planID string, trees sides) (gitstore.Hash, error) {
	baseUID, err := trees.base.uid(planFile)
	if err != nil {
		return "", err
	}
	for _, pair := range [][2]gitstore.Hash{{j.a, j.b}, {j.b, j.a}} {
		var replaced bool
		err := j.ViewPlanAt(planID, pair[0], func(p *Plan) error {
			replaced = p.UID == baseUID && p.isEmptyDraft()
			return nil
		})
		if err != nil {
			return "", err
		}
		if replaced {
			return pair[1], nil
		}
	}
	return "", &ClashError{Ref: j.ref}
}

// joinReplacement joins histories that hold different plans, keeping the tree of the one that replaced an empty draft.
func (j *joiner) joinReplacement(planID string) (gitstore.Hash, error) {
	trees, err := j.openSides()
	if err != nil {
		return "", err
	}
	winner, err := j.replacement(planID, trees)
	if err != nil {
		return "", err
	}
	loser := j.a
	if winner == j.a {
		loser = j.b
	}
	return j.Git.Build(winner, func(tx *gitstore.Tx) error {
		tx.AddParent(loser)
		return j.edit(j.ref, tx, func(t *tree) error {
			t.Describe(Event{Op: "sync", Summary: "drop the empty draft that had this id"})
			return nil
		})
	})
}
