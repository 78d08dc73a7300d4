//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	errWriteProtected = syscall.EROFS
	errNoRoom         = syscall.EDQUOT
	errNoLinks        = syscall.EPERM
	errCrossDevice    = syscall.EXDEV
)

// Open opens a file for reading without getting in the way of its renaming or removal.
func Open(path string) (*os.File, error) { return open(path, unix.O_RDONLY, 0) }

func openDir(path string) (*os.File, error) { return Open(path) }

func create(path string, perm fs.FileMode) (*os.File, error) {
	return open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, perm)
}

// open skips the system calls with which os.OpenFile offers each file to the network poller.
func open(path string, flags int, perm fs.FileMode) (*os.File, error) {
	var fd int
	err := uninterrupted(func() (err error) {
		fd, err = unix.Open(path, flags|unix.O_CLOEXEC, uint32(perm))
		return err
	})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func rename(from, to string) error {
	if err := uninterrupted(func() error { return unix.Rename(from, to) }); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// fsync is the bare system call. Some network file systems refuse it on directories, and there is nothing better to do.
func fsync(f *os.File) error {
	err := uninterrupted(func() error { return unix.Fsync(int(f.Fd())) })
	if err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return &fs.PathError{Op: "sync", Path: f.Name(), Err: err}
	}
	return nil
}

func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// CheckWritable returns the error that making a file in dir would meet for want of permission.
func CheckWritable(dir string) error {
	if err := unix.Access(dir, unix.W_OK); Denied(err) {
		return &fs.PathError{Op: "write", Path: dir, Err: err}
	}
	return nil
}

// Owned reports whether a file belongs to the current user.
func Owned(info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// SameDevice reports whether two files are on one file system.
func SameDevice(a, b fs.FileInfo) bool {
	return a.Sys().(*syscall.Stat_t).Dev == b.Sys().(*syscall.Stat_t).Dev
}
