// Package trust keeps this clone's list of the stored commands that may run.
//
// State can arrive from a remote, so a command in it is only data until someone here has written or approved it.
package trust

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"lodestar/internal/gitcmd/gitfile"
)

// List is the trust list in a directory. Each trusted hash is an empty file, so writers need no lock.
type List struct{ Dir string }

// Hash identifies a command.
func Hash(command string) string {
	sum := sha256.Sum256([]byte(command))
	return hex.EncodeToString(sum[:])
}

// Has reports whether the command may run.
func (l List) Has(command string) bool {
	_, err := os.Stat(filepath.Join(l.Dir, Hash(command)))
	return err == nil
}

// Add lets the command run.
func (l List) Add(command string) error {
	if err := gitfile.MkdirAll(l.Dir, 0o777); err != nil {
		return err
	}
	return gitfile.WriteFile(filepath.Join(l.Dir, Hash(command)), nil, 0o666)
}
