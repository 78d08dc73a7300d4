package ops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/state"
	"lodestar/plan"
)

// A worker may have finished a task that cannot be marked done, for a reason that is no worker's to mend. A local file
// beside the run's logs then names its work, so that no worker is started for that work again.

func (c *call) runDir(planID string) string {
	return filepath.Join(c.state.Git.LocalDir(), "runs", planID)
}

func (c *call) finishedFile(ref taskRef) string {
	return filepath.Join(c.runDir(ref.plan), ref.task, "finished")
}

// workID identifies the work on a task's own branch and in its worktree. It is "" if there is no such branch.
func (c *call) workID(ref taskRef) (string, error) {
	var progress plan.Progress
	err := c.viewTask(ref, func(_ *state.Plan, t *plan.Task) error {
		progress = t.Progress
		return nil
	})
	if err != nil {
		return "", err
	}
	tip, err := c.tip(progress.Branch)
	if tip == "" || err != nil {
		return "", err
	}
	dir, err := c.checkoutOf(progress.Branch)
	if err != nil {
		return "", err
	}
	tree, err := c.workTree(dir, tip)
	return fmt.Sprintln(progress.Epoch, tree), err
}

// rememberFinished notes that a task's work needs no more of a worker.
func (c *call) rememberFinished(ref taskRef) {
	file := c.finishedFile(ref)
	id, err := c.workID(ref)
	if err == nil {
		err = gitfile.MkdirAll(filepath.Dir(file), 0o700)
	}
	if err == nil {
		err = gitfile.WriteFile(file, []byte(id), 0o600)
	}
	if err != nil {
		c.warn("the next run will start a worker for %s again: %v", ref.task, err)
	}
}

// TeamFinishedEarlier reports whether a task's work is as a worker finished it earlier. It says so only once, so that
// work which then fails its checks goes back to a worker.
var TeamFinishedEarlier = teamOp(Writes, func(c *call, req TaskRequest) (bool, error) {
	ref, err := c.locate(req.Task)
	if err != nil {
		return false, err
	}
	finished, err := os.ReadFile(c.finishedFile(ref))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if err := os.Remove(c.finishedFile(ref)); err != nil {
		return false, err
	}
	now, err := c.workID(ref)
	return now != "" && now == string(finished), err
})
