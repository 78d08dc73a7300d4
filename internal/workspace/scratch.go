package workspace

import (
	"fmt"
	"os"
	"path/filepath"

	"lodestar/internal/gitcmd"
)

// Scratch returns a workspace for a read that has git make trees or commits on its way. Git puts them in a temporary
// directory and reads all else from the repository, which stays as it is. They are gone once remove is called.
func (w *Workspace) Scratch() (scratch *Workspace, remove func(), err error) {
	dir, err := os.MkdirTemp("", "lodestar-")
	if err != nil {
		return nil, nil, fmt.Errorf("make a temporary directory for git's objects: %w", err)
	}
	remove = func() { _ = os.RemoveAll(dir) }
	if err := addAlternate(dir, filepath.Join(w.state.Git.CommonDir(), "objects")); err != nil {
		remove()
		return nil, nil, fmt.Errorf("prepare a temporary directory for git's objects: %w", err)
	}
	return &Workspace{state: w.state, options: w.options, scratchObjects: dir}, remove, nil
}

// addAlternate lets git read the objects of another directory through dir.
func addAlternate(dir, other string) error {
	info := filepath.Join(dir, "info")
	if err := os.Mkdir(info, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(info, "alternates"), []byte(filepath.ToSlash(other)+"\n"), 0o600)
}

// objectsEnv returns the variables with which git uses the objects of a scratch workspace, and none for any other.
func (w *Workspace) objectsEnv() []string {
	if w.scratchObjects == "" {
		return nil
	}
	return []string{"GIT_OBJECT_DIRECTORY=" + w.scratchObjects}
}

// gitIn runs git in a directory, with the objects of the workspace.
func (w *Workspace) gitIn(dir string) gitcmd.Git { return gitcmd.In(dir).WithEnv(w.objectsEnv()...) }
