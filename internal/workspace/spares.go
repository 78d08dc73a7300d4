package workspace

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// sparesPrefix, followed by a plan's id, names the directory among the worktrees that holds the plan's spares.
const sparesPrefix = ".spare-"

// Spares returns the place for the checkouts that a plan's tasks are finished with. A plan that is ending keeps none,
// and neither does the backlog, which has no end at which they would go. What cannot be read only costs time.
func (w *Workspace) Spares(planID string) (spares worktree.Spares) {
	config, err := w.state.Settings()
	if err != nil || planID == plan.BacklogID {
		return spares
	}
	_ = w.state.ViewPlan(planID, func(p *state.Plan) error {
		if !p.Life.State.Over() && p.Life.State != plan.Merging {
			spares = worktree.Spares{Dir: w.sparesDir(planID), KeepIgnored: config.Worktree.Reuse}
		}
		return nil
	})
	return spares
}

// SparesFor is Spares for a task's branch. Any other has none.
func (w *Workspace) SparesFor(branch string) worktree.Spares {
	if !strings.HasPrefix(branch, plan.TaskBranchPrefix) {
		return worktree.Spares{}
	}
	return w.Spares(plan.OfBranch(branch))
}

func (w *Workspace) sparesDir(planID string) string {
	return filepath.Join(w.WorktreeRoot(), sparesPrefix+planID)
}

// DropSpares deletes a plan's spares, and large ones in the background.
func (w *Workspace) DropSpares(ctx context.Context, planID string) {
	w.trashSpares(ctx, planID)
	w.handOverTrash()
}

// trashSpares gives up a plan's spares. They hold no work, so a failure is a warning.
func (w *Workspace) trashSpares(ctx context.Context, planID string) {
	if err := w.Worktrees().TrashSpares(ctx, w.sparesDir(planID)); err != nil {
		w.warn("could not delete the spare checkouts in %s: %v", w.sparesDir(planID), err)
	}
}

// DropAllSpares deletes the spares of every plan, and waits until they are gone.
func (w *Workspace) DropAllSpares(ctx context.Context) {
	entries, _ := os.ReadDir(w.WorktreeRoot()) // there is none before the first worktree
	for _, entry := range entries {
		if planID, ok := strings.CutPrefix(entry.Name(), sparesPrefix); ok {
			w.trashSpares(ctx, planID)
		}
	}
	w.EmptyTrash()
}
