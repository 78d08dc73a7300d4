package state

import (
	"maps"
	"slices"

	"lodestar/gitstore"
)

// renumbering is a task that one side of a join has given another id.
type renumbering struct{ uid, from, to string }

// followRenumbering gives the tasks that one side renumbered their new ids in the base and on the other side too, so
// that what the other side wrote about a task stays with it.
func (j *joiner) followRenumbering() error {
	for _, ofA := range []bool{true, false} {
		trees, err := j.openSides()
		if err != nil {
			return err
		}
		own, other, otherCommit := trees.a, trees.b, &j.b
		if !ofA {
			own, other, otherCommit = trees.b, trees.a, &j.a
		}
		moves, err := renumberings(trees.base, own)
		if err != nil {
			return err
		}
		if len(moves) == 0 {
			continue
		}
		j.reportRenumbering(other, moves)
		for _, commit := range []*gitstore.Hash{&j.base, otherCommit} {
			*commit, err = j.renumbered(*commit, moves)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// reportRenumbering tells of the tasks whose id changes under a side that has changed them.
func (j *joiner) reportRenumbering(s side, moves []renumbering) {
	for _, move := range moves {
		if s.changed[taskPath(move.from)].New != "" {
			j.overruled = append(j.overruled, Overruling{Task: move.from, Kind: OverruledID, Name: move.to})
		}
	}
}

// renumberings finds the tasks that a side has under another id than the base. Those that an earlier join set aside
// are left to separate.
func renumberings(base *tree, s side) ([]renumbering, error) {
	before, after := map[string]string{}, map[string]string{}
	for name := range s.changed {
		id, isTask := taskOfPath(name)
		if !isTask {
			continue
		}
		old, err := base.uid(name)
		if err != nil {
			return nil, err
		}
		current, err := s.uid(name)
		if err != nil {
			return nil, err
		}
		before[old], after[current] = id, id
	}
	var moves []renumbering
	for _, uid := range slices.Sorted(maps.Keys(before)) {
		from, to := before[uid], after[uid]
		if uid != "" && to != "" && to != from && to != asideID(from, uid) {
			moves = append(moves, renumbering{uid, from, to})
		}
	}
	return moves, nil
}

// renumbered returns a commit in which those of the tasks that it has under their old ids have the new ones. A task
// that is in the way is set aside.
func (j *joiner) renumbered(commit gitstore.Hash, moves []renumbering) (gitstore.Hash, error) {
	return j.Git.Build(commit, func(tx *gitstore.Tx) error {
		return j.editPlan(j.ref, tx, func(p *Plan) error {
			p.Describe(Event{Op: "sync", Summary: "rename tasks that another clone renumbered"})
			renamed := map[string]string{}
			for _, move := range moves {
				uid, err := p.uid(taskPath(move.from))
				if err != nil {
					return err
				}
				if uid == move.uid {
					renamed[move.from] = move.to
				}
			}
			for _, id := range slices.Collect(maps.Values(renamed)) {
				uid, err := p.uid(taskPath(id))
				if err != nil {
					return err
				}
				if uid != "" && renamed[id] == "" {
					renamed[id] = asideID(id, uid)
				}
			}
			return p.Renumber(renamed)
		})
	})
}
