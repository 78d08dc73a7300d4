package state

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// Session is the conversation of an agent program in which an agent last worked. It is local and disposable.
type Session struct {
	ID string `json:"id"`
	// SubAgent is the program's id for a sub-agent, or empty for the main conversation.
	SubAgent string `json:"sub_agent,omitempty"`
	WorkTree string `json:"work_tree"`
}

func (s *Store) sessionDir() string { return filepath.Join(s.Git.LocalDir(), "sessions") }

// Sessions returns the known sessions by agent id.
func (s *Store) Sessions() map[string]Session {
	entries, _ := listLocal(s.sessionDir())
	sessions := map[string]Session{}
	for _, entry := range entries {
		var session Session
		data, _ := os.ReadFile(filepath.Join(s.sessionDir(), entry.Name()))
		if json.Unmarshal(data, &session) == nil {
			sessions[entry.Name()] = session
		}
	}
	return sessions
}

// SetSession records where an agent works now.
func (s *Store) SetSession(id string, session Session) error {
	data, err := json.Marshal(session)
	if err != nil {
		return err
	}
	return writeLocal(filepath.Join(s.sessionDir(), id), data)
}
