package state

import (
	"errors"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/settings"
	"lodestar/plan"
)

// IndexError reports a plan's index that differs from one rebuilt from its tasks.
type IndexError struct {
	Ref string
	// Stale is true if readers notice that by themselves, so that it costs only time. Otherwise they are misled.
	Stale bool
}

func (e *IndexError) Error() string {
	if e.Stale {
		return "the index of " + e.Ref + " is out of date, so every read rebuilds it"
	}
	return "the index of " + e.Ref + " contradicts the tasks"
}

// errDiscard ends a transaction that was made only to be looked at.
var errDiscard = errors.New("discarded")

// inspectIndex compares the stored index with the one that a writer would store.
func (s *Store) inspectIndex(t *tree, good gitstore.Hash, changes []gitstore.Change) error {
	if good != "" {
		// A failure here only means that the short way did not work.
		if same, _ := s.sameIndex(t, good, func(p *Plan) error { return p.catchUp(t, changes) }); same {
			return nil
		}
	}
	same, err := s.sameIndex(t, t.Commit(), (*Plan).reindex)
	if same || err != nil {
		return err
	}
	var noticed bool
	id := strings.TrimPrefix(t.ref, PlanPrefix)
	err = s.withMode(settings.OnVerified).ViewPlanAt(id, t.Commit(), func(p *Plan) error {
		noticed = len(p.tasks) > 0 // opening a plan reads task records only to rebuild the index
		return nil
	})
	if err != nil {
		return err
	}
	return &IndexError{Ref: t.ref, Stale: noticed}
}

// withMode returns a store that does not depend on the stored settings.
func (s *Store) withMode(mode settings.UnblockOn) *Store {
	return &Store{Git: s.Git, Now: s.Now, settings: new(settings.Settings{UnblockOn: mode}.Effective())}
}

// sameIndex reports whether edit, applied to base and never stored, gives the index that t has. That may have been
// written under either value of unblock_on.
func (s *Store) sameIndex(t *tree, base gitstore.Hash, edit func(*Plan) error) (same bool, err error) {
	stored, err := s.Git.At(t.Commit())
	if err != nil {
		return false, err
	}
	for _, mode := range []settings.UnblockOn{settings.OnVerified, settings.OnDone} {
		trial := s.withMode(mode)
		_, err := s.Git.Build(base, func(tx *gitstore.Tx) error {
			if err := trial.editPlan(t.ref, tx, edit); err != nil {
				return err
			}
			changes, err := gitstore.Diff(stored, "", tx.Snapshot, "")
			if err != nil {
				return err
			}
			same = !slices.ContainsFunc(changes, func(c gitstore.Change) bool { return c.Path != planFile })
			return errDiscard
		})
		if !errors.Is(err, errDiscard) {
			return false, err
		}
		if same {
			break
		}
	}
	return same, nil
}

// catchUp gives p the files of another commit, and derives the index from the tasks among them.
func (p *Plan) catchUp(to *tree, changes []gitstore.Change) error {
	var tasks []plan.Task
	var removed []string
	for _, change := range changes {
		id, isTask := taskOfPath(change.Path)
		if !isTask {
			continue
		}
		if change.New == "" {
			removed = append(removed, id)
			continue
		}
		t, err := to.taskAt(change.Path)
		if err != nil {
			return err
		}
		tasks = append(tasks, *t)
	}
	if err := p.Replace(tasks, removed); err != nil {
		return err
	}
	for _, change := range changes {
		if isIndexFile(change.Path) {
			continue
		}
		if change.New == "" {
			p.tx.Delete(change.Path)
			continue
		}
		data, err := to.read(change.Path)
		if err != nil {
			return err
		}
		p.tx.Put(change.Path, data)
	}
	return nil
}
