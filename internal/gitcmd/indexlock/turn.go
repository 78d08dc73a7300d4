package indexlock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"lodestar/internal/gitcmd/gitfile"
)

// Turn is one Lodestar process's sole right to mark or remove a checkout's index.lock. The kernel ends the turn of a
// process that dies, so whoever has the turn knows that a marked lock is a dead one's.
type Turn struct {
	gitDir string
	queue  *flock.Flock
}

// QueueFile names the empty file in gitDir on which processes wait for their turn.
func QueueFile(gitDir string) string { return filepath.Join(gitDir, "lodestar-index-queue") }

func newTurn(gitDir string) *Turn {
	return &Turn{gitDir: gitDir, queue: gitfile.NewLock(QueueFile(gitDir))}
}

// AwaitTurn waits for the turn at the index in gitDir.
func AwaitTurn(ctx context.Context, gitDir string) (*Turn, error) {
	turn := newTurn(gitDir)
	if _, err := turn.queue.TryLockContext(ctx, pollInterval); err != nil {
		return nil, fmt.Errorf("queue for the index: %w", err)
	}
	return turn, nil
}

// Release ends the turn.
func (t *Turn) Release() {
	_ = t.queue.Unlock() // at the latest, the end of the process frees it
}

// Clear is the package's Clear for a caller that has the turn.
func (t *Turn) Clear(ctx context.Context) error {
	gone, err := awaitRelease(ctx, Path(t.gitDir))
	if gone || err != nil {
		return err
	}
	return t.removeAbandoned(ctx)
}

// ClearPrivate removes the lock of an index file that only the turn's holder uses, after giving a killed holder's git
// time to end by itself.
func (t *Turn) ClearPrivate(ctx context.Context, index string) error {
	gone, err := awaitRelease(ctx, index+".lock")
	if gone || err != nil {
		return err
	}
	return os.RemoveAll(index + ".lock")
}

// Mark labels the index.lock that is being held for the caller, who must give it up before ending the turn.
func (t *Turn) Mark() error {
	file, err := os.OpenFile(Path(t.gitDir), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(mark)
	return errors.Join(err, file.Close())
}

func (t *Turn) removeAbandoned(ctx context.Context) error {
	judged, err := read(t.gitDir)
	if judged == nil {
		return err
	}
	if err := judged.requireAbandoned(ctx); err != nil {
		return err
	}
	// The owner may have finished, and another git begun, while the processes were listed.
	now, err := read(t.gitDir)
	if now == nil {
		return err
	}
	if !os.SameFile(judged.stat, now.stat) || !judged.stat.ModTime().Equal(now.stat.ModTime()) {
		return &HeldError{Path: Path(t.gitDir)}
	}
	return os.Remove(Path(t.gitDir))
}
