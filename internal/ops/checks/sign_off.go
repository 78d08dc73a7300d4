package checks

import (
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
)

// SignOffs returns the sign-offs that a task needs to land, or that a plan needs to be merged if the task is empty.
func SignOffs(c *ops.Call, ref ops.TaskRef) ([]settings.Check, error) {
	atMerge, err := At(c, ref, settings.AtMerge)
	if err != nil {
		return nil, err
	}
	atVerify, err := At(c, ref, settings.AtVerify)
	if err != nil {
		return nil, err
	}
	selected := atVerify
	if ref.Task == "" {
		selected = atMerge
	} else if ref.Plan == plan.BacklogID { // its landing is also a merge
		selected = append(selected, atMerge...)
	}
	var signOffs []settings.Check
	for _, check := range selected {
		listed := slices.ContainsFunc(signOffs, func(other settings.Check) bool { return other.Name == check.Name })
		if check.SignOff && check.Level().Decisive() && !listed {
			signOffs = append(signOffs, check)
		}
	}
	return signOffs, nil
}

// MissingSignOffs names the sign-offs that nobody has given for the work in a commit.
func MissingSignOffs(c *ops.Call, p *state.Plan, task, commit string) (names []string, err error) {
	signOffs, err := SignOffs(c, ops.TaskRef{Plan: p.ID, Task: task})
	if err != nil || len(signOffs) == 0 {
		return nil, err
	}
	var tree string
	if commit != "" {
		tree, err = c.Workspace().TreeOf(c.Ctx, commit)
		if err != nil {
			return nil, err
		}
	}
	grants, err := p.Grants(task)
	for _, check := range signOffs {
		if !slices.ContainsFunc(grants, func(g state.Grant) bool { return g.Check == check.Name && g.Tree == tree }) {
			names = append(names, check.Name)
		}
	}
	return names, err
}

// SignOffTask gives, as a person, every sign-off that a finished task still needs, and returns their names.
func SignOffTask(c *ops.Call, p *plan.Plan, t *plan.Task, commit string) (names []string, err error) {
	signOffs, err := SignOffs(c, ops.TaskRef{Plan: p.ID, Task: t.ID})
	if err != nil || len(signOffs) == 0 {
		return nil, err
	}
	var target *Target
	if t.Progress.Unlanded() { // edits in its worktree are not what would land
		target, err = atCommit(c, p, t, commit, commit, commit)
	} else {
		target, err = FinishedWork(c, p, t)
	}
	if err != nil {
		return nil, err
	}
	for _, check := range signOffs {
		if _, given := target.Granted(check.Name); given {
			continue
		}
		if err := grant(c, target, signOffs, CheckRequest{SignOff: check.Name}); err != nil {
			return nil, err
		}
		names = append(names, check.Name)
	}
	return names, nil
}

// RequireFitForReview refuses a finished task that fails a check for verifying it, other than a sign-off. A task with
// a branch of its own is judged as the candidate for its landing, and any other has none.
func RequireFitForReview(c *ops.Call, p *plan.Plan, t *plan.Task, candidate *merge.Candidate) error {
	selected, err := At(c, ops.TaskRef{Plan: p.ID, Task: t.ID}, settings.AtVerify)
	selected = slices.DeleteFunc(selected, func(check settings.Check) bool { return check.SignOff })
	if err != nil || len(selected) == 0 {
		return err
	}
	target, err := workToVerify(c, p, t, candidate)
	if err != nil {
		return err
	}
	judgement, err := RunChecks(c, target, selected, string(settings.AtVerify), nil)
	if err != nil {
		return err
	}
	return requirePassed(t.ID, judgement)
}

func workToVerify(c *ops.Call, p *plan.Plan, t *plan.Task, candidate *merge.Candidate) (*Target, error) {
	if candidate == nil {
		return FinishedWork(c, p, t)
	}
	commit, err := c.Workspace().CommitForChecks(c.Ctx, *candidate)
	if err != nil {
		return nil, err
	}
	return atCommit(c, p, t, commit, candidate.Old, candidate.Source)
}
