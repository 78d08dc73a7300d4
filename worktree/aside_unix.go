//go:build unix

package worktree

import "os"

// setAside renames a worktree for its removal. Unix allows that whoever is in it.
func (Repo) setAside(info Info) error { return os.Rename(info.Path, aside(info)) }
