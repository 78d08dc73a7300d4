package plan

import (
	"reflect"
	"slices"
)

// Revise returns the stored task with the definition that a file now gives it, and the names of the fields that
// this changed. Progress is kept: the file can move a task or an item forward, never back. Checklist items are
// matched by id, and so by kind, text and occurrence.
func Revise(stored, file Task) (Task, []string) {
	next := file
	next.UID = stored.UID
	next.StaysOpen = stored.StaysOpen
	next.Progress = stored.Progress
	next.Savepoint = stored.Savepoint
	p := &next.Progress
	followsFile := p.Lease == nil && p.Epoch == 0 && !p.Unlanded()
	if followsFile && advance(file.Progress.Status) > advance(p.Status) {
		p.Status, p.Reason = file.Progress.Status, file.Progress.Reason
	}
	before := make(map[string]Item, len(stored.Checklist))
	for _, item := range stored.Checklist {
		before[item.ID] = item
	}
	next.Checklist = slices.Clone(file.Checklist)
	for i, item := range next.Checklist {
		if old, ok := before[item.ID]; ok && old.Text == item.Text && (!old.At.IsZero() || item.State == Open) {
			next.Checklist[i] = old
		}
	}
	var changed []string
	for _, field := range []struct {
		name     string
		old, new any
	}{
		{"title", stored.Title, next.Title},
		{"description", stored.Description, next.Description},
		{"status", stored.Progress.Status, next.Progress.Status},
		{"priority", stored.Priority, next.Priority},
		{"parent", stored.Parent, next.Parent},
		{"depends_on", stored.DependsOn, next.DependsOn},
		{"labels", stored.Labels, next.Labels},
		{"locks", stored.Locks, next.Locks},
		{"acceptance_criteria", stored.Acceptance, next.Acceptance},
		{"checklist", stored.Checklist, next.Checklist},
		{"commit_message", stored.CommitMessage, next.CommitMessage},
		{"references", stored.References, next.References},
		{"artifacts", stored.Artifacts, next.Artifacts},
		{"rollback", stored.Rollback, next.Rollback},
	} {
		if !same(field.old, field.new) {
			changed = append(changed, field.name)
		}
	}
	return next, changed
}

func same(a, b any) bool {
	if x, y := reflect.ValueOf(a), reflect.ValueOf(b); x.Kind() == reflect.Slice && x.Len()+y.Len() == 0 {
		return true
	}
	return reflect.DeepEqual(a, b)
}

// advance says how far along a status is, for a file that reports progress. Being held is a decision made here,
// which a file's "ready" does not undo.
func advance(s Status) int {
	switch s {
	case Todo:
		return 0
	case Done:
		return 2
	case Verified, Cancelled:
		return 3
	}
	return 1
}
