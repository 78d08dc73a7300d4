package ops

import (
	"cmp"
	"slices"
	"strings"

	"lodestar/internal/judge"
	"lodestar/internal/settings"
	"lodestar/internal/state"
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
var Check = Op[CheckRequest, CheckResult]{Info{
	Name: "check", Effect: Writes, Summary: "Run the checks on a task's or a plan's work",
	Explain: `Judges the worktree as it is now, with the checks that "task done", "task verify" and "merge" run, and stores the verdict.
If a blocking or required check fails it exits 5, with the results in error.details. A pass is reused for the same tree.`,
}, runCheck}

func runCheck(c *call, req CheckRequest) (res CheckResult, err error) {
	at, err := oneOf("at", req.At, settings.AtDone, settings.AtVerify, settings.AtMerge)
	if err = cmp.Or(err, c.identify()); err != nil {
		return res, err
	}
	if req.Task+req.Plan == "" {
		req.Task, req.Plan = c.currentTask(), cmp.Or(c.currentPlan(), plan.BacklogID)
	}
	ref, _, err := c.subject(HandoffSubject{Task: req.Task, Plan: req.Plan})
	if err != nil {
		return res, err
	}
	s, err := c.standing(ref)
	if err != nil {
		return res, err
	}
	res = CheckResult{ref.plan, ref.task, judge.Verdict{Passed: true, Results: []judge.Result{}}}
	checks, err := c.checksAt(ref, at)
	if err != nil {
		return res, err
	}
	if len(checks) == 0 && req.SignOff+req.Override == "" {
		c.warn("no check is set for this work: add some with config import")
		return res, nil
	}
	e, err := s.exhibit()
	if err == nil {
		e.fresh, err = req.Fresh, c.grant(e, checks, req)
	}
	if err != nil {
		return res, err
	}
	j, err := c.hear(e, checks, "check", s.ownLease())
	res.Verdict = j.Verdict
	return res, cmp.Or(err, checksFailed(cmp.Or(ref.task, "the work"), j))
}

// currentTask returns the task whose own worktree the caller is in, or "".
func (c *call) currentTask() (id string) {
	if branch := c.currentBranch(); strings.HasPrefix(branch, plan.TaskBranchPrefix) {
		_ = c.state.ViewPlan(plan.OfBranch(branch), func(p *state.Plan) error { // a branch that no plan knows is no task's
			t, err := taskOfBranch(p, branch)
			if t != nil {
				id = t.ID
			}
			return err
		})
	}
	return id
}

// standing is a plan, and perhaps one of its tasks, as they were read.
type standing struct {
	*call
	plan plan.Plan
	task *plan.Task
}

func (c *call) standing(ref taskRef) (*standing, error) {
	s := &standing{call: c}
	return s, c.state.ViewPlan(ref.plan, func(p *state.Plan) error { return s.load(p, ref.task) })
}

func (s *standing) load(p *state.Plan, task string) (err error) {
	if s.plan, s.task = p.Plan, nil; task != "" {
		s.task, err = s.call.task(p, task)
	}
	return err
}

func (s *standing) exhibit() (*exhibit, error) {
	if s.task != nil && s.task.Progress.Done != nil {
		return s.finishedWork(&s.plan, s.task)
	}
	return s.inPlace(&s.plan, s.task)
}

// ownLease returns the task's lease if the caller holds it.
func (s *standing) ownLease() *lease.Lease {
	if s.task == nil || s.task.Progress.Fence(s.actorID(), s.env.Lease) != nil {
		return nil
	}
	return s.task.Progress.Lease
}

// grant records a sign-off or an override for the work as it is. It lapses when the work changes.
func (c *call) grant(e *exhibit, checks []settings.Check, req CheckRequest) error {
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
		return refuse(Usage, "--sign-off and --override exclude each other")
	case i < 0:
		return missing("check", name, names)
	case req.SignOff != "" && !checks[i].SignOff:
		return refuse(InvalidInput, "check %s asks for no sign-off", name)
	case req.SignOff != "" && (c.env.Agent != "" || c.env.Served):
		return refuse(InvalidInput, "a sign-off is a person's, given on the command line without --agent or LODESTAR_AGENT")
	case req.Override != "" && checks[i].Severity != settings.Advisory:
		return refuse(InvalidInput, "check %s is %s, and only an advisory check can be overridden", name, checks[i].Level())
	case req.Override != "" && checks[i].SignOff:
		return refuse(InvalidInput, "check %s is a person's sign-off, which an override cannot stand in for", name)
	case req.Override != "" && strings.TrimSpace(req.Reason) == "":
		return refuse(InvalidInput, "overriding a check needs --reason")
	}
	by := state.Handle(c.actorID())
	if req.SignOff != "" || by == "" {
		by, _ = c.git().Line(c.ctx, "config", "user.name") // it may not be set
	}
	return c.state.UpdatePlan(c.ctx, e.ref.plan, func(p *state.Plan) error {
		p.Describe(state.Event{Op: c.op, Summary: "grant a check on " + cmp.Or(e.ref.task, p.ID), Task: e.ref.task})
		return p.PutGrant(e.ref.task, state.Grant{Check: name, Tree: e.own, By: cmp.Or(by, "a person"), Reason: req.Reason})
	})
}
