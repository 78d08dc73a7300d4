package state

import (
	"cmp"
	"slices"

	"gopkg.in/yaml.v3"

	"lodestar/internal/state/record"
	"lodestar/plan"
)

// joinProgress decides a task's status and lease as one unit.
func (j *joiner) joinProgress(task string) record.Rule {
	return func(base, a, b *yaml.Node) *yaml.Node {
		var before, winner, loser plan.Progress
		if a == nil || b == nil || a.Decode(&winner) != nil || b.Decode(&loser) != nil {
			return cmp.Or(a, b)
		}
		winnerTip, loserTip := j.a, j.b
		if loser.Outranks(&winner) {
			a = b
			winnerTip, loserTip = loserTip, winnerTip
			winner, loser = loser, winner
		}
		if base != nil {
			_ = base.Decode(&before) // it only keeps a change that is not new from being reported
		}
		lost := loser.Lease
		switch {
		case winner.Released(lost):
		case lost != nil && (winner.Lease == nil || winner.Lease.ID != lost.ID):
			j.overruled = append(j.overruled, Overruling{Task: task, Agent: lost.Agent, Kind: OverruledClaim})
		case loser.Done != nil && (winner.Done == nil || !winner.Done.At.Equal(loser.Done.At)):
			j.overruled = append(j.overruled, Overruling{Task: task, Agent: loser.Done.By, Kind: OverruledStatus})
		case loser.Status != winner.Status && loser.Status != before.Status:
			j.overruled = append(j.overruled, Overruling{Task: task, Kind: OverruledStatus})
		}
		winner.Overrule(&loser)
		winner.OverruleSolutions(&loser, j.solutionsOf(task, &winner, winnerTip), j.solutionsOf(task, &loser, loserTip))
		return record.Rewrite(a, &winner)
	}
}

// joinLife decides a plan's state: the one that was reopened more often, then the further one, then the later.
func joinLife(laterB bool) record.Rule {
	return func(_, a, b *yaml.Node) *yaml.Node {
		var lifeA, lifeB plan.Life
		if a == nil || b == nil || a.Decode(&lifeA) != nil || b.Decode(&lifeB) != nil {
			return cmp.Or(a, b)
		}
		order := cmp.Or(cmp.Compare(lifeB.Epoch, lifeA.Epoch), lifeB.State.Compare(lifeA.State))
		if order > 0 || order == 0 && laterB {
			return b
		}
		return a
	}
}

// latest takes the later of two things that have a time, and keeps one that the other side removed.
func latest(_, a, b *yaml.Node) *yaml.Node {
	if a == nil || record.Time(record.Field(b, "at")).After(record.Time(record.Field(a, "at"))) {
		return b
	}
	return a
}

// joinChecklist merges items one by one.
func joinChecklist(base, a, b *yaml.Node) *yaml.Node {
	idsBase, inBase := checklistItems(base)
	idsA, inA := checklistItems(a)
	idsB, inB := checklistItems(b)
	// The side that changed the order decides it.
	order := slices.Concat(idsA, idsB)
	if slices.Equal(idsBase, idsA) {
		order = slices.Concat(idsB, idsA)
	}
	joined := &yaml.Node{Kind: yaml.SequenceNode}
	seen := map[string]bool{}
	for _, id := range order {
		item := record.Pick(inBase[id], inA[id], inB[id], latest)
		if item != nil && !seen[id] {
			seen[id] = true
			joined.Content = append(joined.Content, item)
		}
	}
	if len(joined.Content) == 0 {
		return nil
	}
	return joined
}

// checklistItems returns the ids of a checklist, which may be nil, in order, and its items by id.
func checklistItems(list *yaml.Node) (ids []string, items map[string]*yaml.Node) {
	if list == nil {
		return nil, nil
	}
	items = map[string]*yaml.Node{}
	for _, item := range list.Content {
		id := record.Text(record.Field(item, "id"))
		ids = append(ids, id)
		items[id] = item
	}
	return ids, items
}
