package gitfile

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"lodestar/internal/gitcmd/gitconfig"
)

// Sharing is git's core.sharedRepository. The zero value leaves permissions to the umask.
type Sharing struct {
	bits  fs.FileMode
	exact bool
}

// ReadSharing returns the setting of the repository at gitDir, whose own configuration the caller has read.
func ReadSharing(gitDir string, own gitconfig.Config) (Sharing, error) {
	value, _, err := gitconfig.Lookup(gitDir, own, "core.sharedRepository")
	if err != nil {
		return Sharing{}, err
	}
	switch strings.ToLower(value) {
	case "", "umask", "false", "no", "off", "0":
		return Sharing{}, nil
	case "group", "true", "yes", "on", "1":
		return Sharing{bits: 0o660}, nil
	case "all", "world", "everybody", "2":
		return Sharing{bits: 0o664}, nil
	}
	bits, err := strconv.ParseUint(value, 8, 12)
	if err != nil || bits&0o600 != 0o600 {
		return Sharing{}, fmt.Errorf("core.sharedRepository has the invalid value %q", value)
	}
	return Sharing{bits: fs.FileMode(bits) & 0o666, exact: true}, nil
}

// Apply gives a new file or directory the permissions that git would.
func (s Sharing) Apply(path string) error {
	if s.bits == 0 {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	mode, bits := info.Mode(), s.bits
	if mode&0o200 == 0 {
		bits &^= 0o222
	}
	if s.exact {
		mode &^= fs.ModePerm
	}
	mode |= bits
	if info.IsDir() {
		mode |= mode & 0o444 >> 2
		if mode&0o060 != 0 {
			mode |= fs.ModeSetgid
		}
	}
	if mode == info.Mode() {
		return nil
	}
	return os.Chmod(path, mode)
}
