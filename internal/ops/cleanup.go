package ops

import (
	"cmp"
	"os"
	"path/filepath"

	"lodestar/internal/phrase"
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
	// Ignored is set if ignored files that look like source went, or would go, with the worktree.
	Ignored *IgnoredSource `json:"ignored,omitempty"`
}

// IgnoredSource names new files that look like source, but were in no commit because git ignores them.
type IgnoredSource struct {
	Files []string `json:"files"`
	// SavedIn is the local directory that holds their copies. Restore is a command that copies them to a checkout and
	// overwrites nothing. A dry run has neither.
	SavedIn string `json:"saved_in,omitempty"`
	Restore string `json:"restore,omitempty"`
}

const (
	// outcomeFailed is the outcome of a removal that met an error.
	outcomeFailed worktree.Outcome = "failed"
	// outcomeCurrent is that of a worktree that holds the caller's KeepDir.
	outcomeCurrent worktree.Outcome = "current"
)

// Why explains an outcome that kept a branch, or returns "".
func (c Cleanup) Why() string {
	switch c.Outcome {
	case worktree.OutcomeRemoved, worktree.OutcomeAbsent:
		return ""
	case worktree.OutcomeDirty:
		return "it has uncommitted work: " + phrase.Few(c.Files)
	case worktree.OutcomeUnmerged:
		return "it has commits that are not merged"
	case worktree.OutcomeLocked:
		return "its worktree is locked"
	case worktree.OutcomeMain:
		return "it is checked out in the main worktree"
	case outcomeCurrent:
		return "the work is in, and your shell is still there; lodestar worktree prune removes it later"
	case worktree.OutcomeInUse:
		return "Windows cannot remove it while your shell or another program is in it or has a file open; " +
			"leave it, then run lodestar worktree prune"
	case worktree.OutcomeBusy:
		return "git is in the middle of an operation there"
	}
	return "removing it failed"
}

// RemoveBranch removes a branch and its worktree, and says what became of them. A failure is a warning.
func (c *Call) RemoveBranch(removal worktree.Removal) Cleanup {
	removed, err := c.Workspace().RemoveBranch(c.Ctx, removal)
	if err != nil {
		c.Warn("remove %s: %v", removal.Branch, err)
		removed.Outcome = outcomeFailed
	}
	return Cleanup{
		Branch: removal.Branch, Worktree: removed.Path, Outcome: removed.Outcome, Tip: removed.Tip, Files: removed.Files,
		Ignored: c.reportIgnored(removal, removed),
	}
}

// reportIgnored warns of the ignored source files that go with a worktree, and says how to get them back.
func (c *Call) reportIgnored(removal worktree.Removal, removed worktree.Removed) *IgnoredSource {
	if len(removed.Ignored) == 0 {
		return nil
	}
	ignored := &IgnoredSource{Files: removed.Ignored, SavedIn: removed.SavedIn}
	const what = "ignored files that look like source and are in no commit"
	if removal.DryRun {
		c.Warn("%s has %s: %s; removing it would keep copies", removed.Path, what, phrase.Few(ignored.Files))
		return ignored
	}
	ignored.Restore = phrase.ShellLine("cp", "-Rn", filepath.ToSlash(removed.SavedIn)+"/.", c.restoreDir(removal.Branch))
	c.Warn("%s had %s: %s; to get them back, run: %s", removed.Path, what, phrase.Few(ignored.Files), ignored.Restore)
	return ignored
}

// restoreDir returns the checkout that a removed branch's work went to: its plan's while that is there, or else the
// main one. A bare repository may have neither, and then the files get a directory of their own.
func (c *Call) restoreDir(branch string) string {
	dir, err := c.Workspace().CheckoutOf(c.Ctx, plan.BranchPrefix+plan.OfBranch(branch))
	if err != nil {
		c.Warn("could not find the worktree of the plan of %s: %v", branch, err)
	}
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	return cmp.Or(c.Workspace().MainDir(), filepath.Join(c.Workspace().WorktreeRoot(), plan.OfBranch(branch)+".restored"))
}

// CleanUp removes a merged branch and its worktree. The merge stands either way, so whatever stops this is a warning.
func (c *Call) CleanUp(branch, merged string) Cleanup {
	cleanup := Cleanup{Branch: branch, Worktree: c.keptWorktree(branch), Outcome: outcomeCurrent}
	if cleanup.Worktree == "" {
		cleanup = c.RemoveBranch(worktree.Removal{
			Branch: branch, Merged: c.yieldToLanding(branch, merged), Spares: c.Workspace().SparesFor(branch),
		})
	}
	if why := cleanup.Why(); why != "" {
		kept := branch
		if cleanup.Worktree != "" {
			kept += " in " + cleanup.Worktree
		}
		c.Warn("kept %s: %s", kept, why)
	}
	c.LeaveIfRemoved()
	return cleanup
}

// keptWorktree returns the worktree of a branch if it holds the caller's KeepDir, or else "".
func (c *Call) keptWorktree(branch string) string {
	kept, err := filepath.EvalSymlinks(c.Env.KeepDir)
	if c.Env.KeepDir == "" || err != nil {
		return ""
	}
	dir, err := c.Workspace().CheckoutOf(c.Ctx, branch)
	if err != nil {
		return "" // the removal reports it
	}
	if within, err := filepath.Rel(dir, kept); err != nil || !filepath.IsLocal(within) {
		return ""
	}
	return dir
}

// LeaveIfRemoved moves the call to the main checkout if its own directory is gone, so that its hints still run. A
// caller whose shell is in that directory is told where to go.
func (c *Call) LeaveIfRemoved() {
	here := c.State.Git.WorkTree()
	if here == "" {
		return
	}
	lasting := c.Workspace().LastingDir()
	if _, err := os.Stat(here); err == nil || c.Env.Dir == lasting {
		return
	}
	if c.Env.Dir == "" {
		c.Warn("the current directory went with its worktree; to go on, run: %s", goTo(lasting).Cmd)
	}
	c.Env.Dir = lasting
}
