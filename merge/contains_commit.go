package merge

import (
	"context"
	"fmt"
	"strings"
)

// ContainsCommit is Contains for two commits that no branch need name, such as those of a remote.
func (r Repo) ContainsCommit(ctx context.Context, source, target string) (commit string, ok bool, err error) {
	from, err := r.tipAt(ctx, source)
	if err != nil {
		return "", false, err
	}
	onto, err := r.tipAt(ctx, target)
	if err != nil {
		return "", false, err
	}
	commit, ok, err = r.contains(ctx, from, onto)
	if err != nil {
		return "", false, fmt.Errorf("look for %s in %s: %w", source, target, err)
	}
	return commit, ok, nil
}

// PrepareCommit is Prepare for two commits that no branch need name. The candidate has no Target.
func (r Repo) PrepareCommit(ctx context.Context, source, target string) (Candidate, error) {
	onto, err := r.tipAt(ctx, target)
	if err != nil {
		return Candidate{}, err
	}
	tree, conflicts, clean, err := r.git().MergeTree(ctx, onto.commit, source)
	if err == nil && !clean {
		err = &ConflictError{Files: conflicts}
	}
	if err != nil {
		return Candidate{}, fmt.Errorf("merge %s into %s: %w", source, target, err)
	}
	return Candidate{Old: onto.commit, Source: source, Tree: tree, Empty: tree == onto.tree}, nil
}

func (r Repo) tipAt(ctx context.Context, commit string) (tip, error) {
	out, err := r.git().Line(ctx, "rev-list", "--max-count=1", "--no-commit-header", "--format=%H %T",
		"--end-of-options", commit, "--")
	if err != nil {
		return tip{}, fmt.Errorf("read commit %s: %w", commit, err)
	}
	id, tree, _ := strings.Cut(out, " ")
	return tip{commit: id, tree: tree}, nil
}
