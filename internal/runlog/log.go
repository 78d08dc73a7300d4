// Package runlog keeps the logs of workers within a size, each and together.
package runlog

import (
	"os"
	"path/filepath"
	"sync"

	"lodestar/internal/gitcmd/gitfile"
)

const (
	// Name is the log in a task's directory, and earlierName the part that came before it.
	Name        = "output.log"
	earlierName = Name + ".1"
	// LongestPart bounds each of the two files.
	LongestPart = 4 << 20
)

// Log is what a task's workers printed. When it is full it replaces the earlier part and starts anew, so that the
// end of the output is always there. Several goroutines may write to it.
type Log struct {
	dir string

	mu   sync.Mutex
	file *os.File
	size int64
}

// Open opens the log in a directory, to add to it.
func Open(dir string) (*Log, error) {
	l := &Log{dir: dir}
	return l, l.open()
}

// Name returns the log's path.
func (l *Log) Name() string { return filepath.Join(l.dir, Name) }

func (l *Log) open() (err error) {
	l.file, err = gitfile.OpenFile(l.Name(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := l.file.Stat()
	if err != nil {
		return err
	}
	l.size = info.Size()
	return nil
}

// Write adds to the log.
func (l *Log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size > 0 && l.size+int64(len(data)) > LongestPart {
		if err := l.turnOver(); err != nil {
			return 0, err
		}
	}
	n, err := l.file.Write(data)
	l.size += int64(n)
	return n, err
}

// turnOver closes the file first, since Windows renames none that is open. If a reader has it open there, or someone
// has deleted it, the log goes on under its name, and the next write tries again.
func (l *Log) turnOver() error {
	_ = l.file.Close()
	_ = os.Rename(l.Name(), filepath.Join(l.dir, earlierName))
	return l.open()
}

// Close closes the log.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file.Close()
}
