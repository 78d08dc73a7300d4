package state

import (
	"errors"
	"slices"
	"strings"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/randid"
	"lodestar/internal/state/record"
	"lodestar/plan"
)

const handoffsDir = "handoffs"

// Verdict is a handoff's judgement of the work.
type Verdict string

// The verdicts.
const (
	Approve Verdict = "approve"
	Revise  Verdict = "revise"
	Reject  Verdict = "reject"
)

// Handoff is one revision of a typed note on a task or a plan.
type Handoff struct {
	ID      string    `yaml:"id"`
	From    string    `yaml:"from,omitempty"`
	Verdict Verdict   `yaml:"verdict,omitempty"`
	Created time.Time `yaml:"created"`
	// Commit is the code commit that a rejection sent back.
	Commit string `yaml:"commit,omitempty"`
	// Place is set on a comment on a line of code.
	Place *Place `yaml:"place,omitempty"`
	// Kind and Revision follow from where the record stands. Revisions count from 1.
	Kind     string `yaml:"-"`
	Revision int    `yaml:"-"`
}

// Place is the line of code that a comment is about.
type Place struct {
	// Rejection is the id of the handoff that the comment belongs to.
	Rejection string `yaml:"rejection"`
	Path      string `yaml:"path"`
	Line      int    `yaml:"line"`
	// Code is the line with its neighbours, each after its number, as they stood in the rejected commit.
	Code string `yaml:"code,omitempty"`
}

func (h *Handoff) path(task string) string {
	return subjectDir(handoffsDir, task) + "/" + h.Kind + "/" + h.ID
}

// Handoffs returns every revision of every handoff on a task, or on the plan for the empty task, oldest first.
func (p *Plan) Handoffs(task string) (all []Handoff, err error) {
	kinds, err := p.List(subjectDir(handoffsDir, task))
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		ids, err := p.records(subjectDir(handoffsDir, task) + "/" + kind.Name)
		if err != nil {
			return nil, err
		}
		for i, id := range ids {
			h, err := p.readHandoff(task, Handoff{ID: id, Kind: kind.Name, Revision: i + 1})
			if err != nil {
				return nil, err
			}
			all = append(all, h)
		}
	}
	slices.SortFunc(all, func(a, b Handoff) int { return strings.Compare(a.ID, b.ID) })
	return all, nil
}

// HandoffsAmong returns those of a task's handoffs that have some ids, in their order, and reads no other. They lack
// their Revision.
func (p *Plan) HandoffsAmong(task string, ids []string) (found []Handoff, err error) {
	kinds, err := p.List(subjectDir(handoffsDir, task))
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		for _, kind := range kinds {
			h := Handoff{ID: id, Kind: kind.Name}
			if !p.has(h.path(task) + ".yaml") {
				continue
			}
			h, err = p.readHandoff(task, h)
			if err != nil {
				return nil, err
			}
			found = append(found, h)
		}
	}
	return found, nil
}

// KnownHandoffs has the handoffs of one plan that have been read, by path. A stored one never changes.
type KnownHandoffs map[string]Handoff

// readHandoff fills in a handoff of which the id and the kind are known.
func (p *Plan) readHandoff(task string, h Handoff) (Handoff, error) {
	id, path := h.ID, h.path(task)+".yaml"
	if known, ok := p.KnownHandoffs[path]; ok {
		known.Revision = h.Revision
		return known, nil
	}
	if _, err := p.decode(path, &h); err != nil {
		return h, err
	}
	h.ID = id
	if err := errors.Join(plan.CheckID(h.Kind), CheckCommits(h.Commit)); err != nil {
		return h, p.damaged(path, err)
	}
	if p.KnownHandoffs != nil {
		p.KnownHandoffs[path] = h
	}
	return h, nil
}

// HandoffsAddedBy returns the ids of the revisions that one commit of a plan wrote on a task. A commit that joins two
// histories writes none.
func (s *Store) HandoffsAddedBy(hash gitstore.Hash, task string) ([]string, error) {
	commit, err := s.Git.ReadCommit(hash)
	if err != nil || len(commit.Parents) != 1 {
		return nil, err
	}
	before, err := s.Git.At(commit.Parents[0])
	if err != nil {
		return nil, err
	}
	after, err := s.Git.At(hash)
	if err != nil {
		return nil, err
	}
	dir := subjectDir(handoffsDir, task)
	return (&tree{Snapshot: after, ref: string(hash)}).added(&tree{Snapshot: before}, dir, dir)
}

// HandoffBody returns a revision's body.
func (p *Plan) HandoffBody(task string, h Handoff) (string, error) {
	body, err := p.read(h.path(task) + ".txt")
	return string(body), err
}

// PutHandoff stores a new revision, and gives it its id, number and time.
func (p *Plan) PutHandoff(task string, h *Handoff, body string) error {
	earlier, err := p.Handoffs(task)
	if err != nil {
		return err
	}
	h.Created, h.Revision = p.now, 1
	for _, other := range earlier {
		// The latest verdict counts, so a new revision sorts last also on a clone whose clock is behind.
		if !h.Created.After(other.Created) {
			h.Created = other.Created.Add(time.Millisecond)
		}
		if other.Kind == h.Kind {
			h.Revision++
		}
	}
	h.ID = "h" + randid.Timed(h.Created)
	p.tx.Put(h.path(task)+".txt", []byte(body))
	return p.encode(h.path(task)+".yaml", &record.Record{}, h)
}
