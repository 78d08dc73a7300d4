package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// ChangeOfTask returns the whole work of a task and its descendants, over all its claims, without anyone else's. The
// error is a *MissingWorkError if this clone lacks the code.
func (w *Workspace) ChangeOfTask(ctx context.Context, p *state.Plan, t *plan.Task) (whole Change, err error) {
	family, err := withDescendants(p, t)
	if err != nil {
		return Change{}, err
	}
	slices.SortStableFunc(family, func(a, b *plan.Task) int { return finishedAt(p, a).Compare(finishedAt(p, b)) })
	for _, member := range family {
		change, err := w.changeOfOneTask(ctx, p, member)
		if err != nil {
			return Change{}, err
		}
		if whole.Base == whole.Head {
			whole = change
			continue
		}
		whole.Uncommitted = whole.Uncommitted || change.Uncommitted
		whole.Head, err = w.applyChange(ctx, whole.Head, change)
		if err != nil {
			return Change{}, err
		}
	}
	return whole, nil
}

// ChangeSince returns what a task's own work has changed since it stood at an earlier commit. What that work has taken
// in from others meanwhile is left out.
func (w *Workspace) ChangeSince(ctx context.Context, p *state.Plan, t *plan.Task, earlier string) (Change, error) {
	if err := w.requireCommits(earlier); err != nil {
		return Change{}, err
	}
	work, err := w.workOf(p, t)
	if err != nil {
		return Change{}, err
	}
	now, err := work.current(ctx)
	if err != nil {
		return Change{}, err
	}
	then, err := work.upTo(ctx, headAt(earlier))
	if err != nil || then.Base == then.Head || now.Head == "" {
		return now, err
	}
	now.Base, err = w.applyChange(ctx, then.Head, Change{Base: then.Base, Head: now.Base})
	return now, err
}

func withDescendants(p *state.Plan, t *plan.Task) ([]*plan.Task, error) {
	family := []*plan.Task{t}
	for i := 0; i < len(family); i++ {
		for _, id := range p.Node(family[i].ID).Children {
			child, err := p.Task(id)
			if err != nil {
				return nil, err
			}
			abandoned := child.Progress.Status == plan.Cancelled && child.Progress.Unlanded()
			if !abandoned && !slices.ContainsFunc(family, func(known *plan.Task) bool { return known.ID == id }) {
				family = append(family, child)
			}
		}
	}
	return family, nil
}

// finishedAt returns when a task's work reached the plan's branch, or else the present.
func finishedAt(p *state.Plan, t *plan.Task) time.Time {
	progress := &t.Progress
	if progress.Landed != "" && progress.Verified != nil {
		return progress.Verified.At
	}
	if progress.Branch == "" && progress.Done != nil {
		return progress.Done.At
	}
	return p.Now()
}

func (w *Workspace) changeOfOneTask(ctx context.Context, p *state.Plan, t *plan.Task) (Change, error) {
	work, err := w.workOf(p, t)
	if err != nil {
		return Change{}, err
	}
	change, err := work.current(ctx)
	if missing, ok := errors.AsType[*MissingWorkError](err); ok {
		return work.inMerge(ctx, missing)
	}
	return change, err
}

// taskWork finds the code of one task.
type taskWork struct {
	*Workspace
	plan *state.Plan
	task *plan.Task
	// rounds are as state.Plan.Rounds gives them.
	rounds []plan.Progress
}

func (w *Workspace) workOf(p *state.Plan, t *plan.Task) (work *taskWork, err error) {
	work = &taskWork{Workspace: w, plan: p, task: t}
	// A task's own branch holds all of its work, unless the task came back after it was finished.
	if t.Progress.Start != nil && (t.Progress.Branch == "" || t.Progress.Epoch > 0) {
		work.rounds, err = p.Rounds(t)
	}
	return work, err
}

