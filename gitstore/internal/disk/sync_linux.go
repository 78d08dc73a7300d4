package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteBack sends a file's data on its way while the next file is prepared.
func startWriteBack(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // a hint: fsync reports what fails
}

// syncAll syncs every file. Git's batch mode, sync_file_range on each and fsync on one, is faster, but it writes no
// inodes: it is durable only where one fsync commits a journal shared by all files, so not on btrfs, or on ext4
// without a journal.
func syncAll(files []*os.File) error { return together(files, fsync) }
