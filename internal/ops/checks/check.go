package checks

import (
	"cmp"
	"slices"
	"strings"

	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/lease"
	"lodestar/plan"
)

// CheckRequest runs checks now.
type CheckRequest struct {
	Task     string `json:"task,omitempty" cli:"arg" jsonschema:"the task; by default the plan of this worktree, or the checkout itself"`
	Plan     string `json:"plan,omitempty" jsonschema:"judge this plan's branch"`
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
	Explain: `Judges the worktree as it is now, with the checks that "task done", "task verify" and "merge" run, and stores the verdict.
If a blocking or required check fails it exits 5, with the results in error.details. A pass is reused for the same tree.`,
}, Func: runCheck}

func runCheck(c *ops.Call, req CheckRequest) (res CheckResult, err error) {
	at, err := ops.OneOf("at", req.At, settings.AtDone, settings.AtVerify, settings.AtMerge)
	err = cmp.Or(err, c.Identify())
	if err != nil {
		return res, err
	}
	if req.Task+req.Plan == "" {
		req.Task, req.Plan = CurrentTask(c), cmp.Or(c.Workspace().CurrentPlan(), plan.BacklogID)
	}
	ref, _, err := messages.Subject(c, messages.HandoffSubject{Task: req.Task, Plan: req.Plan})
	if err != nil {
		return res, err
	}
	s, err := standing(c, ref)
	if err != nil {
		return res, err
	}
	res = CheckResult{ref.Plan, ref.Task, judge.Verdict{Passed: true, Results: []judge.Result{}}}
	checks, err := ChecksAt(c, ref, at)
	if err != nil {
		return res, err
	}
	if len(checks) == 0 && req.SignOff+req.Override == "" {
		c.Warn("no check is set for this work: add some with config import")
		return res, nil
	}
	e, err := s.Target()
	if err == nil {
		e.Fresh, err = req.Fresh, grant(c, e, checks, req)
	}
	if err != nil {
		return res, err
	}
	j, err := RunChecks(c, e, checks, "check", s.ownLease())
	res.Verdict = j.Verdict
	return res, cmp.Or(err, checksFailed(cmp.Or(ref.Task, "the work"), j))
}

// CurrentTask returns the task whose own worktree the caller is in, or "".
func CurrentTask(c *ops.Call) (id string) {
	if branch := c.Workspace().CurrentBranch(); strings.HasPrefix(branch, plan.TaskBranchPrefix) {
		_ = c.State.ViewPlan(plan.OfBranch(branch), func(p *state.Plan) error { // a branch that no plan knows is no task's
			t, err := workspace.TaskOfBranch(p, branch)
			if t != nil {
				id = t.ID
			}
			return err
		})
	}
	return id
}

// Standing is a plan, and perhaps one of its tasks, as they were read.
type Standing struct {
	*ops.Call
	Plan plan.Plan
	Task *plan.Task
}

func standing(c *ops.Call, ref ops.TaskRef) (*Standing, error) {
	s := &Standing{Call: c}
	return s, c.State.ViewPlan(ref.Plan, func(p *state.Plan) error { return s.Load(p, ref.Task) })
}

func (s *Standing) Load(p *state.Plan, task string) (err error) {
	s.Plan, s.Task = p.Plan, nil
	if task != "" {
		s.Task, err = s.Call.TaskIn(p, task)
	}
	return err
}

func (s *Standing) Target() (*Target, error) {
	if s.Task != nil && s.Task.Progress.Done != nil {
		return FinishedWork(s.Call, &s.Plan, s.Task)
	}
	return InPlace(s.Call, &s.Plan, s.Task)
}

// ownLease returns the task's lease if the caller holds it.
func (s *Standing) ownLease() *lease.Lease {
	if s.Task == nil || s.Task.Progress.Fence(s.ActorID(), s.Env.Lease) != nil {
		return nil
	}
	return s.Task.Progress.Lease
}

// grant records a sign-off or an override for the work as it is. It lapses when the work changes.
func grant(c *ops.Call, e *Target, checks []settings.Check, req CheckRequest) error {
	name := req.SignOff + req.Override
	if name == "" {
		return nil
	}
	var names []string
	for _, check := range checks {
		names = append(names, check.Name)
	}
	i := slices.Index(names, name)
	switch {
	case req.SignOff != "" && req.Override != "":
		return ops.Refuse(ops.Usage, "--sign-off and --override exclude each other")
	case i < 0:
		return ops.UnknownName("check", name, names)
	case req.SignOff != "" && !checks[i].SignOff:
		return ops.Refuse(ops.InvalidInput, "check %s asks for no sign-off", name)
	case req.SignOff != "" && (c.Env.Agent != "" || c.Env.Served):
		return ops.Refuse(ops.InvalidInput, "a sign-off is a person's, given on the command line without --agent or LODESTAR_AGENT")
	case req.Override != "" && checks[i].Severity != settings.Advisory:
		return ops.Refuse(ops.InvalidInput, "check %s is %s, and only an advisory check can be overridden", name, checks[i].Level())
	case req.Override != "" && checks[i].SignOff:
		return ops.Refuse(ops.InvalidInput, "check %s is a person's sign-off, which an override cannot stand in for", name)
	case req.Override != "" && strings.TrimSpace(req.Reason) == "":
		return ops.Refuse(ops.InvalidInput, "overriding a check needs --reason")
	}
	by := state.Handle(c.ActorID())
	if req.SignOff != "" || by == "" {
		by, _ = c.Workspace().Git().Line(c.Ctx, "config", "user.name") // it may not be set
	}
	return c.State.UpdatePlan(c.Ctx, e.ref.Plan, func(p *state.Plan) error {
		p.Describe(state.Event{Op: c.OpName, Summary: "grant a check on " + cmp.Or(e.ref.Task, p.ID), Task: e.ref.Task})
		return p.PutGrant(e.ref.Task, state.Grant{Check: name, Tree: e.own, By: cmp.Or(by, "a person"), Reason: req.Reason})
	})
}