// current returns the task's change as it is now.
func (k *taskWork) current(ctx context.Context) (Change, error) {
	progress := &k.task.Progress
	if progress.Start == nil {
		return Change{}, nil
	}
	if err := k.requireCommits(progress.Landed); err != nil {
		return Change{}, err
	}
	if progress.Landed != "" && progress.Move != nil {
		return k.withEarlierWork(ctx, headAt(progress.Move.New), progress.Move.Old, progress.Move.Source)
	}
	head, err := k.head(ctx)
	if err != nil || head.commit == "" {
		return Change{}, err
	}
	return k.upTo(ctx, head)
}

// head returns where the work of a task that has not landed stands.
func (k *taskWork) head(ctx context.Context) (workHead, error) {
	progress := &k.task.Progress
	if err := k.requireCommits(progress.Commit); err != nil {
		return workHead{}, err
	}
	if progress.Branch == "" {
		return k.headOnSharedBranch(ctx)
	}
	tip, err := k.Tip(progress.Branch)
	if err != nil {
		return workHead{}, err
	}
	tip = cmp.Or(tip, progress.Commit)
	if tip == "" {
		return workHead{}, &MissingWorkError{What: "branch " + progress.Branch}
	}
	if progress.Done != nil {
		return headAt(tip), nil // only commits land
	}
	dir, err := k.CheckoutOf(ctx, progress.Branch)
	if err != nil {
		return workHead{}, err
	}
	return k.headIn(ctx, dir, tip, nil)
}

// headOnSharedBranch is head for a task that is worked on in the plan's worktree, or in any checkout.
func (k *taskWork) headOnSharedBranch(ctx context.Context) (workHead, error) {
	progress := &k.task.Progress
	branch := progress.Start.Branch
	if !k.plan.IsBacklog() {
		branch = k.plan.Branch() // Start names the task's own, if it was reopened after landing
	}
	tip, err := k.sharedTip(branch)
	if err != nil {
		return workHead{}, err
	}
	dir, others, err := k.worktreeWithEdits(ctx, branch)
	if err != nil {
		return workHead{}, err
	}
	if dir == "" {
		tip = cmp.Or(progress.Commit, k.lastFinished(), tip)
	}
	if tip == "" && dir == "" && progress.Start.Tip != "" {
		return workHead{}, &MissingWorkError{What: "branch " + branch}
	}
	if tip == "" && progress.Start.Tip == "" {
		return workHead{}, nil // the repository has no commit yet
	}
	if err := k.requireCommits(tip); err != nil {
		return workHead{}, err
	}
	return k.headIn(ctx, dir, tip, others)
}

// lastFinished returns the commit of the shared branch at which the task's last round ended with work, or "".
func (k *taskWork) lastFinished() string {
	if len(k.rounds) == 0 {
		return ""
	}
	return cmp.Or(k.rounds[0].Landed, k.rounds[0].WorkCommit())
}

// sharedTip returns the tip of a branch that the task shares with others, also once the plan's merge has deleted it.
func (k *taskWork) sharedTip(branch string) (string, error) {
	if move := k.plan.Life.Move; move != nil && k.plan.Life.State == plan.Merged {
		return move.Source, nil
	}
	return k.Tip(branch)
}

// worktreeWithEdits returns the shared worktree whose uncommitted edits count as the task's, or "", and the edits that
// were there before the task.
func (k *taskWork) worktreeWithEdits(ctx context.Context, branch string) (string, worktree.Edits, error) {
	progress := &k.task.Progress
	var sharers []string
	for _, held := range k.plan.Leases() {
		if held.Task != k.task.ID && held.Branch == branch && !k.plan.Foreign(held.Lease.ID) {
			sharers = append(sharers, held.Task)
		}
	}
	leased := progress.Lease != nil
	if progress.Status.Closed() || !leased && len(sharers) > 0 || leased && k.plan.Foreign(progress.Lease.ID) {
		return "", nil, nil
	}
	dir, err := k.CheckoutOf(ctx, branch)
	if err != nil {
		return "", nil, err
	}
	if dir == "" && leased && k.plan.IsBacklog() && !k.options.Elsewhere {
		dir = k.state.Git.WorkTree() // the holder has switched branches, and would finish the task where the caller is
	}
	if dir == "" {
		return "", nil, nil
	}
	others, leftEdits, err := editsAtClaim(dir, k.task.ID)
	if k.plan.IsBacklog() {
		leftEdits = k.lastFinished() == ""
	}
	if err != nil || !leased && !leftEdits {
		return "", nil, err
	}
	if len(sharers) > 0 {
		k.warn("%s shares %s with %s, whose uncommitted edits show too", k.task.ID, dir, phrase.Few(sharers))
	}
	return dir, others, nil
}

