package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/gitcmd/indexlock"
)

// Work describes a commit of the work in a worktree.
type Work struct {
	// Message is kept verbatim, with a final newline added if it has none.
	Message string
	// Allow names paths to take although they would be left out or refused. Ignored files are never taken.
	Allow Paths
	// Others are edits that are not this work's. Those that are still as they were are left out.
	Others Edits
	// Check, if set, judges the staged tree before any hook runs.
	Check func(tree string) error
}

// Committed is the result of CommitWork.
type Committed struct {
	// Commit is HEAD afterwards, and Made says whether it is new.
	Commit string
	Made   bool
	// Paths are those that the new commit changes.
	Paths   []string
	LeftOut []LeftOut
	// Whole says that a new commit took all the work there was, and that no hook ran that could have left more. Its
	// tree is then what Snapshot would return.
	Whole bool
}

// Commit is CommitWork with only a message. With nothing to commit it returns HEAD and false.
func Commit(ctx context.Context, dir, message string) (commit string, made bool, err error) {
	committed, err := CommitWork(ctx, dir, Work{Message: message})
	return committed.Commit, committed.Made, err
}

// CommitWork commits the changes in the worktree that holds dir, with the user's hooks and signing. It leaves out what
// is ignored or Provided, and a submodule whose checkout is behind. A merge, cherry-pick or revert in progress is
// concluded.
//
// It returns *UnresolvedError, *NestedError, *InProgressError during a rebase, am, bisection or unfinished Ensure,
// ErrNoIdentity, *CommitError if a hook or the signer fails, or what Check returned. The index is then as it was, and
// so are the files, apart from what a hook itself wrote to them.
func CommitWork(ctx context.Context, dir string, work Work) (Committed, error) {
	top, err := topOf(ctx, dir)
	if err != nil {
		return Committed{}, err
	}
	git, gitDir := gitcmd.In(top), gitDirOf(top)
	if strings.HasPrefix(readLine(gitDir, "locked"), reasonFilling) {
		// The files that are not there yet would be committed as deleted.
		return Committed{}, &InProgressError{Dir: top, Operation: "checkout"}
	}
	doing, _ := operation(ctx, gitDir)
	if doing == "rebase" || doing == "am" || doing == "bisect" {
		// The commit would miss the branch, or be dropped when the operation is aborted.
		return Committed{}, &InProgressError{Dir: top, Operation: doing}
	}
	end, err := indexlock.Begin(ctx, gitDir, top)
	if err != nil {
		return Committed{}, err
	}
	defer end()
	before, err := head(ctx, git)
	if err != nil {
		return Committed{}, err
	}
	restore, err := saveIndex(filepath.Join(gitDir, "index"))
	if err != nil {
		return Committed{}, fmt.Errorf("read the index: %w", err)
	}

	committed, failure := stageAndCommit(ctx, git, work, doing == "merge")
	// HEAD decides, since git can also be interrupted after the commit, in a post-commit hook.
	after, err := head(context.WithoutCancel(ctx), git)
	if err != nil {
		return Committed{}, errors.Join(failure, err)
	}
	if failure != nil && after == before {
		if err := restore(); err != nil {
			return Committed{}, errors.Join(failure, err)
		}
		return Committed{}, failure
	}
	if failure != nil && ctx.Err() == nil {
		return Committed{}, failure // somebody else moved HEAD, so the saved index no longer fits it
	}
	committed.Commit = after
	committed.Made = after != before
	if committed.Made {
		committed.Paths, err = git.Fields(context.WithoutCancel(ctx), "diff-tree", "-r", "-z", "--name-only", "--root",
			"--no-commit-id", "--diff-merges=first-parent", "--no-renames", "--ignore-submodules=none", after, "--")
	}
	return committed, errors.Join(err, failpoint.Hit("worktree.committed"))
}

