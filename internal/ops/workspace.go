package ops

import (
	"fmt"

	"lodestar/internal/workspace"
	"lodestar/plan"
)

// Workspace returns the branches and worktrees of the repository, which must be open.
func (c *Call) Workspace() *workspace.Workspace {
	return workspace.New(c.State, workspace.Options{
		Elsewhere: c.Env.Elsewhere,
		Tolerant:  c.reportsWorktrees,
		Trusts:    func(command string) bool { return c.TrustList().Has(command) },
		Upkeep:    c.Env.Upkeep,
		Warn:      c.Warn,
	})
}

// WorktreeForHint returns the worktree that has a branch, or "" if there is none. It is for a hint or a message that
// can do without the answer, so a failure is a warning.
func (c *Call) WorktreeForHint(branch string) string {
	dir, err := c.Workspace().CheckoutOf(c.Ctx, branch)
	if err != nil {
		c.Warn("could not find the worktree of %s: %v", branch, err)
	}
	return dir
}

// RequireCommitted refuses to squash a branch whose worktree has uncommitted work.
func (c *Call) RequireCommitted(dir string, hasCommits bool) error {
	err := c.Workspace().RequireCommitted(c.Ctx, dir, hasCommits)
	if HasCode(err, DirtyWorktree) {
		return Classify(err).Try(GitCmd(dir, "status"))
	}
	return err
}

// RestoreHint returns the command that fetches a plan's missing branch, or makes it again if this clone has all that
// the tasks recorded.
func (c *Call) RestoreHint(p *plan.Plan, tasks []plan.Task) []Next {
	if pull := c.pullInsteadOfRestoring(p, tasks); len(pull) > 0 {
		return pull
	}
	newest, err := c.Workspace().NewestRecorded(c.Ctx, p, tasks)
	if err != nil || newest == "" {
		return nil
	}
	return []Next{GitCmd(c.Workspace().LastingDir(), "branch", p.Branch(), newest)}
}

// ResolveHints returns the commands that bring a conflict with the target into the plan's worktree.
func (c *Call) ResolveHints(p *plan.Plan) []Next {
	var hints []Next
	dir := c.WorktreeForHint(p.Branch())
	if dir == "" {
		hints = append(hints, c.Command("plan.start", p.ID))
		dir = c.Workspace().DefaultPath(p.Branch())
	}
	return append(hints, GitCmd(dir, "merge", "--no-edit", workspace.BranchRefs+p.Life.Target))
}

// StoppedAfter reports a failure that came after a branch had moved.
func StoppedAfter(done string, err error) *Error {
	refusal := Classify(err)
	if refusal.Code == DirtyWorktree {
		// Committing such a file as it is would take the merged change back.
		refusal.Message = fmt.Sprintf("files in %s were edited before they were brought up to date, and were left as they "+
			"are: check with git diff that they do not undo what was merged", refusal.Details.Path)
	}
	refusal.Message = done + ": " + refusal.Message
	return refusal
}
