package state

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/plan"
)

// PlanRef names a plan and its tip. The tip is empty for a backlog that was never written, and for a damaged ref.
type PlanRef struct {
	ID  string
	Tip gitstore.Hash
}

// PlanRefs lists every plan by id, the backlog included.
func (s *Store) PlanRefs() ([]PlanRef, error) {
	refs, err := s.Git.Refs(PlanPrefix)
	if err != nil {
		return nil, err
	}
	plans := make([]PlanRef, len(refs), len(refs)+1)
	for i, ref := range refs {
		plans[i] = PlanRef{ref.Name[len(PlanPrefix):], ref.Hash}
	}
	byID := func(r PlanRef, id string) int { return strings.Compare(r.ID, id) }
	at, found := slices.BinarySearchFunc(plans, plan.BacklogID, byID)
	if !found {
		plans = slices.Insert(plans, at, PlanRef{ID: plan.BacklogID})
	}
	return plans, nil
}

// overCache has a line "<id> <tip>" for each plan that is merged or abandoned, in the order of their ids. It spares
// readers a look into each of them.
func (s *Store) overCache() string { return filepath.Join(s.Git.LocalDir(), "cache", "over") }

// CurrentPlanRefs is PlanRefs without the plans that are known to be over, which it counts. Plans that ended since
// the last CacheEndedPlans are still among them.
func (s *Store) CurrentPlanRefs() (current []PlanRef, over int, err error) {
	refs, err := s.PlanRefs()
	if err != nil {
		return nil, 0, err
	}
	known := s.knownOver()
	for _, ref := range refs {
		if !known.has(ref) {
			current = append(current, ref)
		}
	}
	return current, len(refs) - len(current), nil
}

// overList is what is left to read of the cache.
type overList struct{ rest []byte }

func (s *Store) knownOver() overList {
	data, _ := os.ReadFile(s.overCache()) // without the cache, every plan is looked into
	return overList{data}
}

// has reports whether a plan is listed with its present tip. Ask in the order of ids.
func (l *overList) has(ref PlanRef) bool {
	for len(l.rest) > 0 {
		line, rest, _ := bytes.Cut(l.rest, []byte{'\n'})
		id, tip, _ := bytes.Cut(line, []byte{' '})
		if string(id) > ref.ID {
			break
		}
		l.rest = rest
		if string(id) == ref.ID {
			return ref.Tip != "" && string(tip) == string(ref.Tip)
		}
	}
	return false
}

// CacheEndedPlans brings the cache of plans that are over up to date.
func (s *Store) CacheEndedPlans() error {
	refs, err := s.PlanRefs()
	if err != nil {
		return err
	}
	known := s.knownOver()
	var tips bytes.Buffer
	for _, ref := range refs {
		over := known.has(ref)
		if !over && ref.Tip != "" {
			// A damaged plan is not over: leaving it out lets readers report it.
			_ = s.ViewPlanAt(ref.ID, ref.Tip, func(p *Plan) error {
				over = p.Life.State.Over()
				return nil
			})
		}
		if over {
			tips.WriteString(ref.ID + " " + string(ref.Tip) + "\n")
		}
	}
	return writeLocal(s.overCache(), tips.Bytes())
}
