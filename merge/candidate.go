package merge

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// Candidate is what a target branch would hold after a merge.
type Candidate struct {
	// Target is the branch, and Old its tip.
	Target, Old string
	// Source is the tip that is merged.
	Source string
	// Tree is the result.
	Tree string
	// Commit is the commit of Tree that will land. It is set only for Request.Check and by Stack.Add.
	Commit string
	// Empty means that Tree is the tree of Old.
	Empty bool
}

// Prepare merges source into target in the object database alone: no ref, index or file changes. It returns
// *ConflictError or ErrNoBranch if there is no result.
func (r Repo) Prepare(ctx context.Context, source, target string) (Candidate, error) {
	s, err := r.locate(ctx, source, target)
	if err != nil {
		return Candidate{}, err
	}
	return r.prepare(ctx, s, source, target)
}

func (r Repo) prepare(ctx context.Context, s location, source, target string) (Candidate, error) {
	if source == "" {
		return Candidate{}, fmt.Errorf("%w: %q", ErrNoBranch, source)
	}
	from, onto, err := r.tips(ctx, source, target)
	if err != nil {
		return Candidate{}, err
	}
	return s.mergeTips(ctx, source, target, from, onto)
}

func (s location) mergeTips(ctx context.Context, source, target string, from, onto tip) (Candidate, error) {
	tree, conflicts, clean, err := s.git.MergeTree(ctx, onto.commit, from.commit)
	if err != nil {
		return Candidate{}, fmt.Errorf("merge %s into %s: %w", source, target, err)
	}
	if !clean {
		return Candidate{}, fmt.Errorf("merge %s into %s: %w", source, target, &ConflictError{Files: conflicts})
	}
	return Candidate{Target: target, Old: onto.commit, Source: from.commit, Tree: tree, Empty: tree == onto.tree}, nil
}

// FileStat counts the lines that change in one file.
type FileStat struct {
	Path           string
	Added, Deleted int
	// Binary files have no counts.
	Binary bool
}

// Stat lists the files that a candidate changes, by path. A rename is a deletion and an addition.
func (r Repo) Stat(ctx context.Context, c Candidate) ([]FileStat, error) {
	lines, err := r.git().Fields(ctx, "diff-tree", "-r", "-z", "--numstat", "--no-renames", "--ignore-submodules=none",
		"--end-of-options", c.Old, c.Tree, "--")
	if err != nil {
		return nil, fmt.Errorf("count changed lines: %w", err)
	}
	stats := make([]FileStat, len(lines))
	for i, line := range lines {
		added, rest, _ := strings.Cut(line, "\t")
		deleted, path, _ := strings.Cut(rest, "\t")
		stats[i] = FileStat{Path: path, Binary: added == "-"}
		stats[i].Added, _ = strconv.Atoi(added)
		stats[i].Deleted, _ = strconv.Atoi(deleted)
	}
	return stats, nil
}
