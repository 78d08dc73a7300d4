package ops

import (
	"cmp"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/plan"
	"lodestar/worktree"
)

// codeOnPlanBranch returns the commit that the plan's branch must hold for a task, or "".
func codeOnPlanBranch(t *plan.Task) string {
	if t.Progress.Branch != "" {
		return t.Progress.Landed
	}
	return t.Progress.Commit
}

// requireCommitted refuses to leave work behind in a worktree. Untracked files beside committed work are only
// reported, since they are as often scratch as source; the worktree is then kept.
func (c *call) requireCommitted(dir string, hasCommits bool) error {
	changes, err := worktree.Changes(c.ctx, dir)
	if err != nil || len(changes) == 0 {
		return err
	}
	edits, err := gitcmd.In(dir).Output(c.ctx, "--no-optional-locks", "status", "--porcelain", "-uno")
	if err != nil {
		return err
	}
	if hasCommits && len(edits) == 0 {
		c.warn("untracked files in %s are left out: %s", dir, Few(changes))
		return nil
	}
	return refuse(DirtyWorktree, "%s has uncommitted changes, which would be left out: commit or discard them", dir).
		with(Details{Files: changes, Path: dir})
}

// requireSettled is requireCommitted for a branch that is about to be squashed.
func (c *call) requireSettled(dir string, hasCommits bool) error {
	err := c.requireCommitted(dir, hasCommits)
	if hasCode(err, DirtyWorktree) {
		return Classify(err).try(gitCmd(dir, "status"))
	}
	return err
}

// requireNoDetour refuses if a branch's worktree was switched away from it and holds work that the branch lacks.
func (c *call) requireNoDetour(branch string) error {
	dir, head := c.usualCheckout(branch)
	// Work that a sync set aside is not this branch's.
	if dir == "" || head == branchRefs+branch || strings.HasPrefix(head, branchRefs+overruledPrefix) {
		return nil
	}
	commit, err := gitcmd.In(dir).Line(c.ctx, "rev-list", "-1", "HEAD", "^"+branchRefs+branch, "--")
	if err != nil {
		return err
	}
	if changes, err := worktree.Changes(c.ctx, dir); err != nil || commit == "" && len(changes) == 0 {
		return err
	}
	refusal := refuse(WrongBranch, "%s is on %s, and its work is not on %s: switch back and bring that work over",
		dir, cmp.Or(strings.TrimPrefix(head, branchRefs), "a detached HEAD"), branch).with(Details{Path: dir}).try(gitCmd(dir, "switch", branch))
	if commit != "" {
		refusal = refusal.try(gitCmd(dir, "merge", "--no-edit", commit))
	}
	return refusal
}

// restoreHint returns the command that makes a plan's deleted branch again, if this clone has all that the tasks recorded.
func (c *call) restoreHint(p *plan.Plan, tasks []plan.Task) []Next {
	commits := []string{p.Life.Base}
	for i := range tasks {
		commits = append(commits, codeOnPlanBranch(&tasks[i]))
	}
	newest, err := c.git().WithInput(strings.Join(unique(commits), "\n")+"\n").Line(c.ctx, "rev-list", "-1", "--topo-order", "--stdin")
	if err != nil || newest == "" {
		return nil
	}
	return []Next{gitCmd(cmp.Or(c.mainDir(), c.state.Git.CommonDir()), "branch", p.Branch(), newest)}
}
