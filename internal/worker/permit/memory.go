package permit

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"lodestar/internal/ask"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/worker/transcript"
)

// Memory keeps the answers that last for a run, in a directory that its workers share. Each is a file, so that they
// need no lock.
type Memory struct{ Dir string }

// remembered is an answer on one command, on one path, or on a tool that has neither.
type remembered struct {
	Tool    string `json:"tool"`
	Subject string `json:"subject,omitempty"`
	ask.Answer
}

func (m Memory) place(req Request) (path string, entry remembered) {
	entry.Tool = req.Tool
	if req.Kind != Arguments {
		entry.Subject = req.Subject
	}
	return filepath.Join(m.Dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(entry.Tool+"\x00"+entry.Subject)))), entry
}

// Recall returns the answer that was given to the same request.
func (m Memory) Recall(req Request) (answer ask.Answer, ok bool) {
	path, entry := m.place(req)
	data, err := os.ReadFile(path)
	ok = err == nil && json.Unmarshal(data, &entry) == nil
	return entry.Answer, ok
}

// Keep stores an answer durably.
func (m Memory) Keep(req Request, answer ask.Answer) error {
	path, entry := m.place(req)
	entry.Answer = answer
	if err := gitfile.MkdirAll(m.Dir, 0o700); err != nil {
		return err
	}
	draft, err := gitfile.CreateTemp(m.Dir, "draft")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	writeErr := writeSynced(draft, entry)
	closeErr := draft.Close()
	if err := cmp.Or(writeErr, closeErr); err != nil {
		return err
	}
	defer transcript.SyncDir(m.Dir)
	return os.Rename(draft.Name(), path)
}

func writeSynced(file *os.File, entry remembered) error {
	if err := json.NewEncoder(file).Encode(entry); err != nil {
		return err
	}
	return file.Sync()
}
