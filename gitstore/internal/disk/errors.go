package disk

import (
	"errors"
	"io/fs"
	"syscall"
)

// Absent reports whether err says that there is nothing at a path.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Denied reports whether err says that permissions or a read-only mount forbid an operation.
func Denied(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, errWriteProtected)
}

// Full reports whether err says that the disk, or the user's quota, is used up.
func Full(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, errNoRoom)
}

// CannotLink reports whether err from os.Link may mean that no hard link is possible between the two paths.
func CannotLink(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, errCrossDevice) || errors.Is(err, errNoLinks)
}
