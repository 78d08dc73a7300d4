package landings

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/worktree"
)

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
	l.tasks, err = tasks.ThatMayHaveEdits(dir, w.task.ID)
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
	tasks.RemoveEditRecords(dir, w.task.ID)
	if len(l.tasks) == 0 {
		return
	}
	left := leftOutFor(worktree.ReasonOthers, committed.LeftOut)
	if len(left) > 0 {
		c.Warn("left out what %s left unfinished in this worktree (--allow PATH takes it): %s",
			phrase.Few(l.tasks), phrase.Few(left))
	} else {
		tasks.RemoveEditRecords(dir, l.tasks...)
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
