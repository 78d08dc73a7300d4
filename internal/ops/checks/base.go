package checks

import (
	"slices"
	"strings"

	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/settings"
)

// FailuresOnBase runs one of the plan's commands on the branch that the task lands on, and returns its result if it
// fails. A check that looks at a task or at its change says nothing about that branch, and is not run.
func (s *Subject) FailuresOnBase(name string) ([]judge.Result, error) {
	checks, err := At(s.Call, ops.TaskRef{Plan: s.Plan.ID}, "")
	if err != nil {
		return nil, err
	}
	checks = slices.DeleteFunc(slices.Clone(checks), func(check settings.Check) bool {
		return check.Name != name || check.Run == "" || strings.Contains(check.Run, "LODESTAR_")
	})
	if len(checks) == 0 {
		return nil, nil
	}
	tip, err := s.Workspace().Tip(s.Plan.LandsOn(s.Task))
	if err != nil {
		return nil, err
	}
	target, err := atCommit(s.Call, &s.Plan, nil, tip, tip, tip)
	if err != nil {
		return nil, err
	}
	judgement, err := RunChecks(s.Call, target, checks, "base", nil)
	return judgement.Failures(), err
}
