package worktree

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lodestar/internal/gitcmd"
)

const (
	mergeHead = "MERGE_HEAD"
	// keptTrailer, in a merge commit, names a conflicted file that was deliberately left as git had left it.
	keptTrailer = "Lodestar-Kept: "
)

// MarkerPattern matches the lines with which git opens and closes a conflict. It means the same to git and to Go.
const MarkerPattern = `^(<{7,}|>{7,}) `

// Markers counts the lines of a text that look like conflict markers. Binary content has none.
func Markers(content []byte) map[string]int {
	counts := map[string]int{}
	if gitcmd.IsBinary(content) {
		return counts
	}
	marker := regexp.MustCompile(MarkerPattern)
	for line := range bytes.Lines(content) {
		if (line[0] == '<' || line[0] == '>') && marker.Match(line) {
			counts[string(bytes.TrimSpace(line))]++
		}
	}
	return counts
}

// BeginMerge merges ref into the worktree whose top is dir without committing, if the worktree is clean. It reports
// whether a merge is under way afterwards, with or without conflicts.
func BeginMerge(ctx context.Context, dir, ref string) (begun bool, err error) {
	changes, err := Changes(ctx, dir)
	if err != nil {
		return false, err
	}
	if len(changes) == 0 {
		// Git fails on conflicts, which are expected. MERGE_HEAD tells them from a merge that did not begin.
		err := gitcmd.In(dir).Run(ctx,
			"merge", "--quiet", "--no-ff", "--no-commit", "--no-autostash", "--no-overwrite-ignore", ref)
		if gitcmd.ExitCode(err) < 0 {
			return false, err
		}
	}
	return exists(filepath.Join(gitDirOf(dir), mergeHead)), nil
}

// Unedited returns the paths that conflict between two commits and that result has just as git left them. Such a file
// may show no markers: it is binary, or one side deleted it.
func Unedited(ctx context.Context, dir, ours, theirs, result string) ([]string, error) {
	git := gitcmd.In(dir)
	base, err := git.MergeBase(ctx, ours, theirs)
	if err != nil || base == "" {
		return nil, err
	}
	left, conflicts, _, err := git.MergeTree(ctx, ours, theirs)
	if err != nil || len(conflicts) == 0 {
		return nil, err
	}
	edits, err := git.Diff(ctx, left, result)
	if err != nil {
		return nil, err
	}
	var unedited []string
	for _, name := range conflicts {
		if slices.ContainsFunc(edits, func(c gitcmd.Change) bool { return c.Path == name }) {
			continue
		}
		// The old name of a file that both sides renamed conflicts too, and there is nothing to edit.
		entry, err := git.EntryAt(ctx, result, name)
		if err != nil {
			return nil, err
		}
		if entry != "" {
			unedited = append(unedited, name)
		}
	}
	return unedited, nil
}

// KeptIn returns the conflicted files that a merge commit's message records as deliberately kept.
func KeptIn(message string) []string {
	var kept []string
	for line := range strings.SplitSeq(message, "\n") {
		quoted, isKept := strings.CutPrefix(line, keptTrailer)
		name, err := strconv.Unquote(quoted)
		if isKept && err == nil {
			kept = append(kept, name)
		}
	}
	return kept
}

// WrittenSince reports whether a file of the worktree whose top is dir was written after one of git's own files there,
// such as MERGE_HEAD. Saving a conflicted file again is how its version is chosen without a change.
func WrittenSince(dir, name, gitFile string) bool {
	file, errFile := os.Lstat(filepath.Join(dir, name))
	reference, errReference := os.Stat(filepath.Join(gitDirOf(dir), gitFile))
	return errFile == nil && errReference == nil && file.ModTime().After(reference.ModTime())
}

// checkConflicts keeps staging from passing for a resolution. It returns the files that were deliberately kept as git
// left them, or *UnresolvedError.
func checkConflicts(
	ctx context.Context, git gitcmd.Git, s selection, tree string, allow Paths,
) (kept []string, err error) {
	var refusal UnresolvedError
	theirs, _, _ := strings.Cut(readLine(gitDirOf(git.Dir), mergeHead), "\n")
	since := "MERGE_MSG" // a cherry-pick or revert leaves this too
	var unedited []string
	if theirs != "" {
		since = mergeHead
		unedited, err = Unedited(ctx, git.Dir, "HEAD", theirs, tree)
		if err != nil {
			return nil, fmt.Errorf("look for conflicts: %w", err)
		}
	}
	suspects := unedited
	for _, p := range s.take {
		if p.kind == unmerged && !p.deleted && !slices.Contains(unedited, p.path) {
			suspects = append(suspects, p.path)
		}
	}
	for _, name := range suspects {
		marked, err := gainedMarkers(ctx, git, name, theirs)
		if err != nil {
			return nil, err
		}
		asLeft := slices.Contains(unedited, name) || theirs == "" && exists(filepath.Join(gitDirOf(git.Dir), since))
		switch {
		case allow.Cover(name), !marked && WrittenSince(git.Dir, name, since):
			if slices.Contains(unedited, name) {
				kept = append(kept, name)
			}
		case marked:
			refusal.Files = append(refusal.Files, name)
		case asLeft:
			refusal.Files = append(refusal.Files, name)
			refusal.Untouched = append(refusal.Untouched, name)
		}
	}
	if len(refusal.Files) > 0 {
		slices.Sort(refusal.Files)
		return nil, &refusal
	}
	return kept, nil
}

// gainedMarkers reports whether a file has conflict markers that neither HEAD's version nor that of theirs had.
func gainedMarkers(ctx context.Context, git gitcmd.Git, name, theirs string) (bool, error) {
	content, _ := os.ReadFile(filepath.Join(git.Dir, name)) // what is no readable file has no markers
	gained := Markers(content)
	for _, side := range []string{"HEAD", theirs} {
		if side == "" || len(gained) == 0 {
			continue
		}
		entry, err := git.EntryAt(ctx, side, name)
		if err != nil {
			return false, err
		}
		if !entry.IsBlob() {
			continue
		}
		before, err := git.Output(ctx, "cat-file", "blob", entry.ID())
		if err != nil {
			return false, err
		}
		for line, count := range Markers(before) {
			if gained[line] <= count {
				delete(gained, line)
			}
		}
	}
	return len(gained) > 0, nil
}
