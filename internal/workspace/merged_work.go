package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/plan"
)

// mostWorkTrials bounds the commits at which a change is tried out.
const mostWorkTrials = 200

// HasMergedWork reports whether the work of a merged plan is in the commit tip. It is not if the squash is missing
// there, or was reverted. Later edits of the same lines do not take it away.
func (w *Workspace) HasMergedWork(ctx context.Context, life *plan.Life, tip string) (bool, error) {
	if life.Commit == "" || tip == life.Commit {
		return true, nil
	}
	if tip == "" {
		return false, nil
	}
	from, to, err := w.mergedChange(ctx, life, tip)
	if err != nil || from == "" {
		return false, err
	}
	inHistory, err := w.IsAncestor(ctx, life.Commit, tip)
	if err != nil {
		return false, err
	}
	since := from
	if inHistory {
		// Only later commits can have taken the work away. The merge itself may hold it with a reviewer's changes.
		since = life.Commit
	}
	has, decided, err := w.findChange(ctx, from, to, since, tip)
	if err != nil || decided {
		return has, err
	}
	return inHistory, nil
}

// mergedChange returns two commits whose difference is a merged plan's work, or none if this clone lacks that work.
func (w *Workspace) mergedChange(ctx context.Context, life *plan.Life, tip string) (from, to string, err error) {
	hasSquash, err := w.Git().HasCommit(ctx, life.Commit)
	if err != nil {
		return "", "", err
	}
	if life.Move != nil && hasSquash && life.Move.New == life.Commit {
		return life.Move.Old, life.Commit, nil
	}
	if life.Move != nil {
		fork, err := w.SharedAncestor(ctx, life.Move.Source, tip)
		if err != nil {
			return "", "", err
		}
		if fork == life.Move.Source { // it was merged with its history
			fork = life.Base
		}
		if fork != "" {
			return fork, life.Move.Source, nil
		}
	}
	if !hasSquash {
		return "", "", nil
	}
	parent, err := w.Git().Line(ctx, "rev-list", "--max-count=1", "--skip=1", "--first-parent", life.Commit, "--")
	return parent, life.Commit, err
}

// HasBranchWork reports whether target has what source changed since the two parted, and has not reverted it.
func (w *Workspace) HasBranchWork(ctx context.Context, source, target string) (bool, error) {
	fork, err := w.SharedAncestor(ctx, source, target)
	if err != nil || fork == "" {
		return false, err
	}
	if fork == source {
		return true, nil
	}
	changes, err := w.Git().Diff(ctx, fork, source)
	if err != nil || len(changes) == 0 {
		return false, err
	}
	has, _, err := w.findChange(ctx, fork, source, fork, target)
	return has, err
}

// findChange goes back from tip to the latest commit that has either all of the change between two commits, or none
// of it. If there is no such commit after since, nothing is decided.
func (w *Workspace) findChange(ctx context.Context, from, to, since, tip string) (has, decided bool, err error) {
	changes, err := w.Git().Diff(ctx, from, to)
	if err != nil {
		return false, false, err
	}
	request := []string{tip, "^" + since, "--"}
	for _, change := range changes {
		if !strings.Contains(change.Path, "\n") { // the request has a path on each line
			request = append(request, change.Path)
		}
	}
	out, err := w.Git().WithEnv("GIT_LITERAL_PATHSPECS=1").WithInput(strings.Join(request, "\n")+"\n").
		Line(ctx, "rev-list", "--topo-order", fmt.Sprintf("--max-count=%d", mostWorkTrials), "--stdin")
	if err != nil {
		return false, false, err
	}
	for _, commit := range append([]string{tip}, strings.Fields(out)...) {
		applied, err := w.changesNothing(ctx, from, to, commit)
		if err != nil || applied {
			return applied, applied, err
		}
		reverted, err := w.changesNothing(ctx, to, from, commit)
		if err != nil || reverted {
			return false, reverted, err
		}
	}
	return false, false, nil
}

// changesNothing reports whether applying the change between two commits would leave a third as it is.
func (w *Workspace) changesNothing(ctx context.Context, from, to, commit string) (bool, error) {
	// Before 2.40, merge-tree cannot be given a base, so both sides are made children of it.
	ours, err := w.Git().TrialCommit(ctx, commit, from)
	if err != nil {
		return false, err
	}
	theirs, err := w.Git().TrialCommit(ctx, to, from)
	if err != nil {
		return false, err
	}
	merged, _, clean, err := w.Git().MergeTree(ctx, ours, theirs)
	if err != nil || !clean {
		return false, err
	}
	tree, err := w.TreeOf(ctx, commit)
	return merged == tree, err
}

// RestoreMergedBranch makes the branch of a merged plan again, so that merging it into target brings all its work.
// A branch that was kept stays as it is. The error is a *MissingCommitError if this clone lacks the work.
func (w *Workspace) RestoreMergedBranch(ctx context.Context, p *plan.Plan, target string) error {
	tip, err := w.Tip(p.Branch())
	if err != nil || tip != "" {
		return err
	}
	source := p.Life.Move.Source
	tree, err := w.TreeOf(ctx, source)
	if err != nil {
		return err
	}
	inHistory, err := w.IsAncestor(ctx, source, target)
	if err != nil {
		return err
	}
	if inHistory {
		// Git never merges a commit twice, so the work of a true merge that was reverted needs a new one.
		message := WithTrailers("Restore the work of "+p.ID, "Lodestar-Plan: "+p.ID)
		source, err = w.Git().Line(ctx, "commit-tree", "-m", message, "-p", p.Life.Base, tree)
		if err != nil {
			return err
		}
	}
	return w.state.Git.SetRef(ctx, BranchRefs+p.Branch(), "", gitstore.Hash(source))
}

// CompareWork looks at the paths that source has changed since it parted from target. It reports whether target has
// changed any of them too, and lists those in which the two differ.
func (w *Workspace) CompareWork(ctx context.Context, source, target string) (touched bool, differ []string, err error) {
	fork, err := w.SharedAncestor(ctx, source, target)
	if err != nil || fork == "" {
		return false, nil, err
	}
	ours, err := w.changedPaths(ctx, fork, source)
	if err != nil {
		return false, nil, err
	}
	theirs, err := w.changedPaths(ctx, fork, target)
	if err != nil {
		return false, nil, err
	}
	between, err := w.changedPaths(ctx, source, target)
	for _, path := range slices.Sorted(maps.Keys(ours)) {
		touched = touched || theirs[path]
		if between[path] {
			differ = append(differ, path)
		}
	}
	return touched, differ, err
}

func (w *Workspace) changedPaths(ctx context.Context, from, to string) (map[string]bool, error) {
	changes, err := w.Git().Diff(ctx, from, to)
	paths := make(map[string]bool, len(changes))
	for _, change := range changes {
		paths[change.Path] = true
	}
	return paths, err
}
