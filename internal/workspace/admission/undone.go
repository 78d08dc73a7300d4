package admission

import (
	"context"
	"slices"

	"lodestar/internal/gitcmd"
)

// findUndoneChanges looks for changes that others have made since the work began, and that the candidate takes back.
// A commit from a stale checkout does that, as does a soft reset onto a newer tip.
func (e *examination) findUndoneChanges(ctx context.Context) error {
	if e.Began == "" || e.Began == e.Old || len(e.changes) == 0 {
		return nil
	}
	arrived, err := e.git.Diff(ctx, e.Began, e.Old)
	if err != nil {
		return err
	}
	before := make(map[string]gitcmd.Entry, len(arrived))
	for _, change := range arrived {
		before[change.Path] = change.From
	}
	for _, change := range e.changes {
		was, changed := before[change.Path]
		if !changed || e.isRenamed(change) {
			continue
		}
		undone, err := e.undoes(ctx, change, was)
		if err != nil {
			return err
		}
		if !undone {
			continue
		}
		deliberate, err := e.beganWith(ctx, change)
		if err != nil {
			return err
		}
		switch {
		case deliberate:
		case was == change.To:
			e.report(Problem{Kind: Undone, Path: change.Path, Commit: e.Old})
		default:
			e.report(Problem{Kind: PartlyUndone, Path: change.Path, Commit: e.Old, Since: e.Began})
		}
	}
	return nil
}

// undoes reports whether a change puts a path back as it was, apart from edits to other lines.
func (e *examination) undoes(ctx context.Context, change gitcmd.Change, was gitcmd.Entry) (bool, error) {
	if was == change.To {
		return true, nil
	}
	if !was.IsBlob() || !change.From.IsBlob() || !change.To.IsBlob() {
		return false, nil
	}
	contents, err := e.read(ctx, []gitcmd.Entry{was, change.From, change.To})
	if err != nil {
		return false, err
	}
	lines := func(entry gitcmd.Entry) lineCounts { return countLines(contents[entry.ID()]) }
	if !hasNoneOf(lines(was), lines(change.From), lines(change.To)) {
		return false, nil
	}
	// Where both changed the same lines, the candidate holds somebody's resolution of that conflict.
	ours, err := e.git.TrialCommit(ctx, e.Tree, e.Began)
	if err != nil {
		return false, err
	}
	merged, conflicts, _, err := e.git.MergeTree(ctx, ours, e.Old)
	if err != nil || slices.Contains(conflicts, change.Path) {
		return false, err
	}
	entry, err := e.git.EntryAt(ctx, merged, change.Path)
	return entry != change.To, err
}

// hasNoneOf reports whether the candidate has none of the lines that are new between before and after. If none
// are new, it reports whether some were deleted and the candidate still has them all.
func hasNoneOf(before, after, candidate lineCounts) bool {
	var added, deleted bool
	for line := range after {
		if before[line] == 0 {
			added = true
			if candidate[line] > 0 {
				return false
			}
		}
	}
	if added {
		return true
	}
	for line, count := range before {
		if count > after[line] {
			deleted = true
			if candidate[line] < count {
				return false
			}
		}
	}
	return deleted
}

// beganWith reports whether a part of the work began on the version of a path that the candidate replaces.
func (e *examination) beganWith(ctx context.Context, change gitcmd.Change) (bool, error) {
	for _, start := range e.Starts {
		known, err := e.git.HasCommit(ctx, start)
		if err != nil {
			return false, err
		}
		if !known {
			continue
		}
		// The version has to be the destination's own, and no chance likeness.
		shared, err := e.git.MergeBase(ctx, start, e.Old)
		if err != nil {
			return false, err
		}
		if shared == "" {
			continue
		}
		theirs, err := e.git.EntryAt(ctx, shared, change.Path)
		if err != nil {
			return false, err
		}
		own, err := e.git.EntryAt(ctx, start, change.Path)
		if err != nil {
			return false, err
		}
		if theirs == change.From && own == change.From {
			return true, nil
		}
	}
	return false, nil
}

// isRenamed reports whether a file that the candidate deletes arrives under another name.
func (e *examination) isRenamed(deletion gitcmd.Change) bool {
	return deletion.To == "" && slices.ContainsFunc(e.changes, func(c gitcmd.Change) bool {
		return c.From == "" && c.To == deletion.From
	})
}
