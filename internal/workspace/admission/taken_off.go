package admission

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

// History is what is known of where a target has been while the work went on.
type History struct {
	// Origin is the target's tip when the work began.
	Origin string
	// Included are the later tips that the work is known to have been built on, and Tips are any other commits that were
	// on the target since. Those that this clone lacks are passed over.
	Included, Tips []string
	// OwnTrailer is a line by which commits of the work itself are known. Merging such a commit again is deliberate.
	OwnTrailer string
}

// revision is what one commit of the target did to one path.
type revision struct {
	commit string
	gitcmd.Change
}

// findChangesTakenOff looks for changes that the target had and no longer has, and that the candidate brings back.
//
// Git's merge cannot see that. A commit that was dropped from the target passes for the work's own, and so does one
// that came in by a squash and was then reverted. So this compares lines, whatever the history of the work.
func (e *examination) findChangesTakenOff(ctx context.Context) error {
	if e.Target == nil || len(e.changes) == 0 {
		return nil
	}
	revisions, err := e.targetRevisions(ctx)
	if err != nil || len(revisions) == 0 {
		return err
	}
	for _, change := range e.changes {
		commit, err := e.broughtBack(ctx, change, revisions[change.Path])
		if err != nil {
			return err
		}
		if commit != "" {
			e.report(Problem{Kind: TakenOff, Path: change.Path, Commit: commit})
		}
	}
	// A file that was taken off comes back under another name too.
	added := map[gitcmd.Entry]string{}
	for _, change := range e.changes {
		if change.From == "" && !isEmptyFile(change.To) {
			added[change.To] = change.Path
		}
	}
	for _, all := range revisions {
		for _, r := range all {
			if err := e.examineRename(ctx, r, added[r.To]); err != nil {
				return err
			}
		}
	}
	return nil
}

func isEmptyFile(entry gitcmd.Entry) bool {
	const sha1 = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
	const sha256 = "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"
	return entry.ID() == sha1 || entry.ID() == sha256
}

// examineRename reports the new file at path, which has the content that r added, if the work was built on r's
// file and the target has lost it.
func (e *examination) examineRename(ctx context.Context, r revision, path string) error {
	if path == "" || r.From != "" {
		return nil
	}
	now, err := e.git.EntryAt(ctx, e.Old, r.Path)
	if err != nil || now != "" {
		return err
	}
	for _, tip := range append([]string{e.Target.Origin}, e.Target.Included...) {
		known, err := e.git.HasCommit(ctx, tip)
		if err != nil {
			return err
		}
		if !known {
			continue
		}
		then, err := e.git.EntryAt(ctx, tip, r.Path)
		if err != nil {
			return err
		}
		if then == r.To {
			e.report(Problem{Kind: TakenOff, Path: path, Commit: r.commit})
		}
	}
	return nil
}

// targetRevisions returns, by path, what was done by the commits that the target has gained since the work began, and
// by those that it has lost.
func (e *examination) targetRevisions(ctx context.Context) (map[string][]revision, error) {
	tips := slices.Concat([]string{e.Old, e.Target.Origin}, e.Target.Included, e.Target.Tips)
	slices.Sort(tips)
	tips = slices.Compact(tips)
	if len(tips) == 1 {
		return nil, nil
	}
	var commits string
	for _, excluded := range slices.Compact([]string{e.Target.Origin, e.Old}) {
		request := strings.Join(tips, "\n") + "\n^" + excluded + "\n"
		out, err := e.git.WithInput(request).Output(ctx, "rev-list", "--no-merges", "--ignore-missing", "--stdin",
			"--extended-regexp", "--invert-grep", "--grep=^"+regexp.QuoteMeta(e.Target.OwnTrailer)+"$")
		if err != nil {
			return nil, fmt.Errorf("read the target's history: %w", err)
		}
		commits += string(out)
	}
	args := append([]string{"diff-tree", "--stdin", "--root"}, gitcmd.RawDiff()...)
	fields, err := e.git.WithInput(commits).Fields(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("read the target's history: %w", err)
	}
	revisions := map[string][]revision{}
	var commit string
	for i := 0; i < len(fields); i++ {
		if !strings.HasPrefix(fields[i], ":") {
			commit = fields[i]
			continue
		}
		change := gitcmd.ParseChange(fields[i], fields[i+1])
		revisions[change.Path] = append(revisions[change.Path], revision{commit, change})
		i++
	}
	return revisions, nil
}

// broughtBack returns the commit whose change to a path the target lacks and the candidate has, or "".
func (e *examination) broughtBack(ctx context.Context, change gitcmd.Change, revisions []revision) (string, error) {
	if len(revisions) == 0 {
		return "", nil
	}
	entries := []gitcmd.Entry{change.From, change.To}
	for _, r := range revisions {
		if r.To == change.To {
			return r.commit, nil
		}
		entries = append(entries, r.From, r.To)
	}
	contents, err := e.read(ctx, entries)
	if err != nil {
		return "", err
	}
	lines := func(entry gitcmd.Entry) lineCounts { return countLines(contents[entry.ID()]) }
	target, candidate := lines(change.From), lines(change.To)
	for _, r := range revisions {
		if comesBack(lines(r.From), lines(r.To), target, candidate) {
			return r.commit, nil
		}
	}
	return "", nil
}

// lineCounts says how often a text has each line, without its indentation. Binary content has no lines.
type lineCounts map[string]int

func countLines(content []byte) lineCounts {
	counts := lineCounts{}
	if gitcmd.IsBinary(content) {
		return counts
	}
	for line := range bytes.Lines(content) {
		counts[string(bytes.TrimSpace(line))]++
	}
	return counts
}

// comesBack takes the part of the change from before to after that the target no longer has, and reports whether most
// of that is in the candidate. A line or two in common may be chance. Deleted lines count only if no added ones were
// taken off, since any edit of a line deletes it.
func comesBack(before, after, target, candidate lineCounts) bool {
	var takenOff, back int
	for line, count := range after {
		if count > before[line] && target[line] < count {
			takenOff += len(line)
			if candidate[line] > target[line] {
				back += len(line)
			}
		}
	}
	if takenOff > 0 {
		return 2*back > takenOff
	}
	for line, count := range before {
		if count > after[line] && target[line] > after[line] {
			takenOff += len(line)
			if candidate[line] < target[line] {
				back += len(line)
			}
		}
	}
	return takenOff > 0 && back == takenOff
}
