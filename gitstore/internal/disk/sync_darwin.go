package disk

import "os"

func startWriteBack(*os.File) {}

// syncAll hands each file to the drive, which is all that fsync does on macOS, and then empties the drive's cache once:
// File.Sync is F_FULLFSYNC.
func syncAll(files []*os.File) error {
	if err := together(files, fsync); err != nil {
		return err
	}
	return files[0].Sync()
}
