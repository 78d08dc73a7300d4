package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"lodestar/internal/gitcmd"
)

// SnapshotWithEnv is Snapshot with further NAME=value pairs for git. If they name another GIT_OBJECT_DIRECTORY, it
// writes nothing in the repository.
func SnapshotWithEnv(ctx context.Context, dir string, env []string) (tree string, err error) {
	git := gitcmd.In(dir).WithEnv(env...)
	s, err := selectWork(ctx, git, Work{})
	if err != nil {
		return "", err
	}
	temp, err := os.MkdirTemp("", "lodestar-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	draft := filepath.Join(temp, "index")
	if err := copyIndexTo(filepath.Join(gitDirOf(dir), "index"), draft); err != nil {
		return "", fmt.Errorf("copy the index: %w", err)
	}
	git = git.WithEnv("GIT_INDEX_FILE=" + draft).WithConfig("core.splitIndex=false")
	if err := s.stage(ctx, git); err != nil {
		return "", err
	}
	return git.Line(ctx, "write-tree")
}

// copyIndexTo copies an index, if there is one. The copy keeps the index's time, by which git knows the entries that it
// may not trust.
func copyIndexTo(index, draft string) error {
	stat, err := os.Stat(index)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := copyFile(index, draft); err != nil {
		return err
	}
	return os.Chtimes(draft, stat.ModTime(), stat.ModTime())
}
