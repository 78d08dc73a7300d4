package checks

import (
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
)

// Stacked is a task's commit in a batch of landings, with the call that asked for it.
//
// No failure in a batch is stored. The task that is to blame stores its own, once the commits below it have landed.
type Stacked struct {
	Call      *ops.Call
	Plan      *plan.Plan
	Task      *plan.Task
	Candidate merge.Candidate
}

func (s Stacked) ref() ops.TaskRef { return ops.TaskRef{Plan: s.Plan.ID, Task: s.Task.ID} }

// checks returns the task's checks at verify: those that one run on a batch can stand for, and the rest.
func (s Stacked) checks() (common, own []settings.Check, err error) {
	config, err := s.Call.Open()
	if err != nil {
		return nil, nil, err
	}
	for _, check := range config.ChecksAt(s.Plan.ID, s.Task.ID, settings.AtVerify) {
		if looksOnlyAtTree(check) && !hasCheck(config.ChecksFor[s.ref().String()], check.Name) {
			common = append(common, check)
		} else {
			own = append(own, check)
		}
	}
	return common, own, nil
}

// looksOnlyAtTree reports whether a check comes out the same on one tree, whichever task it is run for.
func looksOnlyAtTree(check settings.Check) bool {
	namesTask := strings.Contains(check.Run, "LODESTAR_TASK") || strings.Contains(check.Run, "LODESTAR_BASE")
	return check.Run != "" && !namesTask
}

func hasCheck(checks []settings.Check, name string) bool {
	return slices.ContainsFunc(checks, func(check settings.Check) bool { return check.Name == name })
}

// judge runs checks on the task's commit, as the work since base.
func (s Stacked) judge(checks []settings.Check, base string) (state.Judgement, error) {
	target, err := atCommit(s.Call, s.Plan, s.Task, s.Candidate.Commit, base, s.Candidate.Source)
	if err != nil {
		return state.Judgement{}, err
	}
	defer target.close()
	return judgeTarget(s.Call, target, checks, string(settings.AtVerify), nil)
}

func (s Stacked) store(judgement state.Judgement) error {
	judgement.By = s.Call.ActorID()
	return storeJudgement(s.Call, s.ref(), &judgement, true)
}

// RequireOwnChecks refuses a commit that fails a check which belongs to its task, or looks at what the task changed.
func (s Stacked) RequireOwnChecks() error {
	_, own, err := s.checks()
	if err != nil || len(own) == 0 {
		return err
	}
	judgement, err := s.judge(own, s.Candidate.Old)
	if err != nil {
		return err
	}
	if err := requirePassed(s.Task.ID, judgement); err != nil {
		return err
	}
	return s.store(judgement)
}

// CountPassing runs the checks that a batch has in common on its top, and bisects if they fail. The first n tasks may
// land, since the commit of the last of them has passed. The one after them, if any, is the first to fail, and failure
// is the verdict on its commit. That is nil if the verdict includes a check which the task has replaced.
func CountPassing(batch []Stacked) (n int, failure *state.Judgement, err error) {
	common, err := commonChecks(batch)
	if err != nil || len(common) == 0 {
		return len(batch), nil, err
	}
	var passed state.Judgement
	failing := len(batch) + 1
	for size := len(batch); size > n; size = (n + failing) / 2 {
		judgement, err := batch[size-1].judge(common, batch[0].Candidate.Old)
		if err != nil {
			return 0, nil, err
		}
		if judgement.Passed {
			n, passed = size, judgement
		} else {
			failing, failure = size, &judgement
		}
	}
	for _, s := range batch[:n] {
		if err := s.store(passed); err != nil {
			return 0, nil, err
		}
	}
	if failure == nil {
		return n, nil, nil
	}
	itsOwn, _, err := batch[n].checks()
	if err != nil || len(itsOwn) < len(common) {
		return n, nil, err
	}
	return n, failure, nil
}

// Refuse stores the failure that CountPassing found in the task's commit, and returns the refusal for it.
func (s Stacked) Refuse(failure state.Judgement) error {
	target, err := atCommit(s.Call, s.Plan, s.Task, s.Candidate.Commit, s.Candidate.Old, s.Candidate.Source)
	if err != nil {
		return err
	}
	if err := s.store(failure); err != nil {
		return err
	}
	refusal := ops.Classify(requirePassed(target.describe(), failure))
	return refusal.Try(reproduce(s.Call, s.Plan, s.Task, settings.AtVerify, target.includesOtherWork())...)
}

func commonChecks(batch []Stacked) (all []settings.Check, err error) {
	for _, s := range batch {
		common, _, err := s.checks()
		if err != nil {
			return nil, err
		}
		for _, check := range common {
			if !hasCheck(all, check.Name) {
				all = append(all, check)
			}
		}
	}
	return all, nil
}
