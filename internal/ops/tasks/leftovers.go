package tasks

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/worktree"
)

// Tasks without a worktree of their own follow each other in their plan's, and one may leave edits behind. So each has
// a file in that worktree's git directory from its claim until its edits are committed. The file lists the edits that
// were there at the claim.

// tasksWithEdits returns the tasks, but for the given ones, that may have edits in the worktree at dir.
func tasksWithEdits(dir string, but ...string) ([]string, error) {
	entries, err := os.ReadDir(workspace.EditRecordsDir(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var tasks []string
	for _, entry := range entries {
		if !slices.Contains(but, entry.Name()) {
			tasks = append(tasks, entry.Name())
		}
	}
	return tasks, err
}

// removeEditRecords notes that some tasks have no edits in the worktree at dir.
func removeEditRecords(dir string, tasks ...string) {
	for _, task := range tasks {
		_ = os.Remove(filepath.Join(workspace.EditRecordsDir(dir), task)) // one that stays costs a needless warning
	}
}

// recordEarlierEdits notes that a task is worked on in the worktree at dir, and which edits other tasks left
// there. live are the tasks that have live leases there.
func recordEarlierEdits(c *ops.Call, dir, task string, live []string) error {
	earlier, err := tasksWithEdits(dir, append(live, task)...)
	if err != nil {
		return err
	}
	var edits worktree.Edits
	if len(earlier) > 0 {
		edits, err = worktree.PendingEdits(c.Ctx, dir)
		if err != nil {
			return err
		}
	}
	if len(edits) == 0 {
		removeEditRecords(dir, earlier...)
	} else {
		files := slices.Sorted(maps.Keys(edits))
		c.Warn("%s has edits that %s left uncommitted: %s", dir, phrase.Few(earlier), phrase.Few(files))
	}
	file := filepath.Join(workspace.EditRecordsDir(dir), task)
	if _, err := os.Stat(file); err == nil {
		return nil // some of the edits are the task's own
	}
	data, err := json.Marshal(edits)
	if err != nil {
		return err
	}
	if err := gitfile.MkdirAll(workspace.EditRecordsDir(dir), 0o777); err != nil {
		return err
	}
	return gitfile.WriteFile(file, data, 0o666)
}

// leftovers is what other tasks may have left in a worktree.
type leftovers struct {
	tasks []string
	// edits were there when the present task was claimed.
	edits worktree.Edits
	// finished says that all the tasks are done or verified, so that their edits have to reach the target.
	finished bool
}

func (l leftovers) toLeave() worktree.Edits {
	if l.finished {
		return nil
	}
	return l.edits
}

func leftoversFor(c *ops.Call, w *Work, dir string) (l leftovers, err error) {
	l.tasks, err = tasksWithEdits(dir, w.task.ID)
	if err != nil || len(l.tasks) == 0 {
		return l, err
	}
	// Without the list, everything is committed and said to be possibly another task's.
	data, _ := os.ReadFile(filepath.Join(workspace.EditRecordsDir(dir), w.task.ID))
	_ = json.Unmarshal(data, &l.edits)
	err = c.State.ViewPlan(w.plan.ID, func(p *state.Plan) error {
		l.finished = !slices.ContainsFunc(l.tasks, func(id string) bool {
			n := p.Node(id)
			return n == nil || n.Stored != plan.Done && n.Stored != plan.Verified
		})
		return nil
	})
	return l, err
}

// reportLeftovers says what a commit did with other tasks' edits.
func reportLeftovers(c *ops.Call, w *Work, dir string, l leftovers, committed worktree.Committed) {
	removeEditRecords(dir, w.task.ID)
	if len(l.tasks) == 0 {
		return
	}
	left := leftOutFor(worktree.ReasonOthers, committed.LeftOut)
	if len(left) > 0 {
		c.Warn("left out what %s left unfinished in this worktree (--allow PATH takes it): %s",
			phrase.Few(l.tasks), phrase.Few(left))
	} else {
		removeEditRecords(dir, l.tasks...)
	}
	suspects := slices.Clone(committed.Paths)
	if l.edits != nil {
		suspects = slices.DeleteFunc(suspects, func(name string) bool { return l.edits[name] == "" })
	}
	if len(suspects) > 0 {
		c.Warn("the commit may include edits that %s left uncommitted in this worktree: %s",
			phrase.Few(l.tasks), phrase.Few(suspects))
	}
}
