package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

// Reason says why a commit left a path out.
type Reason string

// The reasons.
const (
	ReasonIgnored   Reason = "ignored"   // git ignores it
	ReasonProvided  Reason = "provided"  // see Provided
	ReasonOthers    Reason = "others"    // it is one of Work.Others
	ReasonSubmodule Reason = "submodule" // its checkout is behind, or has untracked files
	ReasonHidden    Reason = "hidden"    // git was told not to look at it
)

// LeftOut is a path that a commit did not take.
type LeftOut struct {
	Path   string
	Reason Reason
}

// Paths is a list of files and directories, relative to the top of a worktree.
type Paths []string

// Cover reports whether a path is one of the list, or lies below one.
func (paths Paths) Cover(name string) bool {
	return slices.ContainsFunc(paths, func(listed string) bool {
		return listed == "." || name == listed || strings.HasPrefix(name, listed+"/")
	})
}

// selection is the one answer to what a commit of a worktree takes.
type selection struct {
	take []pending
	// unstage has what is left out although someone staged it.
	unstage []pending
	leftOut []LeftOut
	// nested has the folders whose content a commit cannot hold.
	nested NestedError
}

// selectWork sorts the pending paths of a worktree into what is work and what is not.
func selectWork(ctx context.Context, git gitcmd.Git, work Work) (selection, error) {
	all, err := listPending(ctx, git)
	if err != nil {
		return selection{}, err
	}
	provided, err := ProvidedIn(git.Dir)
	if err != nil {
		return selection{}, err
	}
	var s selection
	for _, p := range all {
		reason, err := whyLeftOut(ctx, git, p, provided, work)
		if err != nil {
			return selection{}, err
		}
		s.add(p, reason, work.Allow.Cover(p.name()))
	}
	return s, nil
}

func (s *selection) add(p pending, reason Reason, allowed bool) {
	if p.edited && !allowed {
		s.nested.Submodules = append(s.nested.Submodules, p.path)
	}
	switch {
	case reason != "":
		s.leftOut = append(s.leftOut, LeftOut{p.path, reason})
		if p.staged != p.head && reason != ReasonSubmodule {
			s.unstage = append(s.unstage, p)
		}
	case p.isRepository() && !allowed:
		s.nested.Repositories = append(s.nested.Repositories, p.name())
	default:
		s.take = append(s.take, p)
		if p.edited || p.hasStrays {
			s.leftOut = append(s.leftOut, LeftOut{p.path, ReasonSubmodule})
		}
	}
}

// whyLeftOut returns "" for a path that is part of the work.
func whyLeftOut(ctx context.Context, git gitcmd.Git, p pending, provided Provided, work Work) (Reason, error) {
	switch {
	case p.kind == ignored:
		return ReasonIgnored, nil
	case p.kind == unmerged || work.Allow.Cover(p.name()):
		return "", nil
	case p.head == "" && provided.Has(p.path):
		return unlessMerged(ctx, git, p, ReasonProvided)
	case provided.edits.untouched(git.Dir, p.path):
		return unlessMerged(ctx, git, p, ReasonProvided)
	case work.Others.untouched(git.Dir, p.path):
		return ReasonOthers, nil
	case p.moved && p.staged.IsSubmodule():
		// A checkout that did not follow the branch would turn a newer commit of the submodule back.
		module := gitcmd.In(filepath.Join(git.Dir, p.path))
		known, err := module.HasCommit(ctx, p.staged.ID())
		if err != nil || !known {
			return ReasonSubmodule, err
		}
		behind, err := module.IsAncestor(ctx, "HEAD", p.staged.ID())
		if behind {
			return ReasonSubmodule, nil
		}
		return "", err
	}
	return "", nil
}

// unlessMerged returns reason, unless the path is staged because the merge in progress brings it.
func unlessMerged(ctx context.Context, git gitcmd.Git, p pending, reason Reason) (Reason, error) {
	if p.staged == p.head || !exists(filepath.Join(gitDirOf(git.Dir), mergeHead)) {
		return reason, nil
	}
	theirs, err := git.EntryAt(ctx, mergeHead, p.path)
	if theirs == p.staged {
		return "", err
	}
	return reason, err
}

// leavesNoWork reports whether all that is left out is what no commit takes unless it is told to.
func (s selection) leavesNoWork() bool {
	return !slices.ContainsFunc(s.leftOut, func(left LeftOut) bool {
		return left.Reason != ReasonIgnored && left.Reason != ReasonProvided
	})
}

// addHidden notes the edits that git's status does not show, and that no commit takes.
func (s *selection) addHidden(hidden []string) {
	for _, name := range hidden {
		s.leftOut = append(s.leftOut, LeftOut{name, ReasonHidden})
	}
}

// stage puts the selection into the index. Unlike git add, update-index heeds neither a sparse checkout's patterns nor
// a submodule's ignore setting.
func (s selection) stage(ctx context.Context, git gitcmd.Git) error {
	var removed, restored, added []string
	for _, p := range s.unstage {
		if p.head == "" {
			removed = append(removed, p.path)
		} else {
			restored = append(restored, string(p.head)+"\t"+p.path)
		}
	}
	for _, p := range s.take {
		if p.deleted {
			removed = append(removed, p.path)
		} else if p.staged != "" || p.kind != tracked || p.announced {
			added = append(added, p.name())
		}
	}
	steps := []struct{ rows, flags []string }{
		{removed, []string{"--force-remove", "--stdin"}},
		{restored, []string{"--index-info"}},
		{added, []string{"--add", "--remove", "--replace", "--stdin"}},
	}
	for _, step := range steps {
		if len(step.rows) == 0 {
			continue
		}
		if err := git.WithFields(step.rows).Run(ctx, append([]string{"update-index", "-z"}, step.flags...)...); err != nil {
			return fmt.Errorf("stage the changes: %w", err)
		}
	}
	return nil
}

// Snapshot returns the tree that Commit would make of the worktree whose top is dir, less any folders for which Commit
// would refuse. The worktree's index is left alone.
func Snapshot(ctx context.Context, dir string) (tree string, err error) {
	return SnapshotWithEnv(ctx, dir, nil)
}
