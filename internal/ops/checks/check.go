package checks

import (
	"cmp"

	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
)

// CheckRequest runs checks now.
type CheckRequest struct {
	Task     string `json:"task,omitempty" cli:"arg" jsonschema:"the task; by default the plan of this worktree, or the checkout itself"`
	Plan     string `json:"plan,omitempty" jsonschema:"check this plan's branch"`
	At       string `json:"at,omitempty" value:"MOMENT" jsonschema:"only the checks for done, verify or merge"`
	Fresh    bool   `json:"fresh,omitempty" jsonschema:"run checks again that have passed on this tree"`
	SignOff  string `json:"sign_off,omitempty" value:"CHECK" jsonschema:"as a person, sign the work off for this check"`
	Override string `json:"override,omitempty" value:"CHECK" jsonschema:"accept the failure of this advisory check; it needs a reason"`
	Reason   string `json:"reason,omitempty" cli:"text" jsonschema:"why the check is overridden or signed off"`
}

// Judgement is a verdict as it is stored.
type Judgement = state.Judgement

// CheckResult is a verdict that passed.
type CheckResult struct {
	Plan   string `json:"plan"`
	TaskID string `json:"task_id,omitempty"`
	judge.Verdict
}

// Check runs the checks on demand.
var Check = ops.Op[CheckRequest, CheckResult]{Info: ops.Info{
	Name: "check", Effect: ops.Writes, Summary: "Run the checks on a task's or a plan's work",
	Explain: `Checks are the project's tests, linters and other conditions for accepting work. This runs those of "task done", "task verify" and "merge" on the worktree as it is now, and stores the result.
If a blocking or required check fails it exits 5, with the results in error.details. A pass is reused for the same tree.`,
}, Func: runCheck}

func runCheck(c *ops.Call, req CheckRequest) (res CheckResult, err error) {
	at, err := ops.OneOf("at", req.At, settings.AtDone, settings.AtVerify, settings.AtMerge)
	if err != nil {
		return res, err
	}
	if err := c.Identify(); err != nil {
		return res, err
	}
	if req.Task == "" && req.Plan == "" {
		req.Task = CurrentTask(c)
		req.Plan = cmp.Or(c.Workspace().CurrentPlan(), plan.BacklogID)
	}
	ref, _, err := messages.ResolveSubject(c, messages.HandoffSubject{Task: req.Task, Plan: req.Plan})
	if err != nil {
		return res, err
	}
	subject := &Subject{Call: c}
	err = c.State.ViewPlan(ref.Plan, func(p *state.Plan) error { return subject.Load(p, ref.Task) })
	if err != nil {
		return res, err
	}
	res = CheckResult{Plan: ref.Plan, TaskID: ref.Task, Verdict: judge.Verdict{Passed: true, Results: []judge.Result{}}}
	checks, err := At(c, ref, at)
	if err != nil {
		return res, err
	}
	granting := req.SignOff != "" || req.Override != ""
	if len(checks) == 0 && !granting {
		c.Warn("no check is set for this work: add some with config import")
		return res, nil
	}
	target, err := subject.Target()
	if err != nil {
		return res, err
	}
	target.Fresh = req.Fresh
	if granting {
		if err := grant(c, target, checks, req); err != nil {
			return res, err
		}
	}
	judgement, err := RunChecks(c, target, checks, "check", subject.ownLease())
	res.Verdict = judgement.Verdict
	if err != nil {
		return res, err
	}
	return res, requirePassed(cmp.Or(ref.Task, "the work"), judgement)
}
