package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Activity is an agent's last heartbeat in this clone. It is local and disposable, and costs no commit.
type Activity struct {
	At    time.Time
	Doing string
}

// ActivityDir holds one file per agent: the time of its last heartbeat on the first line, and then what it is doing.
// The file's modification time says when the agent was last seen.
func (s *Store) ActivityDir() string { return filepath.Join(s.Git.LocalDir(), "activity") }

func (s *Store) activityFile(id string) string { return filepath.Join(s.ActivityDir(), id) }

// Activity returns an agent's last heartbeat, or the zero value.
func (s *Store) Activity(id string) Activity {
	data, _ := os.ReadFile(s.activityFile(id))
	stamp, doing, _ := strings.Cut(string(data), "\n")
	at, _ := time.Parse(time.RFC3339Nano, stamp)
	return Activity{at, doing}
}

// LastSeen returns when an agent last sent a heartbeat or wrote state in this clone, or the zero time.
func (s *Store) LastSeen(id string) time.Time {
	info, err := os.Stat(s.activityFile(id))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().UTC().Truncate(time.Millisecond)
}

// RecentlyActive lists the agents that were seen in this clone, the latest first.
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

// SetActivity records a heartbeat.
func (s *Store) SetActivity(id string, a Activity) error {
	if err := writeLocal(s.activityFile(id), []byte(a.At.Format(time.RFC3339Nano)+"\n"+a.Doing)); err != nil {
		return err
	}
	return os.Chtimes(s.activityFile(id), time.Time{}, s.Now())
}

// MarkSeen records that an agent was seen now. Its last heartbeat stays as it is.
func (s *Store) MarkSeen(id string) error {
	err := os.Chtimes(s.activityFile(id), time.Time{}, s.Now())
	if errors.Is(err, fs.ErrNotExist) {
		return s.SetActivity(id, Activity{})
	}
	return err
}

// ClearDoing forgets what an agent said that it was doing.
func (s *Store) ClearDoing(id string) error {
	activity := s.Activity(id)
	if activity.Doing == "" {
		return nil
	}
	return s.SetActivity(id, Activity{At: activity.At})
}
