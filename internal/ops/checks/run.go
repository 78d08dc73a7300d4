package checks

import (
	"cmp"
	"strings"

	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/shell"
	"lodestar/internal/state"
	"lodestar/lease"
)

// At returns the checks for a task, or for a plan if the task is empty. The empty moment stands for any.
func At(c *ops.Call, ref ops.TaskRef, at settings.Moment) ([]settings.Check, error) {
	config, err := c.Open()
	if err != nil {
		return nil, err
	}
	return config.ChecksAt(ref.Plan, ref.Task, at), nil
}

// RunChecks runs checks on a target and stores the verdict. A lease that is given is kept alive meanwhile.
func RunChecks(
	c *ops.Call, target *Target, checks []settings.Check, occasion string, held *lease.Lease,
) (state.Judgement, error) {
	defer target.close()
	judgement, err := judgeTarget(c, target, checks, occasion, held)
	if err != nil {
		return judgement, err
	}
	// A worktree that changed while it was judged has not shown that its earlier tree passes.
	err = storeJudgement(c, target.ref, &judgement, target.isUnchanged())
	return judgement, err
}

// judgeTarget runs checks, and stores nothing.
func judgeTarget(
	c *ops.Call, target *Target, checks []settings.Check, occasion string, held *lease.Lease,
) (state.Judgement, error) {
	config, err := c.Open()
	if err != nil {
		return state.Judgement{}, err
	}
	runner := judge.Judge{Agent: config.Judge.Agent, Servers: config.LanguageServers}
	for _, command := range runner.Commands(checks) {
		if err := c.RequireTrust(command.Source, command.Run); err != nil {
			return state.Judgement{}, err
		}
	}
	ctx, stop := c.KeepAlive(target.ref, held)
	judgement := state.Judgement{Occasion: occasion, By: c.ActorID()}
	judgement.Verdict, err = runner.Run(ctx, checks, target)
	if lost := stop(); lost != nil {
		return judgement, lost
	}
	return judgement, err
}

// CheckoutEnv gives a check the slot of the checkout that it runs in.
func (t *Target) CheckoutEnv(dir string) ([]string, error) {
	given, err := t.Workspace().SlotFor(t.Ctx, dir)
	return given.Env(), err
}

// storeJudgement stores a verdict, and warns of the advisory checks that failed in it.
func storeJudgement(c *ops.Call, ref ops.TaskRef, judgement *state.Judgement, reusable bool) error {
	for _, r := range judgement.Results {
		if r.Status == judge.Failed && r.Severity == settings.Advisory {
			c.Warn("advisory check %s failed: %s", r.Name, shell.LastLines(r.Output, 3))
		}
	}
	outcome := "failed"
	if judgement.Passed {
		outcome = "passed"
	}
	return c.State.UpdatePlan(c.Ctx, ref.Plan, func(p *state.Plan) error {
		p.Describe(c.Event(ref.Task, "judge %s at %s: %s", cmp.Or(ref.Task, p.ID), judgement.Occasion, outcome))
		return p.PutJudgement(ref.Task, judgement, reusable)
	})
}

// requirePassed refuses work whose judgement has failures, and names them.
func requirePassed(what string, judgement state.Judgement) error {
	var names []string
	for _, r := range judgement.Failures() {
		names = append(names, r.Name)
	}
	if len(names) == 0 {
		return nil
	}
	count := phrase.Count(len(names), "check")
	return ops.Refuse(ops.CheckFailed, "%s failed %s: %s", what, count, strings.Join(names, ", ")).
		With(ops.Details{Results: judgement.Results, Tree: judgement.Tree})
}
