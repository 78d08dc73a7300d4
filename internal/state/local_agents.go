package state

import (
	"errors"
	"path/filepath"

	"lodestar/gitstore"
)

// joinedDir lies in the worktree's own git directory, so that it goes when the worktree does.
func (s *Store) joinedDir() string { return filepath.Join(s.Git.GitDir(), "lodestar", "joined") }

// JoinIn notes that an agent works in another worktree, as if it had joined there.
func JoinIn(dir, id string) error {
	git, err := gitstore.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(New(git).JoinHere(id), git.Close())
}

// JoinedHere lists the agents that joined in this worktree.
func (s *Store) JoinedHere() ([]string, error) {
	entries, err := listLocal(s.joinedDir())
	var ids []string
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids, err
}

// JoinHere notes that an agent joined in this worktree.
func (s *Store) JoinHere(id string) error { return writeLocal(filepath.Join(s.joinedDir(), id), nil) }
