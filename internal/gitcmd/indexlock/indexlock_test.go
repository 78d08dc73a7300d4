//go:build unix

package indexlock

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

// linked returns a linked worktree with an edited file, and its git directory.
func linked(t *testing.T) (dir, gitDir string) {
	t.Helper()
	repo := gittest.Repo(t)
	gittest.Commit(t, repo, "a", "old\n")
	dir = filepath.Join(t.TempDir(), "w")
	gittest.Git(t, repo, "worktree", "add", dir)
	gittest.Write(t, dir, "a", "new\n")
	return dir, filepath.Join(repo, ".git", "worktrees", "w")
}

// startCommit returns a git commit -a that is waiting in its editor, and a function that closes the editor.
func startCommit(t *testing.T, dir string) (commit *exec.Cmd, closeEditor func()) {
	t.Helper()
	commit = exec.Command("git", "-C", dir, "commit", "-aq")
	commit.Env = append(os.Environ(), "GIT_EDITOR=echo editing; cat; echo message >")
	commit.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := commit.StdinPipe()
	require.NoError(t, err)
	output, err := commit.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, commit.Start())
	closeEditor = func() { _ = input.Close() }
	t.Cleanup(closeEditor)
	_, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	return commit, closeEditor
}

func TestLiveCommitKeepsItsLock(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	dir, gitDir := linked(t)
	commit, closeEditor := startCommit(t, dir)
	require.Equal(t, &HeldError{Path: Path(gitDir), PID: commit.Process.Pid}, Clear(t.Context(), gitDir))
	closeEditor()
	require.NoError(t, commit.Wait())
	require.Empty(t, gittest.Git(t, dir, "status", "--porcelain"))
}

func TestKilledCommitLosesItsLock(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	dir, gitDir := linked(t)
	commit, _ := startCommit(t, dir)
	require.NoError(t, syscall.Kill(-commit.Process.Pid, syscall.SIGKILL))
	require.Error(t, commit.Wait())

	abandoned, err := Inspect(t.Context(), gitDir)
	require.NoError(t, err)
	require.True(t, abandoned)
	require.FileExists(t, Path(gitDir))
	require.NoError(t, Clear(t.Context(), gitDir))
	gittest.Git(t, dir, "commit", "-am", "again")
}

func TestOpenLockStays(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	_, gitDir := linked(t)
	lock, err := os.Create(Path(gitDir)) // as an editor's git library does
	require.NoError(t, err)
	require.Equal(t, &HeldError{Path: Path(gitDir), PID: os.Getpid()}, Clear(t.Context(), gitDir))
	require.NoError(t, lock.Close())
}

func TestMainCheckoutLosesOnlyAMarkedLockAfterItsTurn(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	gitDir := filepath.Join(gittest.Repo(t), ".git")
	gittest.Write(t, gitDir, "index.lock", "")
	require.ErrorIs(t, Clear(t.Context(), gitDir), ErrBusy)

	turn, err := AwaitTurn(t.Context(), gitDir)
	require.NoError(t, err)
	require.NoError(t, turn.Mark())
	require.ErrorIs(t, Clear(t.Context(), gitDir), ErrBusy)
	turn.Release()
	require.NoError(t, Clear(t.Context(), gitDir))
	require.NoFileExists(t, Path(gitDir))
}

func TestMainCheckoutLosesTheLockOfOurKilledGit(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	dir := gittest.Repo(t)
	gitDir := filepath.Join(dir, ".git")
	gittest.Commit(t, dir, "a", "old\n")
	gittest.Write(t, dir, "a", "new\n")
	_, err := Begin(t.Context(), gitDir, dir)
	require.NoError(t, err)
	commit, _ := startCommit(t, dir)
	require.ErrorIs(t, Clear(t.Context(), gitDir), ErrBusy)
	require.NoError(t, syscall.Kill(-commit.Process.Pid, syscall.SIGKILL))
	require.Error(t, commit.Wait())

	end, err := Begin(t.Context(), gitDir, dir)
	require.NoError(t, err)
	end()
	require.NoFileExists(t, Path(gitDir))
	require.NoFileExists(t, filepath.Join(gitDir, inUseNote))
}

func TestLsofShowsALiveCommit(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("lsof"); err != nil {
		t.Skip("lsof is not installed")
	}
	dir, gitDir := linked(t)
	dir, err := realPath(dir)
	require.NoError(t, err)
	commit, closeEditor := startCommit(t, dir)
	running, err := listFromLsof(t.Context())
	require.NoError(t, err)
	at := slices.IndexFunc(running, func(p process) bool { return p.pid == commit.Process.Pid })
	require.GreaterOrEqual(t, at, 0)
	require.Equal(t, dir, running[at].dir)
	require.True(t, running[at].isGitWorkingIn(dir, gitDir))
	closeEditor()
	require.NoError(t, commit.Wait())
}
