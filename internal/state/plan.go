package state

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/settings"
	"lodestar/internal/state/record"
	"lodestar/plan"
)

const (
	planFile     = "plan.yaml"
	documentFile = "document"
)

// Plan is one plan at one commit. Inside UpdatePlan, changes to the embedded plan.Plan are stored by themselves, and
// changes to a task by Save. It is valid only inside the callback that received it.
type Plan struct {
	plan.Plan
	*tree
	// Graph answers questions about readiness. Change it only through Save and Replace.
	Graph *plan.Graph

	// contested is set by a change that clones must agree on, and branches hold code that the change names.
	contested bool
	branches  []string
	moves     []BranchMove
	parcels   []Parcel

	store  *Store
	record record.Record
	index  *index
	tasks  map[string]*storedTask

	blockers *plan.Blockers
	// KnownHandoffs, if set, spares a reader of many revisions from decoding a handoff at each.
	KnownHandoffs KnownHandoffs
}

// ViewPlan calls fn with the plan as it is now. It takes no lock and writes nothing.
func (s *Store) ViewPlan(id string, fn func(*Plan) error) error {
	if _, err := s.Settings(); err != nil {
		return err
	}
	if plan.CheckID(id) != nil {
		return &NotFoundError{"plan", id}
	}
	tip, err := s.Tip(PlanPrefix + id)
	if err != nil {
		return err
	}
	return s.ViewPlanAt(id, tip, fn)
}

// ViewPlanAt calls fn with the plan as it was at a commit of its ref.
func (s *Store) ViewPlanAt(id string, commit gitstore.Hash, fn func(*Plan) error) error {
	t, err := s.open(PlanPrefix+id, commit)
	if err != nil {
		return err
	}
	return s.withPlan(t, nil, fn)
}

// UpdatePlan makes fn's changes as one commit, or none if it fails or changes nothing. After a lost race fn runs
// again on the new state, so it must be safe to repeat.
func (s *Store) UpdatePlan(ctx context.Context, id string, fn func(*Plan) error) error {
	if _, err := s.Settings(); err != nil {
		return err
	}
	if plan.CheckID(id) != nil {
		return &NotFoundError{"plan", id}
	}
	return s.updatePlan(ctx, PlanPrefix+id, nil, fn)
}

// CreatePlan stores a new plan with fn's changes, or returns an *ExistsError. It may take a discarded plan's id.
func (s *Store) CreatePlan(ctx context.Context, fresh plan.Plan, fn func(*Plan) error) error {
	if _, err := s.Settings(); err != nil {
		return err
	}
	// Ids that differ only by case have different refs, so the ref's own lock would not keep them apart.
	unlock, err := s.Git.Lock(ctx, "new-plan")
	if err != nil {
		return err
	}
	defer unlock()
	refs, err := s.PlanRefs()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(refs, func(r PlanRef) bool { return strings.EqualFold(r.ID, fresh.ID) })
	// The update itself looks into a plan of exactly this id. The backlog and a damaged ref have no tip to look into.
	if i >= 0 && (refs[i].ID != fresh.ID || refs[i].Tip == "") {
		return &ExistsError{"plan", refs[i].ID}
	}
	return s.updatePlan(ctx, PlanPrefix+fresh.ID, &fresh, fn)
}

// editPlan makes fn's changes to a stored plan in tx.
func (s *Store) editPlan(ref string, tx *gitstore.Tx, fn func(*Plan) error) error {
	return s.edit(ref, tx, func(t *tree) error { return s.withPlan(t, nil, fn) })
}

// withPlan calls fn with the plan in t, or with fresh if t is new. If t is being written, it then stores the plan's
// record and its index.
func (s *Store) withPlan(t *tree, fresh *plan.Plan, fn func(*Plan) error) error {
	config, err := s.Settings()
	if err != nil {
		return err
	}
	p := &Plan{store: s, tree: t, tasks: map[string]*storedTask{}}
	id := strings.TrimPrefix(t.ref, PlanPrefix)
	switch {
	case t.Commit() != "":
		err = p.load(id)
	case fresh != nil:
		p.Plan = *fresh
	case id == plan.BacklogID:
		p.Plan = plan.Backlog()
	default:
		err = &NotFoundError{"plan", id}
	}
	if err != nil {
		return err
	}
	if err := p.openIndex(config.UnblockOn == settings.OnDone); err != nil {
		return err
	}
	err = fn(p)
	if err == nil && t.tx != nil {
		err = errors.Join(p.encode(planFile, &p.record, &p.Plan), p.index.write())
	}
	// A shard that failed to load made its tasks look absent, so that failure is the cause of whatever fn decided.
	if p.index.err != nil {
		return p.index.err
	}
	return err
}

func (p *Plan) load(id string) error {
	var err error
	p.record, err = p.decode(planFile, &p.Plan)
	if err != nil {
		return err
	}
	if err := checkPlan(&p.Plan, id); err != nil {
		return p.damaged(planFile, err)
	}
	return nil
}

// State returns the plan's state, Complete included.
func (p *Plan) State() plan.State {
	counts := p.Counts()
	return p.Plan.State(counts.Total, counts.Unfinished())
}

// Document returns the file that the plan was read from, or nil.
func (p *Plan) Document() ([]byte, error) { return p.optional(documentFile) }

// SetDocument stores the file that the plan was read from.
func (p *Plan) SetDocument(data []byte) { p.tx.Put(documentFile, data) }
