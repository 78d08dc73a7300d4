// Package worktree creates, inspects and removes branches that each have a git worktree of their own.
//
// It never destroys uncommitted or unmerged work, and every change can be finished by repeating the call after the
// process was killed. Branches are given by their short names. It needs git 2.38 or later.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lodestar/internal/gitcmd"
)

const heads = "refs/heads/"

// Repo is a git repository, bare or not.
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
	OutcomeMain     Outcome = "main"     // the branch is checked out in the main worktree
)

// git runs in the repository and not in the current directory, which may be a worktree that is being removed.
func (r Repo) git() gitcmd.Git { return gitcmd.In(r.GitDir).WithEnv("GIT_DIR=" + r.GitDir) }

func (r Repo) lock(ctx context.Context) (unlock func(), err error) {
	if r.Lock == nil {
		return func() {}, nil
	}
	if unlock, err = r.Lock(ctx); err != nil {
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// readLine returns the one line in a file of git's, or "" if it cannot be read.
func readLine(elem ...string) string {
	data, _ := os.ReadFile(filepath.Join(elem...))
	return strings.TrimRight(string(data), "\r\n")
}

// replaceFile writes a file so that a kill leaves the old content or the new.
func replaceFile(path, content string) error {
	if err := os.WriteFile(path+".new", []byte(content), 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func nulJoin(fields []string) string { return strings.Join(fields, "\x00") + "\x00" }
