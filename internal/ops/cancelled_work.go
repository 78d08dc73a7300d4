package ops

import (
	"lodestar/internal/phrase"
	"lodestar/internal/workspace"
)

// RevertHints returns the commands that take cancelled work off a plan's branch, if that has a worktree.
func (c *Call) RevertHints(branch string, left []workspace.CancelledWork) (hints []Next) {
	dir := c.WorktreeForHint(branch)
	if dir == "" {
		return nil
	}
	for _, work := range left {
		hints = append(hints, GitCmd(dir, "revert", "--no-edit", phrase.Short(work.Base)+".."+phrase.Short(work.Head)))
	}
	return hints
}
