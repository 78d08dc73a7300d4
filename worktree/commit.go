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
	"strings"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
)

// Commit stages everything in the worktree that holds dir and commits it with the user's hooks and signing. The
// message is kept verbatim, with a final newline added if it has none. With nothing to commit it returns HEAD and
// false. A merge, cherry-pick or revert in progress is concluded.
//
// It returns *UnresolvedError while unmerged files hold conflict markers, *InProgressError during a rebase, am,
// bisection or unfinished Ensure, ErrNoIdentity, or *CommitError if a hook or the signer fails. The index is then as
// it was, and so are the files, apart from what a hook itself wrote to them.
func Commit(ctx context.Context, dir, message string) (commit string, made bool, err error) {
	top, err := gitcmd.In(dir).Line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", false, fmt.Errorf("find the worktree of %q: %w", dir, err)
	}
	git := gitcmd.In(top)
	gitDir, err := git.Line(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return "", false, fmt.Errorf("find the worktree of %q: %w", dir, err)
	}
	if strings.HasPrefix(readLine(gitDir, "locked"), reasonFilling) {
		// The files that are not there yet would be committed as deleted.
		return "", false, &InProgressError{Dir: top, Operation: "checkout"}
	}
	doing, _ := operation(ctx, gitDir)
	if doing == "rebase" || doing == "am" || doing == "bisect" {
		// The commit would miss the branch, or be dropped when the operation is aborted.
		return "", false, &InProgressError{Dir: top, Operation: doing}
	}
	if err := checkResolved(ctx, git); err != nil {
		return "", false, err
	}
	before, err := head(ctx, git)
	if err != nil {
		return "", false, err
	}
	restore, err := saveIndex(filepath.Join(gitDir, "index"))
	if err != nil {
		return "", false, fmt.Errorf("read the index: %w", err)
	}

	failure := stageAndCommit(ctx, git, message, doing == "merge")
	// HEAD decides, since git can also be interrupted after the commit, in a post-commit hook.
	if commit, err = head(context.WithoutCancel(ctx), git); err != nil {
		return "", false, errors.Join(failure, err)
	}
	if failure != nil && commit == before {
		return "", false, errors.Join(failure, restore())
	}
	if failure != nil && ctx.Err() == nil {
		return "", false, failure // somebody else moved HEAD, so the saved index no longer fits it
	}
	return commit, commit != before, failpoint.Hit("worktree.committed")
}

func stageAndCommit(ctx context.Context, git gitcmd.Git, message string, merging bool) error {
	if err := git.Run(ctx, "add", "--all"); err != nil {
		return fmt.Errorf("stage the changes: %w", err)
	}
	if err := failpoint.Hit("worktree.staged"); err != nil {
		return err
	}
	if !merging {
		err := git.Run(ctx, "diff", "--cached", "--quiet", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
		if gitcmd.ExitCode(err) != 1 {
			return err
		}
	}
	if !strings.HasSuffix(message, "\n") {
		message += "\n"
	}
	out, err := git.WithInput(message).Output(ctx, "commit", "--quiet", "--cleanup=verbatim", "--file=-")
	failed, ok := errors.AsType[*gitcmd.Error](err)
	if !ok {
		return err
	}
	if git.LacksIdentity(ctx) {
		return ErrNoIdentity
	}
	return &CommitError{Output: strings.TrimSpace(string(out) + failed.Stderr)}
}

// head returns the commit that is checked out, or "" on a branch without commits.
func head(ctx context.Context, git gitcmd.Git) (string, error) {
	id, err := git.Line(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	if err != nil && gitcmd.ExitCode(err) != 1 {
		return "", fmt.Errorf("read HEAD: %w", err)
	}
	return id, nil
}

// checkResolved keeps "git add --all" from passing conflict markers off as a resolution.
func checkResolved(ctx context.Context, git gitcmd.Git) error {
	entries, err := git.Fields(ctx, "ls-files", "-z", "--unmerged")
	if err != nil {
		return fmt.Errorf("list unmerged files: %w", err)
	}
	for i, entry := range entries {
		_, entries[i], _ = strings.Cut(entry, "\t")
	}
	files := slices.DeleteFunc(slices.Compact(entries), func(name string) bool {
		content, _ := os.ReadFile(filepath.Join(git.Dir, name)) // deleting the file is a resolution
		for line := range bytes.Lines(content) {
			if bytes.HasPrefix(line, []byte("<<<<<<<")) || bytes.HasPrefix(line, []byte(">>>>>>>")) {
				return false
			}
		}
		return true
	})
	if len(files) > 0 {
		return &UnresolvedError{Files: files}
	}
	return nil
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
		lock, err := os.OpenFile(path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, stat.Mode().Perm())
		if err != nil {
			return fmt.Errorf("restore the index: %w", err)
		}
		_, err = lock.Write(saved)
		// With a newer time, git would trust the cached state of files edited just as the index was written.
		if err = errors.Join(err, lock.Close(), os.Chtimes(lock.Name(), stat.ModTime(), stat.ModTime())); err == nil {
			err = os.Rename(lock.Name(), path)
		}
		if err != nil {
			return fmt.Errorf("restore the index: %w", errors.Join(err, os.Remove(lock.Name())))
		}
		return nil
	}, err
}
