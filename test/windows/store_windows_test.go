package windows

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
)

const (
	tallyRef   = "refs/test/tally"
	writesEach = 15
)

func TestRacingProcessesLoseNoWrite(t *testing.T) {
	dir := emptyRepo(t)
	program := standIn(t.TempDir(), "writer.exe")
	var writers []*exec.Cmd
	for range 3 {
		writer := exec.Command(program, dir)
		writer.Stderr = os.Stderr
		require.NoError(t, writer.Start())
		writers = append(writers, writer)
	}
	for _, writer := range writers {
		assert.NoError(t, writer.Wait())
	}

	assert.Equal(t, strings.Repeat("|", len(writers)*writesEach), tally(t, open(t, dir)))
}

// playWriter adds to the tally, one write at a time.
func playWriter() {
	store, err := gitstore.Open(os.Args[1])
	must(err)
	for range writesEach {
		_, err := store.Update(context.Background(), tallyRef, func(tx *gitstore.Tx) error {
			marks, err := tx.Read("tally")
			if err != nil && !errors.Is(err, gitstore.ErrNotFound) {
				return err
			}
			tx.Put("tally", []byte(string(marks)+"|"))
			tx.Describe("writer", time.Now(), "add a mark")
			return nil
		})
		must(err)
	}
	must(store.Close())
}

func TestLockIsHeldUntilItsProcessDies(t *testing.T) {
	dir := emptyRepo(t)
	holder := exec.Command(standIn(t.TempDir(), "holder.exe"), dir)
	_, err := holder.StdinPipe()
	require.NoError(t, err)
	output, err := holder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, holder.Start())
	require.True(t, bufio.NewScanner(output).Scan())

	store := open(t, dir)
	_, free, err := store.TryLock("turn")
	assert.NoError(t, err)
	assert.False(t, free)

	require.NoError(t, holder.Process.Kill())
	require.Error(t, holder.Wait())
	unlock, err := store.Lock(t.Context(), "turn")
	require.NoError(t, err)
	unlock()
}

// playHolder takes a lock and keeps it.
func playHolder() {
	store, err := gitstore.Open(os.Args[1])
	must(err)
	unlock, err := store.Lock(context.Background(), "turn")
	must(err)
	defer unlock()
	waitForInputToEnd()
}

// The other tests open their own repositories although the stand-in for git refuses every one.
func TestGitDecidesAboutAnotherUsersRepository(t *testing.T) {
	dir := os.Getenv("LODESTAR_FOREIGN_REPO")
	if dir == "" {
		t.Skip("LODESTAR_FOREIGN_REPO names no repository of another user; make test-wine makes one if root runs it")
	}
	_, err := gitstore.Open(dir)
	require.ErrorIs(t, err, gitstore.ErrNotRepository)
	assert.ErrorContains(t, err, "dubious ownership")

	t.Setenv("STAND_IN_SAFE", "1")
	open(t, dir)
}

func open(t *testing.T, dir string) *gitstore.Store {
	t.Helper()
	store, err := gitstore.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func tally(t *testing.T, store *gitstore.Store) string {
	t.Helper()
	var marks []byte
	require.NoError(t, store.View(tallyRef, func(snapshot *gitstore.Snapshot) (err error) {
		marks, err = snapshot.Read("tally")
		return err
	}))
	return string(marks)
}
