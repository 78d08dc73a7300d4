package checks

import (
	"cmp"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/shell"
	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/merge"
	"lodestar/plan"
)

// ChecksAt returns the checks for a task, or for a plan if the task is empty. The empty moment stands for any.
func ChecksAt(c *ops.Call, ref ops.TaskRef, at settings.Moment) ([]settings.Check, error) {
	config, err := c.Open()
	if err != nil {
		return nil, err
	}
	return config.ChecksAt(ref.Plan, ref.Task, at), nil
}

// RunChecks runs checks on an exhibit and stores the verdict. A lease that is given is kept alive meanwhile.
func RunChecks(c *ops.Call, e *Target, checks []settings.Check, occasion string, held *lease.Lease) (j state.Judgement, err error) {
	defer e.close()
	config, err := c.Open()
	if err != nil {
		return j, err
	}
	bench := judge.Judge{Agent: config.Judge.Agent, Servers: config.LanguageServers, Redact: c.Env.Redact}
	for _, command := range bench.Commands(checks) {
		if err := c.RequireTrust(command.Source, command.Run); err != nil {
			return j, err
		}
	}
	ctx, stop := c.KeepAlive(e.ref, held)
	j = state.Judgement{Occasion: occasion, By: c.ActorID()}
	j.Verdict, err = bench.Run(ctx, checks, e)
	if lost := stop(); lost != nil || err != nil {
		return j, cmp.Or(lost, err)
	}
	// A worktree that changed while it was judged has not shown that its earlier tree passes.
	reusable := e.dir == ""
	if !reusable {
		after, _ := c.Workspace().Snapshot(c.Ctx, e.dir)
		reusable = after == e.TreeID
	}
	for _, r := range j.Results {
		if r.Status == judge.Failed && r.Severity == settings.Advisory {
			c.Warn("advisory check %s failed: %s", r.Name, shell.LastLines(r.Output, 3))
		}
	}
	err = c.State.UpdatePlan(c.Ctx, e.ref.Plan, func(p *state.Plan) error {
		outcome := "failed"
		if j.Passed {
			outcome = "passed"
		}
		p.Describe(c.Event(e.ref.Task, "judge %s at %s: %s", cmp.Or(e.ref.Task, p.ID), occasion, outcome))
		return p.PutJudgement(e.ref.Task, &j, reusable)
	})
	return j, err
}

func checksFailed(what string, j state.Judgement) error {
	failures := j.Failures()
	if len(failures) == 0 {
		return nil
	}
	var names []string
	for _, r := range failures {
		names = append(names, r.Name)
	}
	return ops.Refuse(ops.CheckFailed, "%s failed %s: %s", what, phrase.Count(len(names), "check"), strings.Join(names, ", ")).
		With(ops.Details{Results: j.Results, Tree: j.Tree})
}

// Gate refuses work that fails the checks of a moment. Where there are none, it looks at no code.
func Gate(c *ops.Call, ref ops.TaskRef, at settings.Moment, held *lease.Lease, present func() (*Target, error)) error {
	checks, err := ChecksAt(c, ref, at)
	if err != nil || len(checks) == 0 {
		return err
	}
	e, err := present()
	if err != nil {
		return err
	}
	j, err := RunChecks(c, e, checks, string(at), held)
	if err != nil {
		return err
	}
	what := cmp.Or(ref.Task, "plan "+ref.Plan)
	if e.own != e.TreeID {
		what += ", merged with what its target has gained,"
	}
	return checksFailed(what, j)
}

// FinishedWork returns the work of a task that is done. On a plan's branch, which others go on changing, that is its
// recorded commit, judged together with all that the branch holds now.
func FinishedWork(c *ops.Call, p *plan.Plan, t *plan.Task) (*Target, error) {
	if t.Progress.Unlanded() || t.Progress.Commit == "" {
		return InPlace(c, p, t)
	} else if p.IsBacklog() {
		return finishedInBacklog(c, p, t)
	}
	tip, err := c.Workspace().Tip(p.Branch())
	if err != nil {
		return nil, err
	}
	e, err := atCommit(c, p, t, cmp.Or(tip, t.Progress.Commit), cmp.Or(t.Progress.Start, &plan.Start{Tip: p.Life.Base}).Tip, t.Progress.Commit)
	if err == nil {
		e.end = e.own
	}
	return e, err
}

// finishedInBacklog returns the caller's checkout, since work in the backlog need not be committed. A checkout without
// the task's recorded commit says nothing about the task, so then it returns that commit.
func finishedInBacklog(c *ops.Call, p *plan.Plan, t *plan.Task) (*Target, error) {
	e, err := InPlace(c, p, t)
	if err != nil || e.dir == "" {
		return e, err
	}
	commit := t.Progress.Commit
	err = gitcmd.In(e.dir).Run(c.Ctx, "merge-base", "--is-ancestor", commit, "HEAD")
	if gitcmd.ExitCode(err) == 1 {
		return atCommit(c, p, t, commit, e.base, commit)
	} else if err != nil {
		c.Warn("this clone lacks %s, the recorded work of %s, so the checkout was judged in its place", phrase.Short(commit), t.ID)
	}
	return e, nil
}

// GateCandidate returns what judges exactly the commit that a landing, or for nil a merge, would make.
func GateCandidate(c *ops.Call, p *plan.Plan, t *plan.Task, held *lease.Lease) func(merge.Candidate) error {
	ref, at := ops.TaskRef{Plan: p.ID}, settings.AtMerge
	if t != nil {
		ref.Task, at = t.ID, settings.AtVerify
	}
	return func(candidate merge.Candidate) error {
		var e *Target
		err := Gate(c, ref, at, held, func() (_ *Target, err error) {
			if t == nil && candidate.Commit == candidate.Source { // the branch by itself, as for a pull request
				candidate.Old = c.Workspace().ForkPoint(c.Ctx, p)
			}
			e, err = atCommit(c, p, t, candidate.Commit, candidate.Old, candidate.Source)
			return e, err
		})
		if ops.HasCode(err, ops.CheckFailed) {
			return ops.Classify(err).Try(reproduce(c, p, t, e.own != e.TreeID)...)
		}
		return err
	}
}

// reproduce returns the commands that show a candidate's failure in the worktree where it can be mended.
func reproduce(c *ops.Call, p *plan.Plan, t *plan.Task, behind bool) (next []ops.Next) {
	if t == nil {
		if behind {
			next = append(next, c.Command("plan.refresh", p.ID))
		}
		return append(next, c.Command("check", "--plan", p.ID, "--at", string(settings.AtMerge)))
	}
	if dir, _ := c.Workspace().CheckoutOf(c.Ctx, t.Progress.Branch); behind && dir != "" {
		next = append(next, ops.GitCmd(dir, "merge", "--no-edit", p.Branch()))
	}
	return append(next, c.Command("check", ops.TaskRef{Plan: p.ID, Task: t.ID}.String(), "--at", string(settings.AtVerify)))
}
