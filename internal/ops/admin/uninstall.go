package admin

import (
	"os"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// UninstallRequest removes Lodestar from a clone.
type UninstallRequest struct {
	Yes    bool `json:"yes,omitempty" jsonschema:"do not ask"`
	DryRun bool `json:"dry_run,omitempty" jsonschema:"only list what would be removed"`
}

// RemovedRef is a ref with the commit that it named, from which git update-ref restores it.
type RemovedRef struct {
	Ref string `json:"ref"`
	Tip string `json:"tip"`
}

// UninstallResult lists what was, or would be, removed.
type UninstallResult struct {
	Removed     bool         `json:"removed"`
	Refs        []RemovedRef `json:"refs"`
	Directories []string     `json:"directories"`
	// KeptBranches hold code, so they stay, with their worktrees.
	KeptBranches []string `json:"kept_branches"`
}

// Uninstall removes Lodestar's state from this clone.
var Uninstall = ops.Op[UninstallRequest, UninstallResult]{Info: ops.Info{
	Name: "uninstall", Effect: ops.Destroys, Summary: "Remove Lodestar's state from this clone",
	Explain: `Deletes every plan, agent and setting here, after listing them and asking, or with --yes. Branches, worktrees and remotes stay; worktree.teardown runs in each worktree first.`,
}, Func: runUninstall}

func runUninstall(c *ops.Call, req UninstallRequest) (res UninstallResult, err error) {
	if err := c.OpenRepository(); err != nil {
		return res, err
	}
	c.ActorKnown = true
	saved := c.Workspace().Worktrees().SavedDir()
	if copies, _ := os.ReadDir(saved); len(copies) > 0 { // usually there is no such directory
		c.Warn("%s stays: it holds the only copies of ignored source files from removed worktrees", saved)
	}
	res, err = installed(c)
	if err != nil || req.DryRun {
		return res, err
	}
	var names []string
	tips := map[string]string{}
	for _, ref := range res.Refs {
		names = append(names, ref.Ref)
		tips[ref.Ref] = ref.Tip
	}
	names = append(names, res.Directories...)
	if len(names) == 0 {
		return res, nil
	}
	switch {
	case req.Yes:
	case c.Env.Confirm == nil:
		refusal := ops.Refuse(ops.Usage, "uninstall would remove these, and needs confirmation or --yes")
		return res, refusal.With(ops.Details{Files: names})
	case !c.Env.Confirm("Remove these for good?", names):
		return res, ops.Refuse(ops.Usage, "uninstall was not confirmed, and nothing was removed")
	}
	c.Workspace().EndAllCheckouts(c.Ctx)
	c.Workspace().DropAllSpares(c.Ctx)
	if err := c.Workspace().DeleteStateRefs(c.Ctx, tips); err != nil {
		return res, err
	}
	for _, dir := range res.Directories {
		if err := os.RemoveAll(dir); err != nil {
			return res, err
		}
	}
	c.Workspace().RemoveIndexQueue()
	res.Removed = true
	return res, nil
}

func installed(c *ops.Call) (res UninstallResult, err error) {
	res = UninstallResult{Refs: []RemovedRef{}, Directories: []string{}, KeptBranches: []string{}}
	prefixes := []string{
		state.RefPrefix, state.KeepPrefix, state.RemotesPrefix,
		workspace.BranchRefs + plan.BranchPrefix, workspace.BranchRefs + plan.TaskBranchPrefix,
	}
	for _, prefix := range prefixes {
		refs, err := c.State.Git.Refs(prefix)
		if err != nil {
			return res, err
		}
		for _, ref := range refs {
			if branch, isCode := strings.CutPrefix(ref.Name, workspace.BranchRefs); isCode {
				res.KeptBranches = append(res.KeptBranches, branch)
			} else {
				res.Refs = append(res.Refs, RemovedRef{ref.Name, string(ref.Hash)})
			}
		}
	}
	for _, dir := range c.State.LocalDirs() {
		if _, err := os.Lstat(dir); err == nil {
			res.Directories = append(res.Directories, dir)
		}
	}
	return res, nil
}
