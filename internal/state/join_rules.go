package state

import (
	"cmp"
	"slices"

	"gopkg.in/yaml.v3"

	"lodestar/internal/state/record"
	"lodestar/plan"
)

// joinProgress settles a task's status and lease as one unit.
func (j *joiner) joinProgress(task string) record.Rule {
	return func(base, a, b *yaml.Node) *yaml.Node {
		var before, winner, loser plan.Progress
		if a == nil || b == nil || a.Decode(&winner) != nil || b.Decode(&loser) != nil {
			return cmp.Or(a, b)
		}
		if loser.Outranks(&winner) {
			a, winner, loser = b, loser, winner
		}
		if base != nil {
			_ = base.Decode(&before) // it only keeps a change that is not new from being reported
		}
		switch held := loser.Lease; {
		case winner.Released(held):
		case held != nil && (winner.Lease == nil || winner.Lease.ID != held.ID):
			j.overruled = append(j.overruled, Overruling{task, held.Agent, "claim"})
		case loser.Done != nil && (winner.Done == nil || !winner.Done.At.Equal(loser.Done.At)):
			j.overruled = append(j.overruled, Overruling{task, loser.Done.By, "status"})
		case loser.Status != winner.Status && loser.Status != before.Status:
			j.overruled = append(j.overruled, Overruling{task, "", "status"})
		}
		winner.Overrule(&loser)
		return record.Rewrite(a, &winner)
	}
}

// joinLife settles a plan's state: the further one, and of two that are equally far the later.
func joinLife(laterB bool) record.Rule {
	return func(_, a, b *yaml.Node) *yaml.Node {
		order := plan.State(record.Text(record.Field(b, "state"))).Compare(plan.State(record.Text(record.Field(a, "state"))))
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
	var ids [3][]string
	var items [3]map[string]*yaml.Node
	for i, list := range []*yaml.Node{base, a, b} {
		items[i] = map[string]*yaml.Node{}
		for _, item := range cmp.Or(list, &yaml.Node{}).Content {
			id := record.Text(record.Field(item, "id"))
			ids[i], items[i][id] = append(ids[i], id), item
		}
	}
	order := slices.Concat(ids[1], ids[2])
	if slices.Equal(ids[0], ids[1]) {
		order = slices.Concat(ids[2], ids[1])
	}
	joined, seen := &yaml.Node{Kind: yaml.SequenceNode}, map[string]bool{}
	for _, id := range order {
		if item := record.Pick(items[0][id], items[1][id], items[2][id], latest); item != nil && !seen[id] {
			seen[id], joined.Content = true, append(joined.Content, item)
		}
	}
	if len(joined.Content) == 0 {
		return nil
	}
	return joined
}