func stageAndCommit(ctx context.Context, git gitcmd.Git, work Work, merging bool) (Committed, error) {
	var s selection
	var hidden []string
	err := together(
		func() (err error) {
			s, err = selectWork(ctx, git, work)
			return err
		},
		func() (err error) {
			hidden, err = hiddenEdits(ctx, git.Dir)
			return err
		})
	if err != nil {
		return Committed{}, err
	}
	if len(s.nested.Repositories)+len(s.nested.Submodules) > 0 {
		s.nested.Dir = git.Dir
		return Committed{}, &s.nested
	}
	s.addHidden(hidden)
	if err := s.stage(ctx, git); err != nil {
		return Committed{}, err
	}
	if err := failpoint.Hit("worktree.staged"); err != nil {
		return Committed{}, err
	}
	tree, err := git.Line(ctx, "write-tree")
	if err != nil {
		return Committed{}, err
	}
	kept, err := checkConflicts(ctx, git, s, tree, work.Allow)
	if err != nil {
		return Committed{}, err
	}
	if work.Check != nil {
		if err := work.Check(tree); err != nil {
			return Committed{}, err
		}
	}
	if !merging {
		err := git.Run(ctx, "diff", "--cached", "--quiet", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
		if gitcmd.ExitCode(err) != 1 {
			return Committed{LeftOut: s.leftOut}, err
		}
	}
	message := strings.TrimSuffix(work.Message, "\n") + "\n"
	for _, name := range slices.Sorted(slices.Values(kept)) {
		message += keptTrailer + strconv.Quote(name) + "\n"
	}
	unhooked, err := runCommit(ctx, git, message)
	return Committed{LeftOut: s.leftOut, Whole: unhooked && s.leavesNoWork()}, err
}

// runCommit commits the index, and reports whether it is known that git did so without running a hook.
func runCommit(ctx context.Context, git gitcmd.Git, message string) (unhooked bool, err error) {
	hooks, err := HooksDir(ctx, git.Dir)
	if err != nil {
		return false, err
	}
	git = git.WithConfig("core.hooksPath=" + hooks)
	trace, err := gitfile.CreateTemp("", "lodestar-trace-")
	if err != nil {
		return false, err
	}
	defer func() {
		_ = trace.Close()
		_ = os.Remove(trace.Name())
	}()
	// Without --allow-empty, git takes the bump of a submodule that has ignore=all for nothing to commit.
	out, err := git.WithInput(message).WithEnv("GIT_TRACE2_EVENT="+trace.Name()).Output(ctx,
		"commit", "--quiet", "--allow-empty", "--cleanup=verbatim", "--file=-")
	failed, ok := errors.AsType[*gitcmd.Error](err)
	if !ok {
		return err == nil && ranNoHook(trace), err
	}
	if git.LacksIdentity(ctx) {
		return false, ErrNoIdentity
	}
	return false, &CommitError{Hook: failedHook(trace), Output: strings.TrimSpace(string(out) + failed.Stderr)}
}

// head returns the commit that is checked out, or "" on a branch without commits.
func head(ctx context.Context, git gitcmd.Git) (string, error) {
	id, err := git.Line(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	if err != nil && gitcmd.ExitCode(err) != 1 {
		return "", fmt.Errorf("read HEAD: %w", err)
	}
	return id, nil
}

// saveIndex returns a function that puts the index back as it is now, following git's lock protocol.
func saveIndex(path string) (restore func() error, err error) {
	stat, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return func() error { return os.RemoveAll(path) }, nil
	} else if err != nil {
		return nil, err
	}
	saved, err := os.ReadFile(path)
	return func() error {
		if now, err := os.ReadFile(path); err == nil && bytes.Equal(now, saved) {
			return nil
		}
		lock, err := gitfile.OpenFile(path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, stat.Mode().Perm())
		if err != nil {
			return fmt.Errorf("restore the index: %w", err)
		}
		_, err = lock.Write(saved)
		// With a newer time, git would trust the cached state of files edited just as the index was written.
		err = errors.Join(err, lock.Close(), os.Chtimes(lock.Name(), stat.ModTime(), stat.ModTime()))
		if err == nil {
			err = os.Rename(lock.Name(), path)
		}
		if err != nil {
			return fmt.Errorf("restore the index: %w", errors.Join(err, os.Remove(lock.Name())))
		}
		return nil
	}, err
}
