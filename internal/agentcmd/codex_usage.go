package agentcmd

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// codexUsage counts one process's tokens. Codex prints them only when a turn succeeds, but writes them to the thread's
// session file after each step. Both give the whole thread's total, with cached input and with what was spent before
// the thread was resumed.
type codexUsage struct {
	// began is a time before the process started.
	began        time.Time
	thread, path string
	file         growingFile
	counted      Usage
}

// Unreported implements Meter.
func (u *codexUsage) Unreported(string) Usage { return u.readSession() }

// reach takes a total that Codex printed, and returns what is new.
func (u *codexUsage) reach(total Usage) Usage {
	growth := u.readSession()
	growth.add(u.counted.raise(total))
	return growth
}

func (u *codexUsage) readSession() Usage {
	if u.path == "" && u.thread != "" {
		u.path = codexSessionFile(u.thread)
	}
	var growth Usage
	for _, line := range u.file.newLines(u.path) {
		var record struct {
			Timestamp time.Time
			Payload   struct {
				Type string
				Info struct {
					Total Usage `json:"total_token_usage"`
				}
			}
		}
		if !decode(line, &record) || record.Payload.Type != "token_count" {
			continue
		}
		step := u.counted.raise(record.Payload.Info.Total)
		if record.Timestamp.After(u.began) {
			growth.add(step)
		}
	}
	return growth
}

// codexSessionFile returns the path of a thread's file, or "" while there is none.
func codexSessionFile(thread string) string {
	dir := os.Getenv("CODEX_HOME")
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(home, ".codex")
	}
	found, err := fs.Glob(os.DirFS(dir), "sessions/*/*/*/rollout-*-"+thread+".jsonl")
	if err != nil || len(found) == 0 {
		return ""
	}
	return filepath.Join(dir, found[0])
}
