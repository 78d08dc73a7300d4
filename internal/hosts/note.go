package hosts

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"lodestar/internal/gitcmd/gitfile"
)

// note keeps what taking a piece out cannot know: that an empty file, or an empty "mcpServers", was there before.
// Without it those go too, which no host minds, so failing to write or read one is no error.
type note struct {
	// Stripped is what removal leaves if nobody edits the file, and Original what to put back then.
	Stripped, Original content
}

func (c Checkout) notePath(path string) string {
	return filepath.Join(c.Notes, fmt.Sprintf("%x", sha256.Sum256([]byte(path))))
}

// note records the original of a file that has just got its first piece, if removal would not give it back.
func (c Checkout) note(change *Change) {
	if without, _, _ := change.edit(change.before, true); !without.equal(change.before) {
		return
	}
	stripped, _, _ := change.edit(change.after, true)
	if stripped.equal(change.before) {
		// Another host's joining the contract leaves the first one's note standing.
		if s, _ := findSection(change.before.text()); s == nil {
			c.forget(change.Path)
		}
		return
	}
	if data, err := json.Marshal(note{stripped, change.before}); err == nil && gitfile.MkdirAll(c.Notes, 0o777) == nil {
		_ = os.WriteFile(c.notePath(change.Path), data, 0o600) // settings may hold secrets
	}
}

func (c Checkout) forget(path string) { _ = os.Remove(c.notePath(path)) }

// original returns what a file held before setup, given what removal leaves of it.
func (c Checkout) original(path string, stripped content) content {
	var n note
	data, err := os.ReadFile(c.notePath(path))
	if err == nil && json.Unmarshal(data, &n) == nil && n.Stripped.equal(stripped) {
		return n.Original
	}
	return stripped
}
