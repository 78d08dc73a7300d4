package plan

import (
	"fmt"
	"strings"
)

// The names of Lodestar's branches start with these.
const (
	BranchPrefix     = "lodestar/impl/"
	TaskBranchPrefix = "lodestar/task/"
)

// Branch returns the name of the plan's implementation branch.
func (p *Plan) Branch() string { return BranchPrefix + p.ID }

// TaskBranch returns the name of a task's own branch. Each takeover gets a new one; the first attempt is 1.
func (p *Plan) TaskBranch(task string, attempt int) string {
	if attempt > 1 {
		task = fmt.Sprintf("%s--%d", task, attempt)
	}
	return TaskBranchPrefix + p.ID + "/" + task
}

// LandsOn returns the branch that a task's own branch is squashed onto: the plan's, or a backlog task's target.
func (p *Plan) LandsOn(t *Task) string {
	if t.Progress.Target != nil {
		return t.Progress.Target.Branch
	}
	return p.Branch()
}

// For returns the plan as one task sees it. The backlog has no target, base or beginning, so a task with a branch of
// its own supplies them. The result is not for storing.
func (p *Plan) For(t *Task) Plan {
	seen := *p
	if target := t.Progress.Target; target != nil {
		seen.Life.Target = target.Branch
		seen.Life.Base = target.Base
		seen.Created = target.Since
	}
	return seen
}

// AwaitsMerge reports whether a backlog task is done or verified, with work on its own branch that its target lacks.
func (p *Progress) AwaitsMerge() bool {
	return p.Target != nil && p.Unlanded() && (p.Status == Done || p.Status == Verified)
}

// OfBranch returns the id of the plan that a branch belongs to, or "".
func OfBranch(branch string) string {
	if id, ok := strings.CutPrefix(branch, BranchPrefix); ok {
		return id
	}
	if rest, ok := strings.CutPrefix(branch, TaskBranchPrefix); ok {
		id, _, _ := strings.Cut(rest, "/")
		return id
	}
	return ""
}

// RenamedBranch returns the name of a branch after a plan has changed its id. Other branches keep theirs.
func RenamedBranch(branch, from, to string) string {
	if branch == BranchPrefix+from {
		return BranchPrefix + to
	}
	if task, ok := strings.CutPrefix(branch, TaskBranchPrefix+from+"/"); ok {
		return TaskBranchPrefix + to + "/" + task
	}
	return branch
}

// RenamedTaskBranch returns the name of a task's own branch after the task has changed its id. Other branches keep
// theirs.
func RenamedTaskBranch(branch, from, to string) string {
	prefix := TaskBranchPrefix + OfBranch(branch) + "/"
	if attempt, ok := strings.CutPrefix(branch, prefix+from); ok && (attempt == "" || strings.HasPrefix(attempt, "--")) {
		return prefix + to + attempt
	}
	return branch
}
