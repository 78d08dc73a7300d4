package landings

import (
	"cmp"
	"strings"

	"lodestar/internal/failpoint"
	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/targets"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
	"lodestar/worktree"
)

// Merge is the merge command: plans.Merge for a plan, and MergeTask for a backlog task.
var Merge = ops.Op[merges.MergeRequest, merges.MergeResult]{Info: mergeInfo(), Func: runMerge}

func mergeInfo() ops.Info {
	info := merges.Merge.Info
	info.Explain += `
"merge backlog/TASK" does the same for a backlog task that was claimed with --worktree and is done, and verifies it.`
	return info
}

func runMerge(c *ops.Call, req merges.MergeRequest) (merges.MergeResult, error) {
	if strings.HasPrefix(req.Plan, plan.BacklogID+"/") {
		return MergeTask(c, req)
	}
	return merges.Merge.Func(c, req)
}

// taskMerge is what a landing has to know when it is a backlog task's merge.
type taskMerge struct {
	req merges.MergeRequest
	res merges.MergeResult
	// target is set by findTarget.
	target *targets.Target
	// deferrals ends the text of the commit.
	deferrals string
}

// MergeTask puts a backlog task's own branch on its target as one commit. It is a landing that only this command makes.
func MergeTask(c *ops.Call, req merges.MergeRequest) (merges.MergeResult, error) {
	w := &Work{message: req.Message, merge: &taskMerge{req: req}}
	err := mergeTask(c, w)
	return w.merge.res, err
}

// mergeTask is the list of the steps of MergeTask, which follow it in order.
func mergeTask(c *ops.Call, w *Work) error {
	req := w.merge.req
	if err := readMergeRequest(c, w); err != nil {
		return err
	}
	if err := c.ViewTask(w.Ref, func(p *state.Plan, t *plan.Task) error { return loadMerge(c, w, p, t) }); err != nil {
		return err
	}
	if _, err := leaveToSupervisor(c, w); err != nil {
		return err
	}
	if err := findTarget(c, w); err != nil {
		return err
	}
	interrupted := w.task.Progress.Landing()
	switch {
	case req.DryRun && interrupted:
		return ops.Refuse(ops.WrongState, "the merge of %s is not finished", w.Ref).Try(landAgain(c, w))
	case req.As != "" && !interrupted:
		return settleByReview(c, w)
	case req.DryRun:
		return previewMerge(c, w)
	case req.Continue && !interrupted:
		return ops.Refuse(ops.WrongState, "%s has no merge in progress", w.Ref).Try(landAgain(c, w))
	case req.Abort:
		moved, err := abortMerge(c, w)
		if !moved || err != nil {
			return err
		}
	case w.merge.target.Via == settings.ViaPR && !interrupted:
		return settleByReview(c, w)
	}
	if err := squashTask(c, w); err != nil {
		return err
	}
	if !w.merge.finished() { // another process was first
		return alreadyMerged(c, w)
	}
	return c.State.ViewPlan(w.plan.ID, func(p *state.Plan) error {
		c.Suggest(plans.NextForPlan(c, ops.SummarizePlan(p))...)
		return nil
	})
}

func (m *taskMerge) finished() bool { return m.res.State == plan.Merged }

// readMergeRequest checks the flags, and finds the task.
func readMergeRequest(c *ops.Call, w *Work) (err error) {
	req := w.merge.req
	req.NoSquash = false // one task makes one commit either way
	if req.Force && req.As == "" {
		return ops.Refuse(ops.Usage, "the merge of a backlog task takes --force only with --as")
	}
	if err := merges.CheckMergeFlags(req); err != nil {
		return err
	}
	w.allow, err = c.AllowedPaths(req.AllowRequest)
	if err != nil {
		return err
	}
	w.Ref, err = c.LocateAs(req.Plan)
	return err
}

// loadMerge reads a task that may be merged.
func loadMerge(c *ops.Call, w *Work, p *state.Plan, t *plan.Task) (err error) {
	w.load(p, t)
	n := p.Node(t.ID)
	status := p.Status(n)
	show := c.Command("task.show", w.Ref.String())
	switch {
	case t.Progress.Landed != "":
		return alreadyMerged(c, w)
	case t.Progress.Done == nil || status == plan.Cancelled:
		return ops.Refuse(ops.WrongStatus, "cannot merge %s: it is %s, and has to be done first", w.Ref, status).
			With(ops.Details{Status: status}).Try(show)
	case !t.Progress.AwaitsMerge():
		const message = "cannot merge %s: it was claimed without --worktree, so it has no branch of its own"
		return ops.Refuse(ops.WrongState, message, w.Ref).Try(show)
	}
	res := &w.merge.res
	*res = merges.MergeResult{PlanID: p.ID, TaskID: t.ID, State: p.State(), Target: w.landsOn(), Cleanup: []ops.Cleanup{}}
	res.Shortfall, err = plans.ReadShortfall(p, []*plan.Node{n})
	w.merge.deferrals = plans.DescribeDeferrals(res.Deferred)
	return err
}

