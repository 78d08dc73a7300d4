package state

import (
	"time"

	"lodestar/internal/randid"
	"lodestar/internal/state/record"
)

// journal is a directory of immutable records whose ids sort oldest first, so that two clones merge it by union.
type journal[T any] struct {
	tree *tree
	dir  string
}

// journalOf returns a task's journal below top, or the plan's own for the empty task.
func journalOf[T any](p *Plan, top, task string) journal[T] {
	return journal[T]{p.tree, subjectDir(top, task)}
}

// last returns up to n of the latest records, oldest first; all if n is negative.
func (j journal[T]) last(n int) ([]T, error) {
	ids, err := j.tree.records(j.dir)
	if err != nil {
		return nil, err
	}
	if n >= 0 {
		ids = ids[max(0, len(ids)-n):]
	}
	records := make([]T, len(ids))
	for i, id := range ids {
		if _, err := j.tree.decode(j.dir+"/"+id+".yaml", &records[i]); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// stamp returns the id and time for a record that has to sort after one made at a time, whatever this clock says.
func (j journal[T]) stamp(after time.Time) (string, time.Time) {
	at := j.tree.now
	if !at.After(after) {
		at = after.Add(time.Millisecond)
	}
	return randid.Timed(at), at
}

func (j journal[T]) put(id string, entry *T, body []byte) error {
	if body != nil {
		j.tree.tx.Put(j.dir+"/"+id+".txt", body)
	}
	return j.tree.encode(j.dir+"/"+id+".yaml", &record.Record{}, entry)
}

func (j journal[T]) body(id string) ([]byte, error) {
	if err := checkIDs(id); err != nil {
		return nil, j.tree.damaged(j.dir, err)
	}
	return j.tree.read(j.dir + "/" + id + ".txt")
}
