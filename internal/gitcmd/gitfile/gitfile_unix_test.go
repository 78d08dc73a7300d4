//go:build unix

package gitfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

func TestOnlyFilesInASharedGitDirectoryAreShared(t *testing.T) {
	gittest.Isolate()
	shared, private := gittest.Repo(t, "--shared=group"), gittest.Repo(t)
	for base, want := range map[string][2]fs.FileMode{
		filepath.Join(shared, ".git"):             {0o770, 0o660},
		filepath.Join(shared, ".git/worktrees/w"): {0o770, 0o660},
		filepath.Join(private, ".git"):            {0o700, 0o600},
		shared:                                    {0o700, 0o600},
	} {
		require.NoError(t, MkdirAll(filepath.Join(base, "a/b"), 0o700))
		require.NoError(t, WriteFile(filepath.Join(base, "a/b/file"), nil, 0o600))
		lock := NewLock(filepath.Join(base, "lock"))
		require.NoError(t, lock.Lock())
		require.NoError(t, lock.Unlock())
		modes := map[string]fs.FileMode{"a": want[0], "a/b": want[0], "a/b/file": want[1], "lock": want[1]}
		for name, mode := range modes {
			info, err := os.Stat(filepath.Join(base, name))
			require.NoError(t, err)
			require.Equal(t, mode, info.Mode().Perm(), "%s/%s", base, name)
		}
	}
}