func alreadyMerged(c *ops.Call, w *Work) error {
	commit := w.task.Progress.LandingCommit()
	made := cmp.Or(phrase.Short(commit), "it changed nothing")
	return ops.Refuse(ops.AlreadyMerged, "%s is already merged into %s (%s)", w.Ref, w.landsOn(), made).
		With(ops.Details{Commit: commit}).Try(c.Command("task.show", w.Ref.String()))
}

// previewMerge reports what the merge and its clean-up would do.
func previewMerge(c *ops.Call, w *Work) error {
	doneBy, err := reloadForLanding(c, w)
	if err != nil {
		return err
	}
	if err := requireLandable(c, w); err != nil {
		return err
	}
	candidate, stats, err := trySquash(c, w)
	if err != nil {
		return cannotLand(c, w, err)
	}
	res := &w.merge.res
	res.DryRun = true
	res.Empty = candidate.Empty
	res.Message, err = landingMessage(c, w, doneBy)
	if err != nil {
		return err
	}
	for _, stat := range stats {
		res.Files = append(res.Files, merges.FileStat(stat))
	}
	if !w.merge.req.Keep {
		removal := worktree.Removal{Branch: w.task.Progress.Branch, Merged: candidate.Source, DryRun: true}
		res.Cleanup = append(res.Cleanup, c.RemoveBranch(removal))
	}
	c.Suggest(landAgain(c, w))
	return nil
}

// trySquash refuses as the squash would, and makes no commit.
func trySquash(c *ops.Call, w *Work) (merge.Candidate, []merge.FileStat, error) {
	candidate, err := w.merge.target.Preview(w.task.Progress.Branch)
	if err != nil {
		return candidate, nil, err
	}
	uncommitted := merge.Candidate{Old: candidate.Old, Source: candidate.Source, Commit: candidate.Tree}
	if err := admitLanding(c, w, uncommitted); err != nil {
		return candidate, nil, err
	}
	stats, err := c.Workspace().Merger().Stat(c.Ctx, candidate)
	return candidate, stats, err
}

// abortMerge withdraws an interrupted merge, unless the target has moved, since others may have built on it.
func abortMerge(c *ops.Call, w *Work) (moved bool, err error) {
	unlock, err := lockMovesFor(c, w)
	if err != nil {
		return false, err
	}
	defer unlock()
	if _, err := reloadForLanding(c, w); err != nil {
		return false, err
	}
	if !w.task.Progress.Landing() {
		c.Warn("%s has no merge in progress", w.Ref)
		return false, nil
	}
	move := w.task.Progress.Move
	moved, err = w.merge.target.Resume(move)
	switch {
	case err != nil && moved:
		return true, halfLanded(c, w, err)
	case err != nil:
		return false, cannotLand(c, w, err)
	case !moved:
		return false, withdrawIntent(c, w)
	}
	c.Warn("%s had already moved, so the merge was finished instead; to undo it: git revert %s",
		w.landsOn(), phrase.Short(move.New))
	return true, nil
}

// cleanUpMerged removes the task's branch and worktree once the target has moved, and fills in the result.
func cleanUpMerged(c *ops.Call, w *Work, move *plan.Move) error {
	if err := failpoint.Hit("merge.cleanup"); err != nil {
		return err
	}
	res := &w.merge.res
	res.State = plan.Merged
	res.Empty = move.New == move.Old
	if !res.Empty {
		res.Commit = move.New
	}
	if !w.merge.req.Keep {
		res.Cleanup = append(res.Cleanup, c.CleanUp(w.task.Progress.Branch, move.Source))
	}
	return failpoint.Hit("merge.conclude")
}

// mergeAgain returns the command for another run with the same choices and this message.
func mergeAgain(c *ops.Call, w *Work, message string) ops.Next {
	args := append([]string{w.Ref.String()}, ops.AllowFlags(w.allow)...)
	if w.merge.req.Keep {
		args = append(args, "--keep")
	}
	if w.merge.req.Push {
		args = append(args, "--push")
	}
	if w.merge.req.PR {
		args = append(args, "--pr")
	}
	if w.merge.req.As != "" {
		args = append(args, "--as="+w.merge.req.As)
	}
	if message != "" {
		args = append(args, "--message="+message)
	}
	return c.Command("merge", args...)
}
