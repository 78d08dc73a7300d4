//go:build unix

package gitstore

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const nobody = 65534

func eachFile(t *testing.T, dir string, do func(path string, info fs.FileInfo) error) {
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return do(path, info)
	}))
}

// dropRoot makes a child subject to file permissions, as the owner of the repository.
func dropRoot(t *testing.T, r repo, child *exec.Cmd) {
	if os.Geteuid() != 0 {
		return
	}
	// The child must be able to reach the repository and a copy of this program.
	for dir := os.TempDir(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
			t.Skipf("no other user can enter %s", dir)
		}
	}
	home := filepath.Dir(r.dir)
	program, err := os.ReadFile(child.Path)
	require.NoError(t, err)
	child.Path = filepath.Join(home, "child")
	syscall.ForkLock.RLock() // a fork meanwhile would hold the copy open for writing, and exec would refuse it
	err = os.WriteFile(child.Path, program, 0o755)
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)
	eachFile(t, filepath.Dir(home), func(path string, _ fs.FileInfo) error { return os.Chown(path, nobody, nobody) })
	t.Cleanup(func() { eachFile(t, home, func(path string, _ fs.FileInfo) error { return os.Chown(path, 0, 0) }) })
	child.Env = append(child.Env, "HOME="+home, "XDG_CONFIG_HOME="+home, "GOCOVERDIR="+home)
	child.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}

func TestReadOnlyRepository(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		r.update(put("count", "1"))
		eachFile(t, r.CommonDir(), func(path string, info fs.FileInfo) error { return os.Chmod(path, info.Mode()&^0o222) })
		defer eachFile(t, r.CommonDir(), func(path string, info fs.FileInfo) error { return os.Chmod(path, info.Mode()|0o200) })
		child := r.child("readonly")
		dropRoot(t, r, child)
		out, err := child.CombinedOutput()
		require.NoError(t, err, "%s", out)
	})
}

func TestAnotherUsersRepository(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a repository away")
	}
	dir := filesRepo(t)
	require.NoError(t, os.Chown(dir, nobody, nobody))
	t.Setenv("SUDO_UID", "")
	_, err := Open(dir)
	require.ErrorIs(t, err, ErrNotRepository)
	require.ErrorContains(t, err, "safe.directory")

	config := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(config, []byte("[safe]\ndirectory = "+dir+"\n"), 0o644))
	t.Setenv("GIT_CONFIG_GLOBAL", config)
	open(t, dir, "")
}

func TestSharedRepository(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		r.git("config", "core.sharedRepository", "0660")
		r.git("config", "core.fsync", "none")
		existing := map[string]bool{}
		eachFile(t, r.CommonDir(), func(path string, _ fs.FileInfo) error { existing[path] = true; return nil })
		r = open(t, r.dir, r.Backend())
		require.False(t, r.policy.Sync)
		r.update(bulk("bulk", 150))
		r.update(put("a", "1"))
		eachFile(t, r.CommonDir(), func(path string, info fs.FileInfo) error {
			switch {
			case existing[path], strings.HasPrefix(path, r.notePath(ownNotes, "pack")): // notes are never opened
			case info.IsDir():
				require.Equal(t, fs.FileMode(0o770), info.Mode().Perm(), path)
			case strings.HasPrefix(path, r.objectDir()):
				require.Equal(t, fs.FileMode(0o440), info.Mode(), path)
			default:
				require.Equal(t, fs.FileMode(0o660), info.Mode(), path)
			}
			return nil
		})
	})
}
