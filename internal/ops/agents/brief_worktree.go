package agents

import (
	"fmt"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// briefEarlierWork says what the worktree holds of a task that had another holder. In shared mode a savepoint may come
// from another machine, so only a look at the worktree can tell.
func briefEarlierWork(c *ops.Call, p *state.Plan, t *plan.Task) (string, error) {
	held := t.Progress.Lease
	if !c.State.Shared() || held == nil || p.Foreign(held.ID) || len(t.Progress.Past) == 0 {
		return "", nil
	}
	if t.Progress.Branch == "" {
		return "Edits that an earlier holder left on another machine are not here.", nil
	}
	dir, err := c.Workspace().CheckoutOf(c.Ctx, t.Progress.Branch)
	if err != nil || dir == "" {
		return "", err
	}
	committed, err := c.Workspace().FilesChangedSince(c.Ctx, p.LandsOn(t), t.Progress.Branch)
	if err != nil {
		return "", err
	}
	edited, err := worktree.Changes(c.Ctx, dir)
	if err != nil {
		return "", err
	}
	if len(committed)+len(edited) == 0 {
		return "The worktree holds no earlier work. If there was any, it has not reached this machine.", nil
	}
	const text = "Committed on the task's branch: %s\nIn the worktree, not committed: %s\n" +
		"Any other work of an earlier holder is not in this worktree."
	return fmt.Sprintf(text, fewOrNothing(committed), fewOrNothing(edited)), nil
}

func fewOrNothing(paths []string) string {
	if len(paths) == 0 {
		return "nothing"
	}
	return phrase.Few(paths)
}
