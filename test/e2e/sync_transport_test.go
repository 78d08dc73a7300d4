package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

const (
	movedBranch = "lodestar/impl/backlog"
	movedRef    = "refs/heads/" + movedBranch
)

// bareBranches lets an exchange move branches that have no checkout.
type bareBranches struct {
	exchange.Code
	git gitcmd.Git
}

func (bareBranches) Open(string) bool { return true }

func (bareBranches) Retired(string, string, gitstore.Hash) bool { return false }

func (b bareBranches) Absorb(branch string, commit gitstore.Hash) error {
	if b.git.Run(context.Background(), "merge-base", "--is-ancestor", string(commit), branch) == nil {
		return nil
	}
	return b.git.Run(context.Background(), "fetch", ".", string(commit)+":refs/heads/"+branch)
}

// origin returns a clone's remote, as one operation has it.
func origin(t *testing.T, dir string) *exchange.Remote {
	t.Helper()
	git, err := gitstore.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = git.Close() })
	code := bareBranches{git: gitcmd.In(dir)}
	return &exchange.Remote{Store: state.New(git), Name: "origin", Git: gitcmd.State(git.CommonDir()), Code: code}
}

// decideNote has the remote decide on a commit that adds a file to the backlog's state.
func decideNote(ctx context.Context, remote *exchange.Remote, name string, moves ...state.BranchMove) error {
	return remote.Decide(ctx, backlogRef, func(base gitstore.Hash) (state.Decision, error) {
		decision, err := noteOn(remote.Store, base, name)
		decision.Moves = moves
		return decision, err
	})
}

// commitOn makes a commit that no branch has.
func commitOn(t *testing.T, dir, parent, message string) gitstore.Hash {
	t.Helper()
	return gitstore.Hash(gittest.Git(t, dir, "commit-tree", "-p", parent, "-m", message, parent+"^{tree}"))
}

func moveOn(t *testing.T, dir, message string) state.BranchMove {
	t.Helper()
	old := gittest.Git(t, dir, "rev-parse", movedRef)
	return state.BranchMove{Branch: movedBranch, Old: gitstore.Hash(old), New: commitOn(t, dir, old, message)}
}

// twoWithABranch returns a hub and two clones in shared mode that each have movedBranch.
func twoWithABranch(t *testing.T) (hub, ada, bob string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the hooks are shell scripts")
	}
	hub = newHub(t)
	dirs := sharedClones(t, hub, hub, 2, 2)
	for _, dir := range dirs {
		gittest.Git(t, dir, "branch", movedBranch)
	}
	return hub, dirs[0], dirs[1]
}

func linesOf(t *testing.T, path ...string) []string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

func TestAMoveThatLosesLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for _, atomic := range []string{"true", "false"} {
		hub, ada, bob := twoWithABranch(t)
		gittest.Git(t, hub, "config", "receive.advertiseAtomic", atomic)
		first, second := moveOn(t, ada, "first"), moveOn(t, bob, "second")
		require.NoError(t, decideNote(t.Context(), origin(t, ada), "first", first))
		var moved *state.BranchMovedError
		require.ErrorAs(t, decideNote(t.Context(), origin(t, bob), "second", second), &moved)
		for _, dir := range []string{hub, ada, bob} {
			assert.Equal(t, string(first.New), gittest.Git(t, dir, "for-each-ref", "--format=%(objectname)",
				"refs/heads/lodestar"))
			assert.NotContains(t, gittest.Git(t, dir, "ls-tree", backlogRef), "note-second")
		}

		t.Log("a race that is lost only on the state keeps its move, and asks the hook once")
		require.NoError(t, decideNote(t.Context(), origin(t, ada), "between"))
		hook(t, filepath.Join(bob, ".git"), "pre-push", `cat >>"$0.input"`)
		again := moveOn(t, bob, "again")
		require.NoError(t, decideNote(t.Context(), origin(t, bob), "again", again))
		assert.Equal(t, string(again.New), gittest.Git(t, hub, "rev-parse", movedRef))
		update := strings.Join([]string{string(again.New), string(again.New), movedRef, string(again.Old)}, " ")
		assert.Equal(t, []string{update}, linesOf(t, bob, ".git/hooks/pre-push.input"))
	}
}

