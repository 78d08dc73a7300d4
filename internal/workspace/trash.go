package workspace

import (
	"os"
	"path/filepath"

	"lodestar/internal/gitcmd/gitfile"
)

// trashFailedMark exists if the last attempt to empty the trash failed.
func (w *Workspace) trashFailedMark() string {
	return filepath.Join(w.state.Git.LocalDir(), "trash-failed")
}

// EmptyTrash deletes the files of large checkouts that were removed. They hold no work, so a failure is a warning.
func (w *Workspace) EmptyTrash() {
	if err := w.Worktrees().EmptyTrash(); err != nil {
		w.warn("could not delete the files of a removed checkout: %v", err)
		_ = gitfile.WriteFile(w.trashFailedMark(), nil, 0o666) // without it, gc still reports the failure
		return
	}
	_ = os.Remove(w.trashFailedMark()) // usually there is none
}

// handOverTrash has the trash emptied in the background, or empties it now where that is not possible or not wanted.
// This takes in whatever a kill has left there. After a failure it also works in the foreground, since nobody sees the
// warnings of the background.
func (w *Workspace) handOverTrash() {
	if !w.Worktrees().HasTrash() {
		return
	}
	_, err := os.Lstat(w.trashFailedMark())
	failedBefore := err == nil
	if failedBefore || w.options.Upkeep == nil || !w.state.UpkeepAllowed() {
		w.EmptyTrash()
		return
	}
	w.options.Upkeep(w.state.Git.CommonDir())
}
