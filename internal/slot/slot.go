// Package slot gives each checkout of a clone a number and ten ports of its own.
//
// A checkout's git directory notes its slot, so the note goes when the checkout does, however that happens. The clone
// keeps a record of each slot too. A record without its note is a checkout that went without being torn down.
package slot

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/worktree"
)

// Slot is what no other live checkout of the clone has. The zero value is no slot.
type Slot struct {
	// Number counts from 1.
	Number int `json:"slot,omitempty"`
	// Port is the first of ten ports.
	Port int `json:"port,omitempty"`
}

// In returns the slot of the checkout whose top is dir, if it has one. It only reads.
func In(dir string) Slot {
	if dir == "" {
		return Slot{}
	}
	return notedIn(worktree.GitDir(dir))
}

// Env returns the variables for a command. Without a slot they are empty, so that none is inherited.
func (s Slot) Env() []string {
	if s.Number == 0 {
		return []string{"LODESTAR_SLOT=", "LODESTAR_PORT="}
	}
	return []string{"LODESTAR_SLOT=" + strconv.Itoa(s.Number), "LODESTAR_PORT=" + strconv.Itoa(s.Port)}
}

// LastPort returns the last of the slot's ports.
func (s Slot) LastPort() int { return s.Port + portsEach - 1 }

func notePath(gitDir string) string { return filepath.Join(gitDir, "lodestar", "slot") }

func notedIn(gitDir string) Slot {
	var noted Slot
	if !readJSON(notePath(gitDir), &noted) {
		return Slot{}
	}
	return noted
}

// readJSON reports whether a file is there and whole.
func readJSON[T Slot | Record](path string, into *T) bool {
	data, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(data, into) == nil
}

// writeJSON replaces a file in one step. The caller holds the lock of the slots.
func writeJSON[T Slot | Record](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := gitfile.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return gitfile.Replace(path, data)
}
