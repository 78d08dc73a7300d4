package gitstore

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"lodestar/gitstore/internal/disk"
	"lodestar/gitstore/internal/odb"
	"lodestar/gitstore/internal/reffile"
)

// These are returned wrapped: match them with errors.Is.
var (
	// ErrNotRepository reports that Open found no repository that git would use.
	ErrNotRepository = errors.New("not a git repository")
	// ErrNotFound reports that a ref, file or commit that was asked for does not exist. A failure of git or of the disk
	// is never ErrNotFound.
	ErrNotFound = errors.New("not found")
	// ErrReadOnly reports that permissions or a read-only mount forbid a write.
	ErrReadOnly = errors.New("repository is read-only")
	// ErrDiskFull reports that a write found the disk, or the user's quota, used up.
	ErrDiskFull = errors.New("the disk is full")
	// ErrCorrupt reports a ref or object that cannot be decoded, or an object that is referred to but missing.
	ErrCorrupt = odb.ErrCorrupt
	// ErrMoved reports that a ref did not have the value that SetRef expected. Nothing was changed.
	ErrMoved = reffile.ErrMoved
)

// BusyError reports a lock that outlasted the wait for it. Nothing was changed, and the lock was left alone.
type BusyError struct {
	// Path is the lock file.
	Path string
}

func (e *BusyError) Error() string { return e.Path + " is held by another process" }

// writeError names the step that failed, and the causes that a user can remedy.
func writeError(step string, err error) error {
	switch {
	case err == nil:
		return nil
	case disk.Denied(err):
		return fmt.Errorf("%s: %w: %w", step, ErrReadOnly, err)
	case disk.Full(err):
		return fmt.Errorf("%s: %w: %w", step, ErrDiskFull, err)
	}
	return fmt.Errorf("%s: %w", step, err)
}

// explain adds the cause to a failure of git if one of the directories that it writes to is read-only or full.
func explain(err error, dirs ...string) error {
	for _, dir := range dirs {
		if denied := disk.CheckWritable(dir); denied != nil {
			return fmt.Errorf("%w: %w", denied, err)
		}
	}
	if full := probeSpace(dirs[0]); disk.Full(full) {
		return fmt.Errorf("%w: %w", syscall.ENOSPC, err)
	}
	return err
}

// probeSpace writes a byte, since git does not always say why a write failed.
func probeSpace(dir string) error {
	file, err := os.CreateTemp(dir, "tmp_probe_*.lock")
	if err != nil {
		return err
	}
	_, err = file.Write([]byte{0})
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}
