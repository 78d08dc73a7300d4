package ops

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lodestar/plan"
	"lodestar/worktree"
)

// Cleanup says what became of a branch and its worktree.
type Cleanup struct {
	Branch   string `json:"branch"`
	Worktree string `json:"worktree,omitempty"`
	// Outcome is removed or absent, or says why both were kept.
	Outcome worktree.Outcome `json:"outcome"`
	// Tip is where the branch was.
	Tip   string   `json:"tip,omitempty"`
	Files []string `json:"files,omitempty"`
}

// outcomeFailed is the outcome of a removal that met an error.
const outcomeFailed worktree.Outcome = "failed"

// Why explains an outcome that kept a branch, or returns "".
func (c Cleanup) Why() string {
	switch c.Outcome {
	case worktree.OutcomeRemoved, worktree.OutcomeAbsent:
		return ""
	case worktree.OutcomeDirty:
		return "it has uncommitted work: " + Few(c.Files)
	case worktree.OutcomeUnmerged:
		return "it has commits that are not merged"
	case worktree.OutcomeLocked:
		return "its worktree is locked"
	case worktree.OutcomeMain:
		return "it is checked out in the main worktree"
	case worktree.OutcomeBusy:
		return "git is in the middle of an operation there"
	}
	return "removing it failed"
}

func (c *call) remove(removal worktree.Removal) Cleanup {
	removed, err := c.worktrees().Remove(c.ctx, removal)
	if err != nil {
		c.warn("remove %s: %v", removal.Branch, err)
		removed.Outcome = outcomeFailed
	}
	if removed.Outcome == worktree.OutcomeRemoved && !removal.DryRun && strings.HasPrefix(removal.Branch, plan.TaskBranchPrefix) {
		c.removeIfEmpty(filepath.Dir(c.defaultPath(removal.Branch)))
	}
	return Cleanup{removal.Branch, removed.Path, removed.Outcome, removed.Tip, removed.Files}
}

// removeIfEmpty removes the directory of a plan's task worktrees once the last has gone.
func (c *call) removeIfEmpty(dir string) {
	if unlock, err := c.worktrees().Lock(c.ctx); err == nil {
		defer unlock()
		_ = os.Remove(dir) // fails while it holds anything
	}
}

// cleanUp removes a merged branch and its worktree. The merge stands either way, so whatever stops this is a warning.
func (c *call) cleanUp(branch, merged string) Cleanup {
	cleanup := c.remove(worktree.Removal{Branch: branch, Merged: merged})
	if why := cleanup.Why(); why != "" {
		c.warn("kept %s: %s", strings.TrimSuffix(fmt.Sprintf("%s in %s", branch, cleanup.Worktree), " in "), why)
	}
	c.leaveIfRemoved()
	return cleanup
}

// leaveIfRemoved moves the call to the main checkout if its own directory is gone, so that its hints still run.
func (c *call) leaveIfRemoved() {
	if here := c.state.Git.WorkTree(); here != "" {
		if _, err := os.Stat(here); err != nil {
			c.env.Dir = cmp.Or(c.mainDir(), c.state.Git.CommonDir())
		}
	}
}
