package state

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"lodestar/gitstore"
)

// ErrNotInitialized reports a repository without project settings.
var ErrNotInitialized = errors.New("lodestar is not set up in this repository")

// NotFoundError reports a plan, task or agent that does not exist.
type NotFoundError struct{ Kind, ID string }

func (e *NotFoundError) Error() string { return fmt.Sprintf("no %s %q", e.Kind, e.ID) }

// ExistsError refuses an id that is taken, perhaps in another letter case.
type ExistsError struct{ Kind, ID string }

func (e *ExistsError) Error() string { return fmt.Sprintf("%s %q already exists", e.Kind, e.ID) }

// DamagedError reports stored data that cannot be read.
type DamagedError struct {
	Ref, Path string
	Err       error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("%s is damaged: %v", strings.TrimSuffix(e.Ref+":"+e.Path, ":"), e.Err)
}

func (e *DamagedError) Unwrap() error { return e.Err }

// NewerError refuses data in a format that only a later release can read.
type NewerError struct {
	Ref     string
	Version int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format version %d, and this program reads version %d: upgrade lodestar",
		e.Ref, e.Version, formatVersion)
}

// damagedRef names the ref in an error that reports damage without saying where.
func damagedRef(ref string, err error) error {
	if _, named := errors.AsType[*DamagedError](err); !named && errors.Is(err, gitstore.ErrCorrupt) {
		return &DamagedError{Ref: ref, Err: err}
	}
	return err
}

// ReadOnly reports whether err comes from a file system or a sandbox that forbids writing.
func ReadOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}
