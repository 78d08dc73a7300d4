package hosts

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"lodestar/internal/randid"
)

const (
	byteOrderMark = "\uFEFF"
	maxFileBytes  = 1 << 20
	mostSteps     = 32
)

// content is what a file holds, or that there is none.
type content struct {
	Exists bool
	Bytes  []byte
}

func (c content) text() string { return strings.TrimPrefix(string(c.Bytes), byteOrderMark) }

func (c content) equal(other content) bool {
	return c.Exists == other.Exists && string(c.Bytes) == string(other.Bytes)
}

// resolve follows the links in a path, even one whose target does not exist yet. It gives up after so many steps.
func resolve(path string, steps int) (string, error) {
	if steps == 0 {
		return "", syscall.ELOOP
	}
	target, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return target, err
	}
	dir, err := resolve(filepath.Dir(path), steps-1)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, filepath.Base(path))
	switch link, _ := os.Readlink(path); {
	case link == "":
		return path, nil
	case filepath.IsAbs(link):
		return resolve(link, steps-1)
	default:
		return resolve(filepath.Join(dir, link), steps-1)
	}
}

// locate returns the path in the checkout of the file that a name leads to. A link may come from anyone's commit, so
// it is not followed out of the project's files.
func (c Checkout) locate(name string) (string, error) {
	target, err := resolve(filepath.Join(c.Root, name), mostSteps)
	if errors.Is(err, syscall.ENOTDIR) {
		return "", &FileError{Path: name, Message: "a file stands where one of its directories belongs"}
	} else if err != nil {
		return "", &FileError{Path: name, Message: err.Error()}
	}
	path, err := filepath.Rel(c.Root, target)
	path = filepath.ToSlash(path)
	if err != nil || !filepath.IsLocal(path) || strings.Contains("/"+strings.ToLower(path)+"/", "/.git/") {
		message := "a link leads to " + target + ", which is not one of this checkout's files"
		return "", &FileError{Path: name, Message: message}
	}
	return path, nil
}

func (c Checkout) exists(name string) bool {
	_, err := os.Stat(filepath.Join(c.Root, name))
	return err == nil
}

func (c Checkout) read(path string) (content, error) {
	full := filepath.Join(c.Root, path)
	switch info, err := os.Stat(full); {
	case errors.Is(err, fs.ErrNotExist):
		return content{}, nil
	case err == nil && !info.Mode().IsRegular():
		return content{}, &FileError{Path: path, Message: "not a regular file"}
	case err == nil && info.Size() > maxFileBytes:
		return content{}, &FileError{Path: path, Message: "larger than the limit of 1 MB"}
	}
	data, err := os.ReadFile(full)
	if err != nil {
		return content{}, &FileError{Path: path, Message: err.Error()}
	}
	if at := strings.IndexByte(string(data), 0); at >= 0 {
		fault := faultAt(string(data), at, "the file is UTF-16 or binary; save it as UTF-8")
		fault.Path = path
		return content{}, fault
	}
	return content{true, data}, nil
}

// stage writes a file's next version beside it, with its mode, and returns the name.
func stage(path string, data []byte) (temp string, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	mode := fs.FileMode(0o666)
	old, statErr := os.Stat(path)
	if statErr == nil {
		mode = old.Mode().Perm()
	}
	temp = path + "." + randid.New(8) + ".tmp"
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err == nil && statErr == nil {
		// Only a person's own text has to outlast a power cut.
		err = errors.Join(file.Chmod(mode), file.Sync())
	}
	return temp, errors.Join(err, file.Close())
}

// prune removes the directories above a path that are empty.
func (c Checkout) prune(path string) {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if err := os.Remove(filepath.Join(c.Root, dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}
