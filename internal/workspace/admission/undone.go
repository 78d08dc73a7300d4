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
	arrived, err := e.diff(ctx, e.Began, e.Old)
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
		deliberate, err := e.isDeliberate(ctx, change)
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

// isDeliberate reports whether a part of the work began on the version of a path that the candidate replaces, and
// changed it.
func (e *examination) isDeliberate(ctx context.Context, change gitcmd.Change) (bool, error) {
	for _, part := range e.Parts {
		changed, err := e.changedKnowingly(ctx, part, change)
		if changed || err != nil {
			return changed, err
		}
	}
	return false, nil
}

func (e *examination) changedKnowingly(ctx context.Context, part Work, change gitcmd.Change) (bool, error) {
	for _, commit := range []string{part.Start, part.Base, part.Commit} {
		known, err := e.git.HasCommit(ctx, commit)
		if err != nil || !known {
			return false, err
		}
	}
	// The version has to be the destination's own, and no chance likeness.
	shared, err := e.git.MergeBase(ctx, part.Start, e.Old)
	if err != nil || shared == "" {
		return false, err
	}
	for _, before := range []string{shared, part.Start, part.Base} {
		entry, err := e.git.EntryAt(ctx, before, change.Path)
		if err != nil || entry != change.From {
			return false, err
		}
	}
	after, err := e.git.EntryAt(ctx, part.Commit, change.Path)
	return after != change.From, err
}

// isRenamed reports whether a file that the candidate deletes arrives under another name.
func (e *examination) isRenamed(deletion gitcmd.Change) bool {
	return deletion.To == "" && slices.ContainsFunc(e.changes, func(c gitcmd.Change) bool {
		return c.From == "" && c.To == deletion.From
	})
}
