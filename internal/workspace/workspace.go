// Package workspace holds the code of plans and tasks: their branches and worktrees, and the moves that land and merge
// them. It returns typed errors, and knows no operation.
package workspace

import "lodestar/internal/state"

// Workspace is the code in one repository, as one caller sees it.
type Workspace struct {
	state   *state.Store
	options Options
	// scratchObjects is where git puts new objects, if this workspace came from Scratch.
	scratchObjects string
}

// Options describe the caller.
type Options struct {
	// Elsewhere says that the caller does not work in the checkout through which the repository was opened.
	Elsewhere bool
	// Tolerant makes a worktree that is out of reach a warning. It is for a caller that only says where worktrees are.
	Tolerant bool
	// Trusts reports whether a stored command may run. Without it, none may.
	Trusts func(command string) bool
	// Upkeep, if set, starts gc in the background.
	Upkeep func(gitDir string)
	// Warn receives what went wrong without stopping the work.
	Warn func(format string, args ...any)
}

// New returns the workspace of a repository. It reads nothing.
func New(store *state.Store, options Options) *Workspace {
	return &Workspace{state: store, options: options}
}

func (w *Workspace) warn(format string, args ...any) { w.options.Warn(format, args...) }
