package state

import (
	"os"
	"path/filepath"
	"time"
)

func (s *Store) fetchedFile() string { return filepath.Join(s.Git.LocalDir(), "fetched") }

// MarkFetched records that the remote's state has just been fetched.
func (s *Store) MarkFetched() {
	_ = writeLocal(s.fetchedFile(), []byte(s.Now().Format(time.RFC3339Nano))) // the time is only shown
}

// LastFetched returns when this clone last fetched state, or the zero time.
func (s *Store) LastFetched() time.Time {
	data, _ := os.ReadFile(s.fetchedFile())
	at, _ := time.Parse(time.RFC3339Nano, string(data))
	return at
}
