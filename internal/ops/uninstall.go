package ops

import (
	"os"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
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
var Uninstall = Op[UninstallRequest, UninstallResult]{Info{
	Name: "uninstall", Effect: Destroys, Summary: "Remove Lodestar's state from this clone",
	Explain: `Deletes every plan, agent and setting here, after listing them and asking, or with --yes. Branches, worktrees and remotes are not touched.`,
}, runUninstall}

func runUninstall(c *call, req UninstallRequest) (res UninstallResult, err error) {
	if err := c.openRepository(); err != nil {
		return res, err
	}
	c.actorKnown = true
	saved := c.worktrees().SavedDir()
	if copies, _ := os.ReadDir(saved); len(copies) > 0 { // usually there is no such directory
		c.warn("%s stays: it holds the only copies of ignored source files from removed worktrees", saved)
	}
	if res, err = c.installed(); err != nil || req.DryRun {
		return res, err
	}
	var names []string
	var deletions strings.Builder
	for _, ref := range res.Refs {
		names = append(names, ref.Ref)
		deletions.WriteString(strings.TrimSpace("delete "+ref.Ref+" "+ref.Tip) + "\n")
	}
	if names = append(names, res.Directories...); len(names) == 0 {
		return res, nil
	}
	switch {
	case req.Yes:
	case c.env.Confirm == nil:
		return res, refuse(Usage, "uninstall would remove these, and needs confirmation or --yes").with(Details{Files: names})
	case !c.env.Confirm("Remove these for good?", names):
		return res, refuse(Usage, "uninstall was not confirmed, and nothing was removed")
	}
	if err := gitcmd.State(c.state.Git.CommonDir()).WithInput(deletions.String()).Run(c.ctx, "update-ref", "--stdin"); err != nil {
		return res, err
	}
	for _, dir := range res.Directories {
		if err := os.RemoveAll(dir); err != nil {
			return res, err
		}
	}
	res.Removed = true
	return res, nil
}

func (c *call) installed() (res UninstallResult, err error) {
	res = UninstallResult{Refs: []RemovedRef{}, Directories: []string{}, KeptBranches: []string{}}
	for _, prefix := range []string{state.RefPrefix, state.KeepPrefix, state.RemotesPrefix, branchRefs + plan.BranchPrefix, branchRefs + plan.TaskBranchPrefix} {
		refs, err := c.state.Git.Refs(prefix)
		if err != nil {
			return res, err
		}
		for _, ref := range refs {
			if branch, isCode := strings.CutPrefix(ref.Name, branchRefs); isCode {
				res.KeptBranches = append(res.KeptBranches, branch)
			} else {
				res.Refs = append(res.Refs, RemovedRef{ref.Name, string(ref.Hash)})
			}
		}
	}
	for _, dir := range c.state.LocalDirs() {
		if _, err := os.Lstat(dir); err == nil {
			res.Directories = append(res.Directories, dir)
		}
	}
	return res, nil
}
