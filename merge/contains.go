package merge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxTrials bounds the commits that Contains tries a merge with.
const maxTrials = 200

// Contains says whether the changes of source have reached target by a merge, a rebase or a squash, also if target
// has since edited the same lines. It returns the commit that completed them, where that is known.
//
// A source that is an ancestor of target is contained, even if it has no commits of its own. Otherwise it is not
// contained if its commits cancel out, or if target has undone all of its changes. No ref, index or file changes.
func (r Repo) Contains(ctx context.Context, source, target string) (commit string, ok bool, err error) {
	if source == "" {
		return "", false, fmt.Errorf("%w: %q", ErrNoBranch, source)
	}
	from, onto, err := r.tips(ctx, source, target)
	if err != nil {
		return "", false, err
	}
	commit, ok, err = r.contains(ctx, from, onto)
	if err != nil {
		return "", false, fmt.Errorf("look for %s in %s: %w", source, target, err)
	}
	return commit, ok, nil
}

// ContainedUpstream is Contains for the upstream of target, as it was last fetched. It returns the commit that
// completed the changes, else the upstream's tip if it has them, else "".
func (r Repo) ContainedUpstream(ctx context.Context, source, target string) (string, error) {
	from, local, err := r.tips(ctx, source, target)
	if err != nil {
		return "", err
	}
	name, err := r.git().Line(ctx, "for-each-ref", "--format=%(upstream)", heads+target)
	if !strings.HasPrefix(name, "refs/remotes/") || err != nil {
		return "", err
	}
	out, err := r.git().Line(ctx, "for-each-ref", "--format=%(objectname) %(tree)", name)
	ids := strings.Fields(out)
	if len(ids) != 2 || ids[0] == local.commit || err != nil {
		return "", err
	}
	commit, ok, err := r.contains(ctx, from, tip{commit: ids[0], tree: ids[1]})
	if err != nil {
		return "", fmt.Errorf("look for %s in %s: %w", source, name, err)
	}
	if !ok {
		return "", nil
	}
	return cmp.Or(commit, ids[0]), nil
}

func (r Repo) contains(ctx context.Context, from, onto tip) (commit string, ok bool, err error) {
	base, err := r.git().MergeBase(ctx, from.commit, onto.commit)
	if err != nil {
		return "", false, err
	}
	switch base {
	case from.commit:
		commit, err = r.mergedBy(ctx, from.commit, onto.commit)
		return commit, err == nil, err
	case "", onto.commit: // the target shares nothing with the source, or has nothing more
		return "", false, nil
	}
	return r.copiedBy(ctx, base, from.commit, onto)
}

// mergedBy returns the oldest commit on the target's first-parent line that has source in its history.
func (r Repo) mergedBy(ctx context.Context, source, target string) (string, error) {
	out, err := r.git().Line(ctx, "rev-list", "--ancestry-path", "--parents", source+".."+target, "--")
	firstParent := map[string]string{}
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		firstParent[ids[0]] = ids[1]
	}
	commit := target
	for parent := firstParent[commit]; parent == source || firstParent[parent] != ""; parent = firstParent[commit] {
		commit = parent
	}
	return commit, err
}

// copiedBy looks for a commit of the target to which merging source would add nothing.
func (r Repo) copiedBy(ctx context.Context, base, source string, target tip) (commit string, ok bool, err error) {
	wanted, err := r.git().Diff(ctx, base, source)
	if err != nil {
		return "", false, err
	}
	arrived, err := r.git().Diff(ctx, base, target.commit)
	if err != nil || len(within(arrived, wanted)) == 0 {
		return "", false, err
	}
	candidates, err := r.candidates(ctx, source, target.commit, pathSet(wanted))
	if err != nil {
		return "", false, err
	}
	// The tip comes last, for changes that arrived under other names or in a merge commit.
	for i, candidate := range append(candidates, target) {
		tree, _, clean, err := r.git().MergeTree(ctx, candidate.commit, source)
		if err != nil {
			return "", false, err
		}
		if !clean || tree != candidate.tree {
			continue
		}
		if i == len(candidates) {
			return "", true, nil
		}
		return candidate.commit, true, nil
	}
	return "", false, nil
}

// candidates lists, oldest first, the target's commits that touch one of the paths when all have been touched.
func (r Repo) candidates(ctx context.Context, source, target string, paths map[string]bool) ([]tip, error) {
	out, err := r.git().Line(ctx, "rev-list", "--reverse", "--topo-order", "--no-merges", "--no-commit-header",
		"--format=%H %T", source+".."+target, "--")
	if err != nil {
		return nil, err
	}
	trees := map[string]string{}
	var commits strings.Builder
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		trees[ids[0]] = ids[1]
		commits.WriteString(ids[0] + "\n")
	}
	fields, err := r.git().WithInput(commits.String()).Fields(ctx,
		"diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	var found []tip
	var current tip
	untouched := maps.Clone(paths)
	for i := 0; i < len(fields) && len(found) < maxTrials; i++ {
		if !strings.HasPrefix(fields[i], ":") {
			current = tip{commit: fields[i], tree: trees[fields[i]]}
			continue
		}
		i++ // the path follows its modes and ids
		delete(untouched, fields[i])
		if paths[fields[i]] && len(untouched) == 0 && !slices.Contains(found, current) {
			found = append(found, current)
		}
	}
	return found, nil
}
