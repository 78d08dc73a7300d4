package landings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/ops"
)

// A run reserves a task that it is going to verify, and a plan that it is going to merge, so that neither is said to
// wait for a person. A reservation is a file lock, and so ends with the run however that ends.

func reservationFile(c *ops.Call, ref ops.TaskRef) string {
	return filepath.Join(RunDir(c, ref.Plan), ref.Task, ".reserved")
}

// Reserve reserves a task, or the plan if the task is empty, until release is called.
func Reserve(c *ops.Call, ref ops.TaskRef) (release func(), err error) {
	file := reservationFile(c, ref)
	if err := gitfile.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(file)
	if _, err := lock.TryLockContext(c.Ctx, time.Millisecond); err != nil { // others hold it only to look
		return nil, fmt.Errorf("lock %s: %w", file, err)
	}
	return func() { _ = lock.Unlock() }, nil // the lock ends with the process anyway
}

// IsReserved reports whether a run in this clone has reserved a task, or the plan if the task is empty. The runs of
// another user are out of sight.
func IsReserved(c *ops.Call, ref ops.TaskRef) (bool, error) {
	lock := flock.New(reservationFile(c, ref), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return !free, lock.Unlock()
}
