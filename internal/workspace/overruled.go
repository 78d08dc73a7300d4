package workspace

import (
	"context"
	"strings"

	"lodestar/internal/state"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
)

// unfinishedPins names the refs, each ending in TASK/BASE, that keep what an overruled holder had committed in the
// plan's worktree. No record names those commits, so only this clone knows of them.
const unfinishedPins = "overruled/"

// Rivals returns the solutions of a plan's tasks that were overruled.
func (w *Workspace) Rivals(p *plan.Plan, tasks []plan.Task) (admission.Rivals, error) {
	rivals := admission.Rivals{Plan: p.ID, Recorded: RecordedWork(tasks)}
	for i := range tasks {
		for _, s := range tasks[i].Progress.Overruled {
			rival := admission.Rival{Task: tasks[i].ID, Base: s.Base, Commit: s.Commit, Reinstated: s.Reinstated}
			rivals.Solutions = append(rivals.Solutions, rival)
		}
	}
	prefix := state.KeepPrefix + p.ID + "/" + unfinishedPins
	pins, err := w.state.Git.Refs(prefix)
	if err != nil {
		return rivals, err
	}
	for _, pin := range pins {
		task, base, _ := strings.Cut(strings.TrimPrefix(pin.Name, prefix), "/")
		rivals.Solutions = append(rivals.Solutions, admission.Rival{Task: task, Base: base, Commit: string(pin.Hash)})
	}
	rivals.Upstream, err = w.UpstreamOf(p)
	if p.Life.Base != "" {
		rivals.Upstream = append(rivals.Upstream, p.Life.Base)
	}
	return rivals, err
}

// PinUnfinished marks as overruled what the holder of a task has committed in the plan's worktree since its claim.
func (w *Workspace) PinUnfinished(ctx context.Context, p *plan.Plan, t *plan.Task) error {
	start := t.Progress.Start
	tip, err := w.Tip(p.Branch())
	if err != nil || start == nil || start.Tip == "" || tip == start.Tip {
		return err
	}
	commit, err := w.CommitOfTask(ctx, p, t, start, tip)
	if err != nil || commit == "" {
		return err
	}
	return w.Pin(ctx, p.ID, unfinishedPins+t.ID+"/"+start.Tip, commit)
}

// AbsorbWithout is Absorb for a plan's branch on which solutions were overruled. Each side loses those before the two
// are merged, so that two solutions neither conflict nor blend.
func (w *Workspace) AbsorbWithout(ctx context.Context, branch, theirs string, rivals admission.Rivals) error {
	if err := w.resumeAbsorbing(ctx); err != nil {
		return err
	}
	ours, err := w.Tip(branch)
	if err != nil {
		return err
	}
	behind, err := w.IsAncestor(ctx, ours, theirs)
	if err != nil {
		return err
	}
	if ours != "" && !behind {
		ours, err = w.absorbReverted(ctx, branch, ours, theirs, rivals)
		if err != nil {
			return err
		}
	}
	ahead, err := w.IsAncestor(ctx, theirs, ours)
	if err != nil || ahead {
		return err
	}
	_, err = w.absorbReverted(ctx, branch, theirs, ours, rivals)
	return err
}

// absorbReverted reverts the overruled solutions of one side, brings the result into the branch, and returns it.
func (w *Workspace) absorbReverted(
	ctx context.Context, branch, side, other string, rivals admission.Rivals,
) (string, error) {
	commit := func(tree, parent, message string) (string, error) {
		return w.commitRevert(ctx, tree, parent, WithTrailers(message, "Lodestar-Plan: "+rivals.Plan))
	}
	reverted, err := rivals.Revert(ctx, w.state.Git.CommonDir(), side, other, commit)
	if err != nil {
		return "", err
	}
	for _, stray := range reverted.Left {
		w.warn("two clones solved %s, and %.7s cannot be reverted without touching other work: "+
			"merge refuses the plan while %s has its changes", stray.Task, stray.Commit, branch)
	}
	if err := w.Absorb(ctx, branch, reverted.Tip); err != nil {
		return "", err
	}
	for _, stray := range reverted.Done {
		w.warn("two clones solved %s, and only one solution stands: reverted %.7s on %s, where it stays in the history",
			stray.Task, stray.Commit, branch)
	}
	return reverted.Tip, nil
}

func (w *Workspace) commitRevert(ctx context.Context, tree, parent, message string) (string, error) {
	git := w.Git()
	if git.LacksIdentity(ctx) {
		git = git.WithConfig("user.name=lodestar", "user.email=lodestar@localhost")
	}
	args := []string{"commit-tree", "-p", parent, tree}
	// Unlike git commit, commit-tree does not look at this setting.
	if sign, _ := git.Line(ctx, "config", "--type=bool", "commit.gpgSign"); sign == "true" {
		args = append(args, "--gpg-sign")
	}
	return git.WithInput(message).Line(ctx, args...)
}
