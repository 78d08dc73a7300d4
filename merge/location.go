package merge

import (
	"context"
	"errors"
	"slices"

	"lodestar/internal/gitcmd"
	"lodestar/worktree"
)

// location is where a target branch is checked out.
type location struct {
	// checkouts have the branch, and must follow it.
	checkouts []worktree.Info
	// home supplies attributes, settings and hooks: the target's checkout, else the source's, else the main one. It is
	// empty if there is none of those.
	home string
	// git runs in home, or else in the repository. It syncs what it writes, so that a recorded commit outlasts a
	// power cut.
	git gitcmd.Git
	// blocked says why the branch cannot move now.
	blocked error
}

func (r Repo) locate(ctx context.Context, source, target string) (location, error) {
	all, err := worktree.Repo(r).List(ctx)
	if err != nil {
		return location{}, err
	}
	var s location
	for _, info := range all {
		if info.Branch == target && !info.Bare {
			// A checkout that was only moved has to follow. One out of reach would come back behind its branch, and
			// its next commit would revert the merge.
			info, err = worktree.Repo(r).Repair(ctx, info)
			if _, unreachable := errors.AsType[*worktree.UnreachableError](err); unreachable {
				s.blocked = err
				continue
			} else if err != nil {
				return location{}, err
			}
		}
		switch {
		case info.Bare:
		case info.Branch != target:
			if !info.Missing && (info.Main || source != "" && info.Branch == source) {
				s.home = info.Path
			}
		case info.Operation != "":
			// Finishing or aborting the operation would move the branch from where it began, dropping the merge.
			s.blocked = &InProgressError{Dir: info.Path, Operation: info.Operation}
		default:
			s.checkouts = append(s.checkouts, info)
		}
	}
	if dir := s.targetDir(); dir != "" {
		s.home = dir
	}
	s.git = r.git()
	if s.home != "" {
		s.git = gitcmd.In(s.home)
	}
	s.git = s.git.WithConfig("core.fsync=committed,reference")
	return s, nil
}

// targetDir returns a checkout of the target that has files, or "".
func (s location) targetDir() string {
	for _, info := range s.checkouts {
		if !info.Missing {
			return info.Path
		}
	}
	return ""
}

func (s location) sameCheckouts(other location) bool {
	return slices.EqualFunc(s.checkouts, other.checkouts, func(a, b worktree.Info) bool {
		return a.Path == b.Path && a.Missing == b.Missing
	})
}

// inCheckout runs git in a checkout. One that was deleted by hand still has an index.
func inCheckout(info worktree.Info) gitcmd.Git {
	if info.Missing {
		return gitcmd.At(info.GitDir)
	}
	return gitcmd.In(info.Path)
}
