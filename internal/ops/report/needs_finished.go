package report

import (
	"errors"
	"fmt"
	"slices"

	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
)

// finishedTask is a task that is done, or a verified one whose branch is not merged.
type finishedTask struct {
	*ops.Call
	plan   *state.Plan
	task   *plan.Task
	ref    ops.TaskRef
	commit string
}

// FinishedNeed says what keeps a task's finished work from its branch, and how to settle that.
func FinishedNeed(c *ops.Call, p *state.Plan, task string) (ops.Need, error) {
	t, err := p.Task(task)
	if err != nil {
		return ops.Need{}, err
	}
	f := finishedTask{Call: c, plan: p, task: t, ref: ops.TaskRef{Plan: p.ID, Task: task}}
	f.commit, err = tasks.FinishedCommit(c, t)
	if err != nil {
		return ops.Need{}, err
	}
	if t.Progress.Landing() {
		return f.plainNeed(), nil
	}
	for _, find := range []func() (*ops.Need, error){f.obstacle, f.approval} {
		need, err := find()
		if err != nil {
			// The rest of the list is still of use, as in a clone that lacks this task's code.
			c.Warn("cannot tell whether %s can be verified: %v", f.ref, err)
		} else if need != nil {
			return *need, nil
		}
	}
	return f.plainNeed(), nil
}

func (f finishedTask) need(kind ops.NeedKind, reason string, next ops.Next) *ops.Need {
	need := newNeed(kind, f.ref, fmt.Sprint(f.task.Progress.Epoch, f.task.Progress.Done), reason, next)
	need.Commit = f.commit
	return &need
}

// plainNeed is the need of work that nothing is known to be in the way of.
func (f finishedTask) plainNeed() ops.Need {
	progress := f.task.Progress
	switch {
	case progress.Review && !progress.Landing():
		return *f.need(ops.NeedReview, "it is done, and waits for review", f.approve())
	case progress.AwaitsMerge():
		reason := fmt.Sprintf("it is %s, and waits to be merged", progress.Status)
		return *f.need(ops.NeedMerge, reason, f.Command("merge", f.ref.String()))
	}
	return *f.need(ops.NeedReview, "it is done, and waits to be verified", f.Command("task.verify", f.ref.String()))
}

func (f finishedTask) approve() ops.Next {
	if f.commit == "" {
		return f.Command("task.approve", f.ref.String())
	}
	return f.Command("task.approve", f.ref.String(), "--commit", phrase.Short(f.commit))
}

func (f finishedTask) sendBack(reason string) ops.Next {
	return f.Command("task.reject", f.ref.String(), "--reason", reason)
}

// obstacle returns the need of work that has to change before it can land, or nil.
func (f finishedTask) obstacle() (*ops.Need, error) {
	progress := f.task.Progress
	target := f.plan.LandsOn(f.task)
	if !progress.Unlanded() {
		return f.failedCheck(func() (string, error) { return f.treeOfBranch(target) })
	}
	candidate, err := f.Workspace().Merger().Prepare(f.Ctx, progress.Branch, target)
	if conflict, ok := errors.AsType[*merge.ConflictError](err); ok {
		reason := fmt.Sprintf("it conflicts with %s in %s: send it back, or merge that branch in its worktree",
			target, phrase.Few(conflict.Files))
		return f.need(ops.NeedConflict, reason, f.sendBack("Merge "+target+" and resolve the conflicts")), nil
	}
	if errors.Is(err, merge.ErrNoBranch) { // it was done in another clone
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return f.failedCheck(func() (string, error) { return candidate.Tree, nil })
}

func (f finishedTask) treeOfBranch(branch string) (string, error) {
	tip, err := f.Workspace().Tip(branch)
	if tip == "" || err != nil {
		return "", err
	}
	return f.Workspace().TreeOf(f.Ctx, tip)
}

// failedCheck returns a need if the last verdict has failed the very tree that verifying would judge, or nil.
func (f finishedTask) failedCheck(treeToJudge func() (string, error)) (*ops.Need, error) {
	verdicts, err := f.plan.Judgements(f.ref.Task, 1)
	if err != nil || len(verdicts) == 0 || verdicts[0].Passed {
		return nil, err
	}
	configured, err := checks.At(f.Call, f.ref, settings.AtVerify)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, check := range configured {
		failed := slices.ContainsFunc(verdicts[0].Failures(), func(r judge.Result) bool { return r.Name == check.Name })
		if failed && !check.SignOff {
			names = append(names, check.Name)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	tree, err := treeToJudge()
	if err != nil || tree != verdicts[0].Tree {
		return nil, err
	}
	failure := "fails " + phrase.Count(len(names), "check") + ": " + phrase.Few(names)
	return f.need(ops.NeedFix, "it is done, and "+failure, f.sendBack("It "+failure)), nil
}

// approval returns the need of work that only a person's approval lets through, or nil.
func (f finishedTask) approval() (*ops.Need, error) {
	missing, err := checks.MissingSignOffs(f.Call, f.plan, f.ref.Task, f.commit)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		return f.need(ops.NeedSignOff, "it is done, and waits for the sign-off "+phrase.Few(missing), f.approve()), nil
	}
	objections, err := messages.Objections(f.plan, f.ref.Task)
	if err != nil || len(objections) == 0 {
		return nil, err
	}
	reason := fmt.Sprintf("it is done, and the latest %s verdict is %s: send it back, or overrule that",
		objections[0].Kind, objections[0].Verdict)
	return f.need(ops.NeedReview, reason, f.approve()), nil
}