// upTo returns the task's change at a head.
func (k *taskWork) upTo(ctx context.Context, head workHead) (Change, error) {
	progress := &k.task.Progress
	if progress.Branch == "" {
		return k.withEarlierWork(ctx, head, head.commit, head.history)
	}
	landsOn, err := k.sharedTip(k.plan.LandsOn(k.task))
	if err != nil {
		return Change{}, err
	}
	if progress.Landed != "" && progress.Move != nil {
		landsOn = progress.Move.Old
	}
	if landsOn == "" && !k.plan.IsBacklog() {
		return Change{}, &MissingWorkError{What: "branch " + k.plan.Branch()}
	}
	fork, err := k.forkFrom(ctx, head.history, landsOn, k.plan.For(k.task).Life.Base)
	if err != nil {
		return Change{}, err
	}
	return k.withEarlierWork(ctx, head, fork, head.history)
}

// withEarlierWork returns the change from base, a commit of the shared branch, to head, with all that the task has put
// on that branch up to base. history tells what head has merged from the plan's target.
func (k *taskWork) withEarlierWork(ctx context.Context, head workHead, base, history string) (Change, error) {
	upstream, err := k.upstream()
	if err != nil {
		return Change{}, err
	}
	pieces, err := k.commitsOfTask(ctx, base, upstream)
	if err != nil {
		return Change{}, err
	}
	if base == head.files && len(pieces) > 0 {
		return k.joinPieces(ctx, pieces)
	}
	// The commits of a landed branch stay in the clone that landed it, and the landing tells as much without them.
	hasHistory, err := k.Git().HasCommit(ctx, history)
	if err != nil {
		return Change{}, err
	}
	if !hasHistory {
		history = cmp.Or(upstream, head.history)
	}
	last, err := k.withoutUpstream(ctx, head.since(base), history, upstream)
	if err != nil {
		return Change{}, err
	}
	return k.joinPieces(ctx, append([]Change{last}, pieces...))
}

// upstream returns a commit of the plan's target that has all that the task may have merged from there, or "".
func (k *taskWork) upstream() (string, error) {
	progress := &k.task.Progress
	if k.plan.IsBacklog() {
		return "", nil
	}
	if progress.Done != nil && !progress.Unlanded() || k.plan.Life.State.Over() {
		err := k.requireCommits(progress.FromTarget)
		if _, missing := errors.AsType[*MissingWorkError](err); missing {
			return "", nil
		}
		return progress.FromTarget, err
	}
	return k.Tip(k.plan.Life.Target)
}

// inMerge returns the task's commits on the target, which a merge without a squash has put there. It is for a clone
// that lacks the plan's branch, and returns missing if there are none.
func (k *taskWork) inMerge(ctx context.Context, missing *MissingWorkError) (Change, error) {
	move := k.plan.Life.Move
	if k.plan.Life.State != plan.Merged || move == nil || move.Old == "" {
		return Change{}, missing
	}
	if err := k.requireCommits(move.Old, move.New); err != nil {
		return Change{}, err
	}
	commits, err := k.firstParents(ctx, move.New, move.Old)
	if err != nil {
		return Change{}, err
	}
	pieces := runsOf(commits, func(i int) bool { return commits[i].owner == k.owner() })
	if len(pieces) == 0 {
		return Change{}, missing
	}
	return k.joinPieces(ctx, pieces)
}
