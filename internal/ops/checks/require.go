package checks

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/settings"
	"lodestar/lease"
	"lodestar/merge"
	"lodestar/plan"
)

// RequirePassing refuses work that fails the checks of a moment. Where there are none, it looks at no code.
func RequirePassing(
	c *ops.Call, ref ops.TaskRef, at settings.Moment, held *lease.Lease, findWork func() (*Target, error),
) error {
	checks, err := At(c, ref, at)
	if err != nil || len(checks) == 0 {
		return err
	}
	target, err := findWork()
	if err != nil {
		return err
	}
	judgement, err := RunChecks(c, target, checks, string(at), held)
	if err != nil {
		return err
	}
	return requirePassed(target.describe(), judgement)
}

// describe names what was judged, as the subject of a refusal.
func (t *Target) describe() string {
	what := cmp.Or(t.ref.Task, "plan "+t.ref.Plan)
	if t.includesOtherWork() {
		what += ", merged with what its target has gained,"
	}
	return what
}

// CandidateCheck returns what judges exactly the commit that a landing, or for nil a merge, would make. A backlog
// task's landing is also a merge, and has to pass the checks of both.
func CandidateCheck(c *ops.Call, p *plan.Plan, t *plan.Task, held *lease.Lease) func(merge.Candidate) error {
	return func(candidate merge.Candidate) error {
		if t != nil {
			err := candidateCheckAt(c, p, t, held, settings.AtVerify)(candidate)
			if err != nil || !p.IsBacklog() {
				return err
			}
		}
		return candidateCheckAt(c, p, t, held, settings.AtMerge)(candidate)
	}
}

func candidateCheckAt(
	c *ops.Call, p *plan.Plan, t *plan.Task, held *lease.Lease, at settings.Moment,
) func(merge.Candidate) error {
	ref := ops.TaskRef{Plan: p.ID}
	if t != nil {
		ref.Task = t.ID
	}
	return func(candidate merge.Candidate) error {
		var target *Target
		err := RequirePassing(c, ref, at, held, func() (_ *Target, err error) {
			if t == nil && candidate.Commit == candidate.Source { // the branch by itself, as for a pull request
				candidate.Old, err = c.Workspace().ForkPoint(c.Ctx, p)
				if err != nil {
					return nil, err
				}
			}
			target, err = atCommit(c, p, t, candidate.Commit, candidate.Old, candidate.Source)
			return target, err
		})
		if ops.HasCode(err, ops.CheckFailed) {
			return ops.Classify(err).Try(reproduce(c, p, t, at, target.includesOtherWork())...)
		}
		return err
	}
}

// reproduce returns the commands that show a candidate's failure in the worktree where it can be mended.
func reproduce(c *ops.Call, p *plan.Plan, t *plan.Task, at settings.Moment, behind bool) (next []ops.Next) {
	if t == nil {
		if behind {
			next = append(next, c.Command("plan.refresh", p.ID))
		}
		return append(next, c.Command("check", "--plan", p.ID, "--at", string(at)))
	}
	if dir := c.WorktreeForHint(t.Progress.Branch); behind && dir != "" {
		next = append(next, ops.GitCmd(dir, "merge", "--no-edit", p.LandsOn(t)))
	}
	ref := ops.TaskRef{Plan: p.ID, Task: t.ID}
	return append(next, c.Command("check", ref.String(), "--at", string(at)))
}
