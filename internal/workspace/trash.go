package workspace

// EmptyTrash deletes the files of large checkouts that were removed. They hold no work, so a failure is a warning.
func (w *Workspace) EmptyTrash() {
	if err := w.Worktrees().EmptyTrash(); err != nil {
		w.warn("could not delete the files of a removed checkout: %v", err)
	}
}

// handOverTrash has the trash emptied in the background, or empties it now where that is not possible or not wanted.
// This takes in whatever a kill has left there.
func (w *Workspace) handOverTrash() {
	if !w.Worktrees().HasTrash() {
		return
	}
	if w.options.Upkeep == nil || !w.state.UpkeepAllowed() {
		w.EmptyTrash()
		return
	}
	w.options.Upkeep(w.state.Git.CommonDir())
}