func TestAnotherCloneCompletesAMoveThatWasCutShort(t *testing.T) {
	t.Parallel()
	hub, ada, bob := twoWithABranch(t)
	gittest.Git(t, hub, "config", "receive.advertiseAtomic", "false")
	hook(t, hub, "update", `test "$1" != `+movedRef)
	first := moveOn(t, ada, "first")
	require.NoError(t, decideNote(t.Context(), origin(t, ada), "first", first))
	hook(t, hub, "update", "true")
	require.NoError(t, origin(t, bob).Sync(t.Context(), exchange.Options{Code: true}))
	assert.Equal(t, string(first.New), gittest.Git(t, hub, "rev-parse", movedRef))
}

func TestRidersShareTheNextPush(t *testing.T) {
	t.Parallel()
	hub, ada, _ := twoWithABranch(t)
	hook(t, hub, "pre-receive", "echo push >>pushes")
	var riders sync.WaitGroup
	ride := func(ctx context.Context, name string, want error) {
		queued := make(chan struct{})
		ctx = state.WhenQueued(state.Riding(ctx, nil), func() { close(queued) })
		remote := origin(t, ada)
		riders.Go(func() { assert.ErrorIs(t, decideNote(ctx, remote, name), want) })
		<-queued
	}
	withdrawn, withdraw := context.WithCancel(t.Context())
	ride(withdrawn, "gone", context.Canceled)
	ride(t.Context(), "one", nil)
	ride(t.Context(), "two", nil)
	withdraw()
	require.NoError(t, decideNote(t.Context(), origin(t, ada), "pusher", moveOn(t, ada, "work")))
	riders.Wait()
	assert.Len(t, linesOf(t, hub, "pushes"), 1)
	added := gittest.Git(t, hub, "log", "-3", "--format=", "--name-only", backlogRef)
	assert.Equal(t, []string{"note-two", "note-one", "note-pusher"}, strings.Fields(added))
}

func TestARefusalIsJudgedByWhetherTheRefMoved(t *testing.T) {
	t.Parallel()
	hub, ada, bob := twoWithABranch(t)
	apptest.Do(t, bob, "msg", "send", "--to", "task:t0", "--text", "first")
	gittest.Git(t, bob, "push", "origin", backlogRef+":refs/heads/rival")
	hook(t, hub, "pre-receive", `mkdir once 2>/dev/null || exit 0
env -u GIT_QUARANTINE_PATH git update-ref `+backlogRef+` refs/heads/rival; echo "try later"; exit 1`)
	apptest.Do(t, ada, "task", "claim", "t0")

	hook(t, hub, "pre-receive", `printf '\nerror:\nerror: No writing for you.\nerror:\n'; exit 1`)
	message := refusal(t, ops.RemoteRefused, ada, "task", "claim", "t1")
	assert.Contains(t, message, `("No writing for you.")`)
	assert.NotContains(t, message, "sync.branches")
}

func TestADecisionUnderOldSettingsLoses(t *testing.T) {
	t.Parallel()
	hub, ada, bob := twoWithABranch(t)
	doAll(t, ada, "config set sync.branches true", "sync")
	require.NoError(t, decideNote(t.Context(), origin(t, bob), "late"))
	assert.Contains(t, gittest.Git(t, hub, "ls-tree", "lodestar-state/plans/backlog"), "note-late")
}

