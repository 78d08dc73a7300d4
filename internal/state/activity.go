package state

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Activity is an agent's last sign of life in this clone. It is local and disposable, and costs no commit.
type Activity struct {
	At    time.Time
	Doing string
}

// ActivityDir holds one file per agent: the time on the first line, and then what it is doing.
func (s *Store) ActivityDir() string { return filepath.Join(s.Git.LocalDir(), "activity") }

// Activity returns an agent's last sign of life, or the zero value.
func (s *Store) Activity(id string) Activity {
	data, _ := os.ReadFile(filepath.Join(s.ActivityDir(), id))
	stamp, doing, _ := strings.Cut(string(data), "\n")
	at, _ := time.Parse(time.RFC3339Nano, stamp)
	return Activity{at, doing}
}

// RecentlyActive lists the agents that have sent a heartbeat in this clone, the latest first.
func (s *Store) RecentlyActive() []string {
	entries, _ := listLocal(s.ActivityDir())
	var ids []string
	written := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			ids = append(ids, entry.Name())
			written[entry.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return written[b].Compare(written[a]) })
	return ids
}

// SetActivity records a sign of life.
func (s *Store) SetActivity(id string, a Activity) error {
	return writeLocal(filepath.Join(s.ActivityDir(), id), []byte(a.At.Format(time.RFC3339Nano)+"\n"+a.Doing))
}
