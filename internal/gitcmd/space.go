package gitcmd

import (
	"slices"
	"strings"
	"syscall"
)

// Is makes an Error match syscall.ENOSPC if git failed for lack of space.
func (e *Error) Is(target error) bool {
	return target == syscall.ENOSPC && (e.diskFull || SaysNoSpace(e.Stderr))
}

// SaysNoSpace looks for the words of git and of the C library, since no exit code tells a full disk from other
// failures. What a remote said is about its own disk.
func SaysNoSpace(stderr string) bool {
	signs := []string{"No space left on device", "Out of diskspace", "Disk quota exceeded", "Disc quota exceeded"}
	for line := range strings.Lines(stderr) {
		if strings.HasPrefix(line, "remote: ") {
			continue
		}
		if slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) }) {
			return true
		}
		// A checkout gives no reason when it has made a file and cannot fill it, and git may then free the space again.
		if file, ok := strings.CutPrefix(line, "error: unable to write file "); ok && !strings.Contains(file, ": ") {
			return true
		}
	}
	return false
}

// DiskFull reports whether the file system of dir has next to no room left. It explains a failure that names no cause.
// A little may be free, because a writer that fails removes its temporary file.
func DiskFull(dir string) bool {
	const little = 256 << 10
	free, err := freeBytes(dir)
	return err == nil && free < little
}
