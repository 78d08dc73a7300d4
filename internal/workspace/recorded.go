package workspace

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/lists"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
	"lodestar/worktree"
)

// RecordedWork returns the changes that a plan's branch has to hold.
func RecordedWork(tasks []plan.Task) []admission.Work {
	var all []admission.Work
	for i := range tasks {
		progress := &tasks[i].Progress
		w := admission.Work{Task: tasks[i].ID, Commit: CodeOnPlanBranch(&tasks[i])}
		if w.Commit == "" || progress.Unchanged() || progress.Status == plan.Cancelled {
			continue
		}
		if progress.Start != nil {
			w.Start, w.Base = progress.Start.Tip, progress.Start.Tip
		}
		if progress.Move != nil {
			w.Base = progress.Move.Old
		}
		all = append(all, w)
	}
	return all
}

// AllowedIn returns the paths that were allowed for a plan's tasks, with further ones.
func AllowedIn(tasks []plan.Task, further worktree.Paths) worktree.Paths {
	all := slices.Clone(further)
	for i := range tasks {
		all = append(all, tasks[i].Progress.Allowed...)
	}
	return lists.Unique(all)
}

// TargetHistory gathers the commits that are known to have been on a plan's target, whose tip is now.
func (w *Workspace) TargetHistory(
	ctx context.Context, p *plan.Plan, tasks []plan.Task, now string,
) (*admission.History, error) {
	history := &admission.History{
		Origin: p.Life.FirstBase(), Included: []string{p.Life.Base}, OwnTrailer: "Lodestar-Plan: " + p.ID,
	}
	has, err := w.state.Git.Has(gitstore.Hash(history.Origin))
	if err != nil {
		return nil, err
	}
	if !has {
		history.Origin = now
	}
	for i := range tasks {
		progress := &tasks[i].Progress
		history.Included = append(history.Included, progress.FromTarget)
		if progress.Start != nil {
			history.Tips = append(history.Tips, progress.Start.Target)
		}
	}
	history.Included, history.Tips = lists.Unique(history.Included), lists.Unique(history.Tips)
	target, err := w.Tip(p.Life.Target)
	if err != nil || target == "" {
		return history, err
	}
	// A reflog proves nothing about what a branch holds, but it does know of tips that no task happened to see.
	log, err := w.Git().Line(ctx, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd",
		BranchRefs+p.Life.Target, "--")
	if err != nil {
		return nil, fmt.Errorf("read the reflog of %s: %w", p.Life.Target, err)
	}
	for line := range strings.Lines(log) {
		commit, selector, _ := strings.Cut(strings.TrimSpace(line), " ")
		stamp := strings.TrimSuffix(selector[strings.LastIndexByte(selector, '{')+1:], "}")
		moved, err := strconv.ParseInt(stamp, 10, 64)
		if err != nil || moved < p.Created.Unix() {
			break
		}
		history.Tips = append(history.Tips, commit)
	}
	history.Tips = lists.Unique(history.Tips)
	return history, nil
}

// NewestRecorded returns the newest of a plan's base and the commits that its tasks put on its branch. It fails if this
// clone lacks one of them.
func (w *Workspace) NewestRecorded(ctx context.Context, p *plan.Plan, tasks []plan.Task) (string, error) {
	commits := []string{p.Life.Base}
	for i := range tasks {
		commits = append(commits, CodeOnPlanBranch(&tasks[i]))
	}
	input := strings.Join(lists.Unique(commits), "\n") + "\n"
	return w.Git().WithInput(input).Line(ctx, "rev-list", "-1", "--topo-order", "--stdin")
}

// CodeOnPlanBranch returns the commit that the plan's branch must hold for a task, or "".
func CodeOnPlanBranch(t *plan.Task) string {
	if t.Progress.Branch != "" {
		return t.Progress.Landed
	}
	return t.Progress.Commit
}
