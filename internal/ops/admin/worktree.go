package admin

import (
	"cmp"
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// Worktree is one of Lodestar's branches, with its worktree if it has one.
type Worktree struct {
	Branch string `json:"branch"`
	Path   string `json:"path,omitempty"`
	Plan   string `json:"plan"`
	Task   string `json:"task,omitempty"`
	// Owners are the agents with a live lease there.
	Owners []string      `json:"owners"`
	State  WorktreeState `json:"state"`
	// Dirty is true if it has uncommitted changes, and Missing if its directory is gone.
	Dirty   bool `json:"dirty"`
	Missing bool `json:"missing,omitempty"`
	Locked  bool `json:"locked,omitempty"`

	tip string
}

// WorktreeState says whether a branch is still needed.
type WorktreeState string

const (
	// worktreeInUse has a live lease, and worktreeOpen work that goes on.
	worktreeInUse WorktreeState = "in_use"
	worktreeOpen  WorktreeState = "open"
	// The work of these is over, and has landed or has not.
	worktreeMerged   WorktreeState = "merged"
	worktreeUnmerged WorktreeState = "unmerged"
)

// WorktreeListResult is a page of worktrees.
type WorktreeListResult struct {
	Worktrees []Worktree `json:"worktrees"`
	Total     int        `json:"total"`
	Cursor    string     `json:"cursor"`
}

// WorktreeList lists Lodestar's branches and worktrees.
var WorktreeList = ops.Op[ops.Page, WorktreeListResult]{Info: ops.Info{
	Name: "worktree.list", Effect: ops.Reads, Summary: "List the worktrees of plans and tasks",
	Explain: `Gives each one's branch, owners and state, and whether it has uncommitted changes.`,
}, Func: runWorktreeList}

func runWorktreeList(c *ops.Call, req ops.Page) (res WorktreeListResult, err error) {
	all, err := describeWorktrees(c)
	if err != nil {
		return res, err
	}
	res.Total = len(all)
	res.Worktrees, res.Cursor, err = ops.CutPage(c, req, all, func(w Worktree) string { return w.Branch })
	if err != nil {
		return res, err
	}
	for i, w := range res.Worktrees {
		if w.Path == "" || w.Missing {
			continue
		}
		changes, err := worktree.Changes(c.Ctx, w.Path)
		res.Worktrees[i].Dirty = len(changes) > 0
		if err != nil {
			c.Warn("cannot look into %s: %v", w.Path, err)
		}
	}
	if slices.ContainsFunc(all, func(w Worktree) bool { return w.State == worktreeMerged }) {
		c.Suggest(c.Command("worktree.prune"))
	}
	return res, nil
}

// WorktreePathRequest names a plan or a task.
type WorktreePathRequest struct {
	Name string `json:"name" cli:"arg" jsonschema:"a plan, or a task"`
}

// WorktreePathResult is where a plan or a task is worked on.
type WorktreePathResult struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
}

// WorktreePath says where a plan or a task is worked on.
var WorktreePath = ops.Op[WorktreePathRequest, WorktreePathResult]{Info: ops.Info{
	Name: "worktree.path", Effect: ops.Reads, Summary: "Print the worktree of a plan or a task",
	Explain: `A task without a worktree of its own is worked on in its plan's. For a shell: cd "$(lodestar worktree path NAME)".`,
}, Func: runWorktreePath}

func runWorktreePath(c *ops.Call, req WorktreePathRequest) (res WorktreePathResult, err error) {
	if _, err := c.Open(); err != nil {
		return res, err
	}
	res.Branch, err = branchOf(c, req.Name)
	if err != nil {
		return res, err
	}
	res.Path, err = c.Workspace().CheckoutOf(c.Ctx, res.Branch)
	if err != nil {
		return res, err
	}
	if res.Path == "" {
		refusal := ops.Refuse(ops.NotFound, "%s has no worktree in this clone", req.Name)
		return res, refusal.Try(c.Command("worktree.list"))
	}
	return res, nil
}

// branchOf returns the branch of the plan with this name, or else the branch on which the task with it is worked on.
func branchOf(c *ops.Call, name string) (string, error) {
	var branch string
	err := c.State.ViewPlan(name, func(p *state.Plan) error {
		branch = p.Branch()
		return nil
	})
	if !ops.HasCode(err, ops.NotFound) {
		return branch, err
	}
	ref, err := c.Locate(name)
	if err != nil {
		return "", err
	}
	err = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) error {
		branch = cmp.Or(t.Progress.Branch, p.Branch())
		return nil
	})
	return branch, err
}

// WorktreePruneRequest removes what is merged.
type WorktreePruneRequest struct {
	DryRun bool `json:"dry_run,omitempty" jsonschema:"only say what would be removed"`
}

// WorktreePruneResult says what became of each branch whose work is over.
type WorktreePruneResult struct {
	DryRun  bool          `json:"dry_run,omitempty"`
	Cleanup []ops.Cleanup `json:"cleanup"`
}

// WorktreePrune removes the branches and worktrees that are merged and clean.
var WorktreePrune = ops.Op[WorktreePruneRequest, WorktreePruneResult]{Info: ops.Info{
	Name: "worktree.prune", Effect: ops.Destroys, Summary: "Remove the worktrees and branches that are merged and clean",
	Explain: `Anything with unmerged commits, uncommitted work or a lock is kept, with the reason. Worktrees that are not Lodestar's are never touched.`,
}, Func: runWorktreePrune}

func runWorktreePrune(c *ops.Call, req WorktreePruneRequest) (res WorktreePruneResult, err error) {
	all, err := describeWorktrees(c)
	res = WorktreePruneResult{req.DryRun, []ops.Cleanup{}}
	if err == nil && !req.DryRun {
		c.Workspace().SweepSlots(c.Ctx)
	}
	for _, w := range all {
		switch w.State {
		case worktreeMerged:
			removal := worktree.Removal{Branch: w.Branch, Merged: w.tip, DryRun: req.DryRun}
			res.Cleanup = append(res.Cleanup, c.RemoveBranch(removal))
		case worktreeUnmerged:
			kept := ops.Cleanup{Branch: w.Branch, Worktree: w.Path, Outcome: worktree.OutcomeUnmerged, Tip: w.tip}
			res.Cleanup = append(res.Cleanup, kept)
		}
	}
	c.LeaveIfRemoved()
	return res, err
}
