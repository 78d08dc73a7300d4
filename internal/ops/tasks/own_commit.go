package tasks

import (
	"lodestar/internal/ops"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// pinCode finds the task's own commit and keeps it from being collected. A task that changed nothing records the tip.
func pinCode(c *ops.Call, w *Work, start *plan.Start, tip string) (recordedCode, error) {
	commit, err := ownCommit(c, w, start, tip)
	if err != nil {
		return recordedCode{}, err
	}
	if commit == "" {
		return recordedCode{commit: tip, unchanged: true}, nil
	}
	return recordedCode{commit: commit}, c.Workspace().Pin(c.Ctx, w.plan.ID, "work/"+w.task.ID, commit)
}

// ownCommit returns the newest commit of a branch that is the task's work, or "" if the task changed nothing.
func ownCommit(c *ops.Call, w *Work, start *plan.Start, tip string) (string, error) {
	if tip == "" {
		return "", nil
	}
	if w.hasOwnBranch() {
		return ownBranchCommit(c, w, tip)
	}
	since, err := c.Workspace().SharedAncestor(c.Ctx, start.Tip, tip)
	if err != nil {
		return "", err
	}
	if since != start.Tip || since == "" {
		return c.Workspace().UnlessSameTree(c.Ctx, start.Tip, tip) // the holder rewrote the branch
	}
	commit, err := c.Workspace().NewestCommitOfTask(c.Ctx, &w.plan, &w.task, since, tip)
	if err != nil || commit != "" {
		return commit, err
	}
	// The task may have come back after it was done, with nothing more to do.
	pinned, err := c.State.Tip(workspace.WorkPin(w.plan.ID, w.task.ID))
	if err != nil || !c.Workspace().Contains(c.Ctx, tip, string(pinned)) {
		return "", err
	}
	return string(pinned), nil
}

func ownBranchCommit(c *ops.Call, w *Work, tip string) (string, error) {
	planTip, err := c.Workspace().Tip(w.plan.Branch())
	if err != nil {
		return "", err
	}
	fork, err := c.Workspace().SharedAncestor(c.Ctx, planTip, tip)
	if err != nil || fork == tip {
		return "", err
	}
	if fork == "" { // the two have no history in common
		return tip, nil
	}
	same, err := c.Workspace().HaveSameTree(fork, tip)
	if err != nil || same {
		return "", err
	}
	return tip, nil
}
