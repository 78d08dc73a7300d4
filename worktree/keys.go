package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// copyKeys gives a git directory the keys of an unlocked git-crypt repository. git-crypt looks for them in each
// worktree's own directory, and its filter fails without them. They are not linked, since git-crypt lock in one
// worktree would then delete the only copy.
func copyKeys(fromGitDir, toGitDir string) error {
	const keys = "git-crypt/keys"
	entries, err := os.ReadDir(filepath.Join(fromGitDir, keys))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the keys of git-crypt: %w", err)
	}
	for _, entry := range entries {
		target := filepath.Join(toGitDir, keys, entry.Name())
		if exists(target) {
			continue
		}
		if err := copyFile(filepath.Join(fromGitDir, keys, entry.Name()), target); err != nil {
			return fmt.Errorf("copy the keys of git-crypt: %w", err)
		}
	}
	return nil
}
