package notify

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd/gitfile"
)

// LogPath returns the file that has a line for each failure: the time and the cause, then a tab and any event.
func LogPath(git *gitstore.Store) string { return path(git, "failures.log") }

// Log records a failure, unless it is nil. If that fails too, there is nobody left to tell.
func Log(git *gitstore.Store, failure error) {
	const mostBytes = 1 << 20
	if failure == nil {
		return
	}
	name := LogPath(git)
	if info, err := os.Stat(name); err == nil && info.Size() > mostBytes {
		_ = os.Rename(name, name+".old")
	}
	_ = gitfile.MkdirAll(filepath.Dir(name), 0o777)
	file, err := gitfile.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return
	}
	text := strings.ReplaceAll(strings.TrimSpace(failure.Error()), "\n", " ")
	_, _ = fmt.Fprintln(file, time.Now().UTC().Format(time.RFC3339), text)
	_ = file.Close()
}

// Failures returns the time and the cause of each failure in the log, oldest first.
func Failures(git *gitstore.Store) (failures []string, err error) {
	text, err := os.ReadFile(LogPath(git))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(string(text)) {
		failure, _, _ := strings.Cut(strings.TrimSpace(line), "\t")
		failures = append(failures, failure)
	}
	return failures, err
}
