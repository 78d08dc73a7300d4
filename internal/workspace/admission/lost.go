package admission

import (
	"context"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

// Work is a task's recorded change, which leads from Base to Commit. Start is what the task's holder began on.
type Work struct{ Task, Start, Base, Commit string }

// mostTrials bounds the commits in which rewritten work is looked for.
const mostTrials = 200

func (e *examination) findLostWork(ctx context.Context) error {
	lost, err := Lost(ctx, e.GitDir, e.Source, e.Required)
	e.problems = append(e.problems, lost...)
	return err
}

// Lost returns what the branch at tip lacks of some recorded work. Work that was amended, rebased or squashed is
// recognised by its content. A commit that this clone does not have is a problem without a path.
func Lost(ctx context.Context, gitDir, tip string, required []Work) ([]Problem, error) {
	git := gitcmd.At(gitDir)
	required = slices.DeleteFunc(slices.Clone(required), func(w Work) bool { return w.Commit == tip })
	if len(required) == 0 {
		return nil, nil
	}
	var commits strings.Builder
	for _, w := range required {
		commits.WriteString(w.Commit + "\n")
	}
	types, err := git.WithInput(commits.String()).Line(ctx, "cat-file", "--batch-check=%(objecttype)")
	if err != nil {
		return nil, err
	}
	out, err := git.WithInput(commits.String()).Line(ctx, "rev-list", "--ignore-missing", "--stdin", "^"+tip)
	if err != nil {
		return nil, err
	}
	outside := strings.Fields(out)
	var problems []Problem
	for i, kind := range strings.Split(types, "\n") {
		w := required[i]
		if kind != "commit" {
			problems = append(problems, Problem{Kind: LostWork, Task: w.Task, Commit: w.Commit})
			continue
		}
		if !slices.Contains(outside, w.Commit) {
			continue
		}
		paths, err := lostPaths(ctx, git, tip, w)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			problems = append(problems, Problem{Kind: LostWork, Path: path, Task: w.Task, Commit: w.Commit})
		}
	}
	return problems, nil
}

// lostPaths returns the paths whose change is neither at tip nor in any commit that the branch has gained in the
// work's place. Later work may have changed the same lines again.
func lostPaths(ctx context.Context, git gitcmd.Git, tip string, w Work) ([]string, error) {
	base, err := baseOf(ctx, git, w)
	if err != nil || base == "" {
		return nil, err
	}
	lost, err := lacking(ctx, git, tip, base, w.Commit)
	if err != nil || len(lost) == 0 {
		return nil, err
	}
	request := tip + "\n^" + w.Commit + "\n--\n" + strings.Join(lost, "\n") + "\n"
	out, err := git.WithEnv("GIT_LITERAL_PATHSPECS=1").WithInput(request).Line(ctx, "rev-list", "--reverse", "--stdin")
	if err != nil {
		return nil, err
	}
	later := strings.Fields(out)
	for _, commit := range later[:min(len(later), mostTrials)] {
		there, err := lacking(ctx, git, commit, base, w.Commit)
		if err != nil {
			return nil, err
		}
		lost = slices.DeleteFunc(lost, func(path string) bool { return !slices.Contains(there, path) })
		if len(lost) == 0 {
			return nil, nil
		}
	}
	copied, err := pathsOfCopies(ctx, git, tip, base, w.Commit)
	return slices.DeleteFunc(lost, func(path string) bool { return slices.Contains(copied, path) }), err
}

// pathsOfCopies returns the paths that the amended or rebased copies of some work change on the branch at tip. A copy
// has its original's author, date and subject, also where a resolved conflict has given it other lines.
func pathsOfCopies(ctx context.Context, git gitcmd.Git, tip, base, commit string) ([]string, error) {
	list := []string{"rev-list", "--no-merges", "--no-commit-header", "--format=%H %ae %at %s"}
	originals, err := git.Line(ctx, append(list, commit, "^"+base, "^"+tip, "--")...)
	if err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for line := range strings.SplitSeq(originals, "\n") {
		_, identity, _ := strings.Cut(line, " ")
		known[identity] = true
	}
	later, err := git.Line(ctx, append(list, tip, "^"+commit, "--")...)
	if err != nil {
		return nil, err
	}
	var copies strings.Builder
	for line := range strings.SplitSeq(later, "\n") {
		id, identity, found := strings.Cut(line, " ")
		if found && known[identity] {
			copies.WriteString(id + "\n")
		}
	}
	return git.WithInput(copies.String()).Fields(ctx,
		"diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames")
}

// baseOf returns the commit from which work is measured, or "" if it has none. Where its recorded base is no earlier
// commit of its history, that is the last commit that the two share, and else its parent.
func baseOf(ctx context.Context, git gitcmd.Git, w Work) (string, error) {
	known, err := git.HasCommit(ctx, w.Base)
	if err != nil {
		return "", err
	}
	if known {
		base, err := git.MergeBase(ctx, w.Base, w.Commit)
		if err != nil || base != w.Commit && base != "" {
			return base, err
		}
	}
	return git.Line(ctx, "rev-list", "--max-count=1", "--skip=1", "--first-parent", w.Commit, "--")
}

// lacking returns the paths that merging the change from base to commit into another commit would still alter.
func lacking(ctx context.Context, git gitcmd.Git, into, base, commit string) ([]string, error) {
	// Before 2.40, merge-tree cannot be given a base, so our side is made a child of it.
	ours, err := git.TrialCommit(ctx, into, base)
	if err != nil {
		return nil, err
	}
	tree, paths, _, err := git.MergeTree(ctx, ours, commit)
	if err != nil {
		return nil, err
	}
	changes, err := git.Diff(ctx, into, tree)
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}
