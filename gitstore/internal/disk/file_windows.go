package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/windows"
)

const (
	errWriteProtected = windows.ERROR_WRITE_PROTECT
	errNoRoom         = windows.ERROR_DISK_FULL
	errNoLinks        = windows.ERROR_INVALID_FUNCTION
	errCrossDevice    = windows.ERROR_NOT_SAME_DEVICE
)

// Open opens a file for reading without getting in the way of its renaming or removal.
func Open(path string) (*os.File, error) {
	var handle windows.Handle
	name, err := longPath(path)
	if err == nil {
		const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
		err = patiently(func() (err error) {
			handle, err = windows.CreateFile(name, windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING,
				windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
			return err
		})
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// ReadFile is os.ReadFile by way of Open.
func ReadFile(path string) ([]byte, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	return io.ReadAll(f)
}

// openDir returns no file: Windows does not sync directories, and rename writes through instead.
func openDir(string) (*os.File, error) { return nil, nil }

// create leaves the file writable, since a read-only one could not be replaced.
func create(path string, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm|0o200)
}

func rename(from, to string) error {
	source, sourceErr := longPath(from)
	target, targetErr := longPath(to)
	err := errors.Join(sourceErr, targetErr)
	if err == nil {
		err = patiently(func() error {
			return windows.MoveFileEx(source, target, windows.MOVEFILE_REPLACE_EXISTING|windows.MOVEFILE_WRITE_THROUGH)
		})
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// patiently repeats a call for about a second while a reader or a virus scanner has the file open.
func patiently(call func() error) error {
	for pause := time.Millisecond; ; pause *= 2 {
		err := call()
		inUse := errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
		if !inUse || pause > time.Second {
			return err
		}
		time.Sleep(pause)
	}
}

// longPath lifts the limit of 260 characters from a path on a drive.
func longPath(path string) (*uint16, error) {
	if len(path) >= 248 && filepath.IsAbs(path) && !strings.HasPrefix(path, `\\`) {
		path = `\\?\` + filepath.Clean(path)
	}
	return windows.UTF16PtrFromString(path)
}

func startWriteBack(*os.File) {}

func syncAll(files []*os.File) error { return together(files, (*os.File).Sync) }

// CheckWritable returns the error that making a file in dir would meet for want of permission.
func CheckWritable(dir string) error {
	f, err := os.CreateTemp(dir, "tmp_")
	if err == nil {
		return errors.Join(f.Close(), os.Remove(f.Name()))
	}
	if Denied(err) {
		return err
	}
	return nil
}

// Owned reports whether a file belongs to the current user. As in git, an administrator also owns what belongs to the
// group Administrators. A file whose owner cannot be read belongs to someone else.
func Owned(path string, _ fs.FileInfo) bool {
	security, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil || security == nil {
		return false
	}
	owner, _, err := security.Owner()
	if err != nil || owner == nil {
		return false
	}
	if owner.IsWellKnown(windows.WinBuiltinAdministratorsSid) {
		member, err := windows.Token(0).IsMember(owner) // no token means that of this thread
		return err == nil && member
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	return err == nil && owner.Equals(user.User.Sid)
}

// SameDevice is always true: git does not stop at mount points on Windows.
func SameDevice(_, _ fs.FileInfo) bool { return true }
