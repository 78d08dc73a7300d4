//go:build unix

package gitcmd

import "syscall"

// freeBytes returns the room for new files in dir, which is none if the inodes are used up.
func freeBytes(dir string) (uint64, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return 0, err
	}
	if stat.Blocks == 0 {
		return 0, syscall.ENOTSUP // the file system keeps no count
	}
	if stat.Files > 0 && stat.Ffree == 0 {
		return 0, nil
	}
	return uint64(stat.Bavail) * uint64(stat.Bsize), nil //nolint:unconvert // the types differ between systems
}