func TestOnlyThePushURLThatIsFetchedFromDecides(t *testing.T) {
	t.Parallel()
	hub, ada, bob := twoWithABranch(t)
	backup := filepath.Join(filepath.Dir(hub), "backup.git")
	gittest.Git(t, hub, "clone", "-q", "--mirror", hub, backup)
	for _, url := range []string{backup + "-gone", hub, backup} {
		gittest.Git(t, ada, "remote", "set-url", "--add", "--push", "origin", url)
	}
	require.NoError(t, decideNote(t.Context(), origin(t, bob), "bob"))
	remote := origin(t, ada)
	require.NoError(t, decideNote(t.Context(), remote, "ada", moveOn(t, ada, "work")))
	assert.Contains(t, gittest.Git(t, ada, "ls-tree", backlogRef), "note-bob")
	for _, dir := range []string{hub, backup} {
		assert.Equal(t, gittest.Git(t, ada, "rev-parse", backlogRef, movedRef),
			gittest.Git(t, dir, "rev-parse", backlogRef, movedRef))
	}
	assert.Contains(t, strings.Join(remote.Report.Warnings, ""), "backup.git-gone")
}

func TestPrePushHooksJudgeCodeAndNotState(t *testing.T) {
	t.Parallel()
	hub, ada, _ := twoWithABranch(t)
	const script = "echo a secret was found; false"
	hook(t, filepath.Join(ada, ".git"), "pre-push", script)
	gittest.Git(t, ada, "config", "hook.scan.event", "pre-push")
	gittest.Git(t, ada, "config", "hook.scan.command", script)
	doAll(t, ada, "task claim t0", "msg send --to task:t0 --text hello", "sync")
	before := gittest.Git(t, hub, "for-each-ref")
	var refused *exchange.RefusedError
	require.ErrorAs(t, decideNote(t.Context(), origin(t, ada), "leak", moveOn(t, ada, "leak")), &refused)
	assert.True(t, refused.ByHook)
	assert.Contains(t, refused.Reason, "a secret was found")
	assert.Equal(t, before, gittest.Git(t, hub, "for-each-ref"))
}

func TestLargeFilesGoWithAMove(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
	hub, ada, _ := twoWithABranch(t)
	gittest.Git(t, ada, "remote", "set-url", "origin", "file://"+hub)
	gittest.Git(t, ada, "lfs", "install", "--local")
	gittest.Git(t, ada, "lfs", "track", "*.bin")
	gittest.Write(t, ada, "logo.bin", "large")
	gittest.Git(t, ada, "add", ".")
	gittest.Git(t, ada, "commit", "-m", "Add a logo")
	move := moveOn(t, ada, "unused")
	move.New = gitstore.Hash(gittest.Git(t, ada, "rev-parse", "HEAD"))
	require.NoError(t, decideNote(t.Context(), origin(t, ada), "logo", move))
	stored, err := filepath.Glob(filepath.Join(hub, "lfs/objects/*/*/*"))
	require.NoError(t, err)
	assert.Len(t, stored, 1)
}

func TestPushCodeComparesAndSwaps(t *testing.T) {
	t.Parallel()
	hub, ada, _ := twoWithABranch(t)
	first, second := commitOn(t, ada, "HEAD", "first"), commitOn(t, ada, "HEAD", "second")
	push := func(from, to gitstore.Hash) error {
		return origin(t, ada).PushCode(t.Context(), exchange.CodePush{Ref: "refs/heads/work", Old: from, New: to})
	}
	require.NoError(t, push("", first))
	var moved *exchange.MovedError
	require.ErrorAs(t, push("", second), &moved)
	assert.Equal(t, first, moved.Now)
	hook(t, hub, "update", "echo protected; false")
	var refused *exchange.RefusedError
	require.ErrorAs(t, push(first, second), &refused)
	assert.Contains(t, refused.Reason, "protected")
	hook(t, hub, "update", "true")
	require.NoError(t, push(first, ""))
	assert.Empty(t, gittest.Git(t, hub, "for-each-ref", "refs/heads/work"))
}
