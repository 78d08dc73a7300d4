package state

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"lodestar/gitstore"
	"lodestar/internal/settings"
	"lodestar/internal/state/record"
	"lodestar/plan"
)

// rebuildLost stores the lost objects whose content can be worked out, and returns those that are still lost. An
// object's id proves a guess right, so nothing is ever restored wrongly.
func (s *Store) rebuildLost(ctx context.Context, ref string, lost []gitstore.Lost) ([]gitstore.Lost, error) {
	for {
		for _, l := range lost {
			if err := s.Git.SetAside(l.Hash); err != nil {
				return nil, err
			}
		}
		progress := false
		for _, l := range lost {
			var restored bool
			var err error
			switch l.Kind {
			case gitstore.KindBlob:
				restored, err = s.rebuildFile(ctx, ref, l)
			case gitstore.KindTree:
				restored, err = s.rebuildDir(ctx, ref, l)
			}
			if err != nil {
				return nil, err
			}
			progress = progress || restored
		}
		if !progress {
			return lost, nil
		}
		// A tree that is back can show that more is lost below it.
		now, err := s.Lost(ref)
		if err != nil || slices.Equal(now, lost) {
			return now, err
		}
		lost = now
	}
}

// rebuildFile tries the contents that need no history: those that never vary, and the index.
func (s *Store) rebuildFile(ctx context.Context, ref string, l gitstore.Lost) (bool, error) {
	guesses := [][]byte{{}, formatContent(), newRecord(&settings.Settings{}), newRecord(new(plan.Backlog()))}
	if strings.HasPrefix(ref, PlanPrefix) && isIndexFile(l.Path) {
		for _, mode := range []settings.UnblockOn{settings.OnVerified, settings.OnDone} {
			guesses = append(guesses, s.withMode(mode).derivedFile(ref, l))
		}
	}
	for _, guess := range guesses {
		if restored, err := s.Git.RestoreBlob(ctx, l.Hash, guess); restored || err != nil {
			return restored, err
		}
	}
	return false, nil
}

// derivedFile returns a lost index file as its commit's tasks give it, or nil if they cannot be read.
func (s *Store) derivedFile(ref string, l gitstore.Lost) (data []byte) {
	_, err := s.Git.Build(l.Commit, func(tx *gitstore.Tx) (err error) {
		tx.Delete(summaryFile) // a plan without it is indexed anew
		if err := s.editPlan(ref, tx, (*Plan).reindex); err != nil {
			return err
		}
		data, err = tx.Read(l.Path)
		if err != nil {
			return err
		}
		return errDiscard
	})
	if !errors.Is(err, errDiscard) {
		return nil
	}
	return data
}

// lostTaskNote is the description of a task that was made anew.
const lostTaskNote = "The record of this task was lost, with its description and checklist. " +
	"It was made anew from the index: look for the rest in the plan's file."

// replacementFile returns what takes the place of a lost file that has no earlier version, or nil if it can be left
// out. That is its present version, or for a record that the state cannot do without, one made from what else is known.
func (s *Store) replacementFile(ref string, tip gitstore.Hash, l gitstore.Lost) []byte {
	if isIndexFile(l.Path) {
		return nil
	}
	if data := s.fileAt(tip, l.Path); data != nil {
		return data
	}
	id := path.Base(ref)
	task, isTask := taskOfPath(l.Path)
	switch {
	case l.Path == configFile:
		return newRecord(&settings.Settings{})
	case l.Path == agentFile:
		return newRecord(&Identity{ID: id, Name: Handle(id), Joined: s.Now()})
	case l.Path == planFile && id == plan.BacklogID:
		return newRecord(new(plan.Backlog()))
	case l.Path == planFile:
		return newRecord(&plan.Plan{ID: id, UID: uuid.NewString(), Title: id, Life: plan.Life{State: plan.Draft}})
	case isTask:
		return taskFromIndex(task, s.fileAt(l.Commit, path.Dir(l.Path)+shardFile))
	}
	return nil
}

// taskFromIndex returns a record with what a shard's row says of a task, or nil if there is no such row.
func taskFromIndex(id string, shard []byte) []byte {
	nodes, err := decodeShard(shard)
	at := slices.IndexFunc(nodes, func(n *plan.Node) bool { return n.ID == id })
	if err != nil || at < 0 {
		return nil
	}
	n := nodes[at]
	return newRecord(&plan.Task{
		ID: id, UID: uuid.NewString(), Title: n.Title, Description: lostTaskNote, Priority: n.Priority, Order: n.Order,
		Parent: n.Parent, DependsOn: n.DependsOn, Labels: n.Labels, Locks: n.Locks,
		Progress: plan.Progress{Status: n.Stored},
	})
}

// newRecord returns the first version of a record, which has no times of change.
func newRecord(v any) []byte {
	data, _ := new(record.Record).Encode(v, time.Time{}) // our own types always encode
	return data
}
