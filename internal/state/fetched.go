package state

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

func (s *Store) fetchedFile() string { return filepath.Join(s.Git.LocalDir(), "fetched") }

// MarkFetched records that a remote's state has just been fetched.
func (s *Store) MarkFetched(remote string) {
	note := s.Now().Format(time.RFC3339Nano) + " " + remote
	_ = writeLocal(s.fetchedFile(), []byte(note)) // it is only shown
}

// LastFetched returns from which remote this clone last fetched state and when, or the zero time.
func (s *Store) LastFetched() (remote string, at time.Time) {
	note, _ := os.ReadFile(s.fetchedFile())
	when, remote, _ := strings.Cut(string(note), " ")
	at, _ = time.Parse(time.RFC3339Nano, when)
	return remote, at
}
