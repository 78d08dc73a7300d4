package worktree

import (
	"context"
	"fmt"
	"strings"

	"lodestar/internal/gitcmd"
)

const heads = "refs/heads/"

// Repo is a git repository, bare or not. It holds nothing open, and is safe for concurrent use if it has a Lock.
type Repo struct {
	// GitDir is the absolute path of the common git directory.
	GitDir string
	// MainDir is the main checkout, if known. It is needed only after git init --separate-git-dir, where git keeps no
	// record of it. A directory that is not the main checkout is ignored.
	MainDir string
	// Lock serialises adding and removing worktrees across processes. With nil, the caller must.
	Lock func(context.Context) (unlock func(), err error)
}

// Outcome says what Ensure or Remove did, or why Remove did nothing.
type Outcome string

// The outcomes of Ensure.
const (
	OutcomeCreated   Outcome = "created"   // a new worktree, or one that an interrupted call had begun
	OutcomeAdopted   Outcome = "adopted"   // the branch already had a worktree
	OutcomeRecreated Outcome = "recreated" // its worktree had been deleted by hand
)

// The outcomes of Remove. All but the first two mean that the worktree and the branch were kept.
const (
	OutcomeRemoved  Outcome = "removed"
	OutcomeAbsent   Outcome = "absent"   // there was neither a branch nor a worktree
	OutcomeDirty    Outcome = "dirty"    // the worktree holds work that exists nowhere else
	OutcomeLocked   Outcome = "locked"   // by git worktree lock
	OutcomeUnmerged Outcome = "unmerged" // the branch is not at the tip known to be merged
	OutcomeBusy     Outcome = "busy"     // an operation is in progress there, or several worktrees have the branch
	OutcomeInUse    Outcome = "in_use"   // on Windows, another process is in the worktree or has a file of it open
	OutcomeMain     Outcome = "main"     // the branch is checked out in the main worktree
)

// git runs in the repository and not in the current directory, which may be a worktree that is being removed.
func (r Repo) git() gitcmd.Git { return gitcmd.At(r.GitDir) }

func (r Repo) lock(ctx context.Context) (unlock func(), err error) {
	if r.Lock == nil {
		return func() {}, nil
	}
	unlock, err = r.Lock(ctx)
	if err != nil {
		return nil, fmt.Errorf("lock the worktrees: %w", err)
	}
	return unlock, nil
}

// tip returns the commit that a branch is at, or "" if there is no such branch.
func (r Repo) tip(ctx context.Context, branch string) (string, error) {
	if branch == "" || branch == "HEAD" || strings.HasPrefix(branch, "-") {
		return "", fmt.Errorf("%q is not a valid branch name", branch)
	}
	// Unlike rev-parse, for-each-ref does not guess at other refs, and tells a missing one from a failure.
	out, err := r.git().Line(ctx, "for-each-ref", "--format=%(refname) %(objectname)", heads+branch)
	if err != nil {
		return "", fmt.Errorf("read branch %q: %w", branch, err)
	}
	for line := range strings.SplitSeq(out, "\n") {
		if id, ok := strings.CutPrefix(line, heads+branch+" "); ok {
			return id, nil
		}
	}
	return "", nil
}

// updateRef runs git update-ref, waiting out the short locks that git gc and other writers take.
func (r Repo) updateRef(ctx context.Context, args ...string) error {
	git := r.git().WithConfig("core.filesRefLockTimeout=2000", "core.packedRefsTimeout=5000", "reftable.lockTimeout=2000")
	git.OwnGroup = true
	return git.Run(ctx, append([]string{"update-ref", "--no-deref"}, args...)...)
}
