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
	entries, _ := os.ReadDir(s.ActivityDir())
	var ids []string
	written := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !strings.HasSuffix(entry.Name(), ".tmp") {
			ids, written[entry.Name()] = append(ids, entry.Name()), info.ModTime()
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return written[b].Compare(written[a]) })
	return ids
}

// SetActivity records a sign of life.
func (s *Store) SetActivity(id string, a Activity) error {
	return writeLocal(filepath.Join(s.ActivityDir(), id), []byte(a.At.Format(time.RFC3339Nano)+"\n"+a.Doing))
}

// LocalDirs returns the directories of Lodestar's local files: the shared one, and one for each linked worktree.
func (s *Store) LocalDirs() []string {
	dirs := []string{s.Git.LocalDir()}
	linked, _ := os.ReadDir(filepath.Join(s.Git.CommonDir(), "worktrees"))
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(s.Git.CommonDir(), "worktrees", entry.Name(), "lodestar"))
	}
	return dirs
}

// Forget removes the local traces of an agent that left. What stays by mishap is harmless.
func (s *Store) Forget(id string) {
	_ = os.Remove(filepath.Join(s.ActivityDir(), id))
	_ = os.Remove(filepath.Join(s.sessionDir(), id))
	for _, dir := range s.LocalDirs() {
		_ = os.Remove(filepath.Join(dir, "joined", id))
	}
}
