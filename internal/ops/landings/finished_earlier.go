package landings

import (
	"fmt"
	"path/filepath"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// A worker may have finished a task that cannot be marked done, for a reason that is no worker's to mend. A local file
// beside the run's logs then names its work, so that no worker is started for that work again.

// RunDir returns the directory of the local files of a plan's run.
func RunDir(c *ops.Call, planID string) string {
	return filepath.Join(c.State.Git.LocalDir(), "runs", planID)
}

// FinishedFile returns the file that holds the WorkID of a task's finished work.
func FinishedFile(c *ops.Call, ref ops.TaskRef) string {
	return filepath.Join(RunDir(c, ref.Plan), ref.Task, "finished")
}

// WorkID identifies the work on a task's own branch and in its worktree. It is "" if there is no such branch.
func WorkID(c *ops.Call, ref ops.TaskRef) (string, error) {
	var progress plan.Progress
	err := c.ViewTask(ref, func(_ *state.Plan, t *plan.Task) error {
		progress = t.Progress
		return nil
	})
	if err != nil {
		return "", err
	}
	tip, err := c.Workspace().Tip(progress.Branch)
	if tip == "" || err != nil {
		return "", err
	}
	dir, err := c.Workspace().CheckoutOf(c.Ctx, progress.Branch)
	if err != nil {
		return "", err
	}
	tree, err := c.Workspace().TreeOfWork(c.Ctx, dir, tip)
	return fmt.Sprintln(progress.Epoch, tree), err
}

// RememberFinished notes that a task's work needs no more of a worker.
func RememberFinished(c *ops.Call, ref ops.TaskRef) {
	if err := writeFinishedFile(c, ref); err != nil {
		c.Warn("the next run will start a worker for %s again: %v", ref.Task, err)
	}
}

func writeFinishedFile(c *ops.Call, ref ops.TaskRef) error {
	id, err := WorkID(c, ref)
	if err != nil {
		return err
	}
	file := FinishedFile(c, ref)
	if err := gitfile.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return gitfile.WriteFile(file, []byte(id), 0o600)
}
