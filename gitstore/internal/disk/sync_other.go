//go:build unix && !linux && !darwin

package disk

import "os"

func startWriteBack(*os.File) {}

func syncAll(files []*os.File) error { return together(files, fsync) }
