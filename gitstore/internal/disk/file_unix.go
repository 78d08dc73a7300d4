//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"
	"slices"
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
	fd, err := openBare(path, flags, perm)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func openBare(path string, flags int, perm fs.FileMode) (fd int, err error) {
	err = uninterrupted(func() (err error) {
		fd, err = unix.Open(path, flags|unix.O_CLOEXEC, uint32(perm))
		return err
	})
	if err != nil {
		return -1, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return fd, nil
}

// ReadFile is os.ReadFile in four system calls and without an os.File, since a command reads dozens of small files.
func ReadFile(path string) ([]byte, error) {
	fd, err := openBare(path, unix.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd) //nolint:errcheck // only read
	var info unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstat(fd, &info) }); err != nil {
		return nil, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	// A read that stops at the expected size, with a byte to spare, has met the end of a regular file.
	data := make([]byte, 0, min(info.Size, 1<<20)+1)
	for {
		n, err := unix.Read(fd, data[len(data):cap(data)])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: path, Err: err}
		}
		data = data[:len(data)+n]
		if len(data) == cap(data) {
			data = slices.Grow(data, len(data))
		} else if n == 0 || int64(len(data)) == info.Size && info.Mode&unix.S_IFMT == unix.S_IFREG {
			return data, nil
		}
	}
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
func Owned(_ string, info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// SameDevice reports whether two files are on one file system.
func SameDevice(a, b fs.FileInfo) bool {
	return a.Sys().(*syscall.Stat_t).Dev == b.Sys().(*syscall.Stat_t).Dev
}
