// Package merge lands one branch on another without checking either out, and can finish the job after a crash.
//
// It builds the result from objects alone, lets the caller judge that commit and record the intent, moves the branch
// by compare-and-swap, and brings the branch's checkouts along. The move is the commit point: Resume looks at the
// branch to learn what happened. Nothing is stashed, and uncommitted work is never overwritten. Branches are given
// by their short names. It needs git 2.38 or later.
package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/worktree"
)

const heads = "refs/heads/"

// Repo is a git repository, bare or not. Its fields mean what those of worktree.Repo do.
type Repo struct {
	// GitDir is the absolute path of the common git directory.
	GitDir string
	// MainDir is the main checkout, needed only where git keeps no record of it.
	MainDir string
	// Lock serialises adding and removing worktrees. It is taken only for the scratch checkout in which hooks run.
	Lock func(context.Context) (unlock func(), err error)
}

func (r Repo) git() gitcmd.Git { return gitcmd.In(r.GitDir).WithEnv("GIT_DIR=" + r.GitDir) }

// tip is a branch's commit and that commit's tree.
type tip struct{ commit, tree string }

// tips reads two branches with one process. An empty source is skipped.
func (r Repo) tips(ctx context.Context, source, target string) (from, onto tip, err error) {
	args := []string{"for-each-ref", "--format=%(refname) %(objectname) %(tree) %(symref)", heads + target}
	if source != "" {
		args = append(args, heads+source)
	}
	out, err := r.git().Line(ctx, args...)
	if err != nil {
		return from, onto, fmt.Errorf("read branches: %w", err)
	}
	found := map[string]tip{}
	for line := range strings.SplitSeq(out, "\n") {
		// A symbolic ref has a fourth field. Moving one would strand the checkouts of the branch behind it.
		if fields := strings.Fields(line); len(fields) == 3 {
			found[fields[0]] = tip{commit: fields[1], tree: fields[2]}
		}
	}
	from, onto = found[heads+source], found[heads+target]
	if onto.commit == "" {
		return from, onto, fmt.Errorf("%w: %q", ErrNoBranch, target)
	}
	if source != "" && from.commit == "" {
		return from, onto, fmt.Errorf("%w: %q", ErrNoBranch, source)
	}
	return from, onto, nil
}

func (r Repo) isAncestor(ctx context.Context, ancestor, commit string) (bool, error) {
	err := r.git().Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit)
	if gitcmd.ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// site is where a target branch is checked out.
type site struct {
	// checkouts have the branch, and must follow it.
	checkouts []worktree.Info
	// home supplies attributes, settings and hooks: the target's checkout, else the source's, else the main one. It is
	// empty if there is none of those.
	home string
	// git runs in home, or else in the repository. It syncs what it writes, so that a recorded commit outlasts a power cut.
	git gitcmd.Git
	// blocked says why the branch cannot move now.
	blocked error
}

func (r Repo) locate(ctx context.Context, source, target string) (site, error) {
	all, err := worktree.Repo(r).List(ctx)
	if err != nil {
		return site{}, err
	}
	var s site
	for _, info := range all {
		switch {
		case info.Bare:
		case info.Branch != target:
			if !info.Missing && (info.Main || source != "" && info.Branch == source) {
				s.home = info.Path
			}
		case info.Missing && (info.Locked || info.Main):
			// When that checkout came back, its next commit would revert the merge.
			s.blocked = &worktree.UnreachableError{Branch: target, Path: info.Path}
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
	if s.git = r.git(); s.home != "" {
		s.git = gitcmd.In(s.home)
	}
	s.git = s.git.WithConfig("core.fsync=committed,reference")
	return s, nil
}

// targetDir returns a checkout of the target that has files, or "".
func (s site) targetDir() string {
	for _, info := range s.checkouts {
		if !info.Missing {
			return info.Path
		}
	}
	return ""
}

func (s site) sameCheckouts(other site) bool {
	return slices.EqualFunc(s.checkouts, other.checkouts, func(a, b worktree.Info) bool {
		return a.Path == b.Path && a.Missing == b.Missing
	})
}

func nulJoin(fields []string) string { return strings.Join(fields, "\x00") + "\x00" }
