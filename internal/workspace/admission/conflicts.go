package admission

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/worktree"
)

// findMarkers looks for conflict markers that the files did not have before.
func (e *examination) findMarkers(ctx context.Context) error {
	if len(e.changes) == 0 || !e.mayHaveMarkers() {
		return nil
	}
	// Git narrows the search to the files in which the number of such lines changes.
	suspects, err := e.git.Diff(ctx, e.Old, e.Tree, "--pickaxe-regex", "-S"+worktree.MarkerPattern)
	if err != nil {
		return err
	}
	gained := make([]map[string]int, len(suspects))
	// A line that leaves one file and arrives in another has only moved.
	moved := map[string]int{}
	for i, change := range suspects {
		gained[i], err = e.markersGained(ctx, change)
		if err != nil {
			return err
		}
		for line, count := range gained[i] {
			moved[line] += max(-count, 0)
		}
	}
	for i, change := range suspects {
		for line, count := range gained[i] {
			if count <= moved[line] {
				continue
			}
			// A new file may quote a conflict, as a test's fixture or a manual does.
			conflict := change.From != ""
			if !conflict {
				conflict, err = e.isGitsLabel(ctx, line)
			}
			if err != nil {
				return err
			}
			if conflict {
				e.report(Problem{Kind: Markers, Path: change.Path})
			}
		}
	}
	return nil
}

// markersGained says how many more of each marker line a file has than it had, here or upstream.
func (e *examination) markersGained(ctx context.Context, change gitcmd.Change) (map[string]int, error) {
	versions := []gitcmd.Entry{change.To, change.From}
	for _, tip := range e.Upstream {
		entry, err := e.git.EntryAt(ctx, tip, change.Path)
		if err != nil {
			return nil, err
		}
		versions = append(versions, entry)
	}
	contents, err := e.read(ctx, versions)
	if err != nil {
		return nil, err
	}
	had := map[string]int{}
	for _, version := range versions[1:] {
		for line, count := range worktree.Markers(contents[version.ID()]) {
			had[line] = max(had[line], count)
		}
	}
	gained := worktree.Markers(contents[change.To.ID()])
	for line, count := range had {
		gained[line] -= count
	}
	return gained, nil
}

// read returns the content of those entries that are files, by their ids.
func (e *examination) read(ctx context.Context, entries []gitcmd.Entry) (map[string][]byte, error) {
	var ids []string
	for _, entry := range entries {
		if entry.IsBlob() {
			ids = append(ids, entry.ID())
		}
	}
	slices.Sort(ids)
	return e.git.Blobs(ctx, slices.Compact(ids))
}

// isGitsLabel reports whether a line closes a conflict with a name that git gives a side in this repository.
func (e *examination) isGitsLabel(ctx context.Context, line string) (bool, error) {
	if line[0] != '>' {
		return false, nil
	}
	label := strings.TrimLeft(line, "> ")
	if regexp.MustCompile(`^(Stashed changes|theirs$|parent of |(refs/heads/)?lodestar/)`).MatchString(label) {
		return true, nil
	}
	name := regexp.MustCompile(`^[\w./-]+`).FindString(label)
	if name == "" || strings.Contains(name, "..") {
		return false, nil
	}
	return e.git.HasCommit(ctx, name)
}

// findUntouchedConflicts makes the work's merge commits again, and looks for conflicts that they left as git had left
// them and that nothing has changed since.
func (e *examination) findUntouchedConflicts(ctx context.Context) error {
	if e.Source == e.Old || !e.mayHaveMerges() {
		return nil
	}
	args := []string{"rev-list", "--merges", "--no-commit-header", "--format=%H %P%n%B%x00", e.Source, "^" + e.Old}
	for _, tip := range e.Upstream {
		args = append(args, "^"+tip)
	}
	out, err := e.git.Line(ctx, append(args, "--")...)
	if err != nil {
		return err
	}
	for record := range strings.SplitSeq(out, "\x00") {
		header, message, _ := strings.Cut(strings.TrimSpace(record), "\n")
		ids := strings.Fields(header)
		if len(ids) != 3 {
			continue // git makes a merge of more than two branches only without conflicts
		}
		if err := e.examineMerge(ctx, ids[0], ids[1], ids[2], worktree.KeptIn(message)); err != nil {
			return err
		}
	}
	return nil
}

func (e *examination) examineMerge(ctx context.Context, commit, ours, theirs string, kept []string) error {
	dir := e.Checkout // its attributes name the merge drivers
	if dir == "" {
		dir = e.GitDir
	}
	unedited, err := worktree.Unedited(ctx, dir, ours, theirs, commit)
	if err != nil {
		return err
	}
	for _, path := range unedited {
		var versions [3]gitcmd.Entry
		for i, tree := range []string{commit, e.Tree, ours} {
			versions[i], err = e.git.EntryAt(ctx, tree, path)
			if err != nil {
				return err
			}
		}
		left, now, own := versions[0], versions[1], versions[2]
		// Git does not write a file that it leaves as ours, so one that is newer than the merge was chosen.
		chosen := left == own && e.Checkout != "" && worktree.WrittenSince(e.Checkout, path, "ORIG_HEAD")
		if now == left && !chosen && !slices.Contains(kept, path) {
			e.report(Problem{Kind: Untouched, Path: path, Commit: commit})
		}
	}
	return nil
}

// findConflictsLeftByRebase looks for conflicts between the replaced work and its new base that are as git left them.
func (e *examination) findConflictsLeftByRebase(ctx context.Context) error {
	if e.Replaced == "" || e.Checkout == "" {
		return nil
	}
	merged, err := e.git.IsAncestor(ctx, e.Replaced, e.Source)
	if err != nil || merged {
		return err
	}
	unedited, err := worktree.Unedited(ctx, e.Checkout, e.Old, e.Replaced, e.Tree)
	if err != nil {
		return err
	}
	for _, path := range unedited {
		// A rebase writes HEAD last, so a newer file was saved on purpose.
		if !worktree.WrittenSince(e.Checkout, path, "HEAD") {
			e.report(Problem{Kind: UntouchedInRebase, Path: path, Commit: e.Replaced})
		}
	}
	return nil
}
