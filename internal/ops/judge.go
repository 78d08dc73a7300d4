package ops

import (
	"cmp"
	"context"
	"strings"
	"time"

	"lodestar/internal/gitcmd"
	"lodestar/internal/judge"
	"lodestar/internal/settings"
	"lodestar/internal/shell"
	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/merge"
	"lodestar/plan"
)

// checksAt returns the checks for a task, or for a plan if the task is empty. The empty moment stands for any.
func (c *call) checksAt(ref taskRef, at settings.Moment) ([]settings.Check, error) {
	config, err := c.open()
	if err != nil {
		return nil, err
	}
	return config.ChecksAt(ref.plan, ref.task, at), nil
}

// hear runs checks on an exhibit and stores the verdict. A lease that is given is kept alive meanwhile.
func (c *call) hear(e *exhibit, checks []settings.Check, occasion string, held *lease.Lease) (j state.Judgement, err error) {
	defer e.close()
	config, err := c.open()
	if err != nil {
		return j, err
	}
	bench := judge.Judge{Agent: config.Judge.Agent, Servers: config.LanguageServers, Redact: c.env.Redact}
	for _, command := range bench.Commands(checks) {
		if err := c.requireTrust(command.Source, command.Run); err != nil {
			return j, err
		}
	}
	ctx, stop := c.keepAlive(e.ref, held)
	j = state.Judgement{Occasion: occasion, By: c.actorID()}
	j.Verdict, err = bench.Run(ctx, checks, e)
	if lost := stop(); lost != nil || err != nil {
		return j, cmp.Or(lost, err)
	}
	// A worktree that changed while it was judged has not shown that its earlier tree passes.
	reusable := e.dir == ""
	if !reusable {
		after, _ := c.snapshot(e.dir)
		reusable = after == e.tree
	}
	for _, r := range j.Results {
		if r.Status == judge.Failed && r.Severity == settings.Advisory {
			c.warn("advisory check %s failed: %s", r.Name, shell.LastLines(r.Output, 3))
		}
	}
	err = c.state.UpdatePlan(c.ctx, e.ref.plan, func(p *state.Plan) error {
		outcome := "failed"
		if j.Passed {
			outcome = "passed"
		}
		p.Describe(c.event(e.ref.task, "judge %s at %s: %s", cmp.Or(e.ref.task, p.ID), occasion, outcome))
		return p.PutJudgement(e.ref.task, &j, reusable)
	})
	return j, err
}

// keepAlive renews a lease until stop is called. If the lease is lost, the context ends and stop says so.
func (c *call) keepAlive(ref taskRef, held *lease.Lease) (_ context.Context, stop func() error) {
	ctx, cancel := context.WithCancel(c.ctx)
	lost := make(chan error, 1)
	if held == nil {
		return ctx, func() error { cancel(); return nil }
	}
	env := Env{Git: c.state.Git, Elsewhere: true}
	request := TaskRenewRequest{HolderRequest: HolderRequest{TaskRequest{ref.String()}, held.ID}}
	go func() {
		defer close(lost)
		for wait := time.Until(held.Expires) - held.TTL/2; ; wait = max(held.TTL/3, 10*time.Millisecond) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
			}
			// Any other failure may pass, and the fence after the checks has the last word.
			if reply := TaskRenew.Do(c.ctx, env, request); !reply.OK && reply.Error.Code == LeaseLost {
				lost <- reply.Error
				cancel()
				return
			}
		}
	}()
	return ctx, func() error { cancel(); return <-lost }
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
	return refuse(CheckFailed, "%s failed %s: %s", what, Count(len(names), "check"), strings.Join(names, ", ")).
		with(Details{Results: j.Results, Tree: j.Tree})
}

// gate refuses work that fails the checks of a moment. Where there are none, it looks at no code.
func (c *call) gate(ref taskRef, at settings.Moment, held *lease.Lease, present func() (*exhibit, error)) error {
	checks, err := c.checksAt(ref, at)
	if err != nil || len(checks) == 0 {
		return err
	}
	e, err := present()
	if err != nil {
		return err
	}
	j, err := c.hear(e, checks, string(at), held)
	if err != nil {
		return err
	}
	what := cmp.Or(ref.task, "plan "+ref.plan)
	if e.own != e.tree {
		what += ", merged with what its target has gained,"
	}
	return checksFailed(what, j)
}

// gateDone judges a task that its holder says is done.
func (c *call) gateDone(w *work) error {
	return c.gate(w.ref, settings.AtDone, w.task.Progress.Lease, func() (*exhibit, error) { return c.inPlace(&w.plan, &w.task) })
}

// gateVerify judges a task that is to be verified and has no branch to land.
func (c *call) gateVerify(w *work) error {
	checks, err := c.checksAt(w.ref, settings.AtVerify)
	if err != nil || len(checks) == 0 {
		return err
	}
	var done *plan.Task
	err = c.viewTask(w.ref, func(p *state.Plan, t *plan.Task) error {
		if w.plan, w.task = p.Plan, *t; t.Progress.Unlanded() || p.Node(t.ID).Status() == plan.Verified {
			return nil
		}
		done = new(*t)
		return c.readyToVerify(*w, p, done)
	})
	if err != nil || done == nil {
		return err
	}
	return c.gate(w.ref, settings.AtVerify, w.task.Progress.Lease, func() (*exhibit, error) { return c.finishedWork(&w.plan, done) })
}

// finishedWork returns the work of a task that is done. On a plan's branch, which others go on changing, that is its
// recorded commit, judged together with all that the branch holds now.
func (c *call) finishedWork(p *plan.Plan, t *plan.Task) (*exhibit, error) {
	if t.Progress.Unlanded() || t.Progress.Commit == "" {
		return c.inPlace(p, t)
	} else if p.IsBacklog() {
		return c.finishedInBacklog(p, t)
	}
	tip, err := c.tip(p.Branch())
	if err != nil {
		return nil, err
	}
	e, err := c.atCommit(p, t, cmp.Or(tip, t.Progress.Commit), cmp.Or(t.Progress.Start, &plan.Start{Tip: p.Life.Base}).Tip, t.Progress.Commit)
	if err == nil {
		e.end = e.own
	}
	return e, err
}

// finishedInBacklog returns the caller's checkout, since work in the backlog need not be committed. A checkout without
// the task's recorded commit says nothing about the task, so then it returns that commit.
func (c *call) finishedInBacklog(p *plan.Plan, t *plan.Task) (*exhibit, error) {
	e, err := c.inPlace(p, t)
	if err != nil || e.dir == "" {
		return e, err
	}
	commit := t.Progress.Commit
	if err = gitcmd.In(e.dir).Run(c.ctx, "merge-base", "--is-ancestor", commit, "HEAD"); gitcmd.ExitCode(err) == 1 {
		return c.atCommit(p, t, commit, e.base, commit)
	} else if err != nil {
		c.warn("this clone lacks %s, the recorded work of %s, so the checkout was judged in its place", Short(commit), t.ID)
	}
	return e, nil
}

// gateCandidate returns what judges exactly the commit that a landing, or for nil a merge, would make.
func (c *call) gateCandidate(p *plan.Plan, t *plan.Task, held *lease.Lease) func(merge.Candidate) error {
	ref, at := taskRef{plan: p.ID}, settings.AtMerge
	if t != nil {
		ref.task, at = t.ID, settings.AtVerify
	}
	return func(candidate merge.Candidate) error {
		var e *exhibit
		err := c.gate(ref, at, held, func() (_ *exhibit, err error) {
			if t == nil && candidate.Commit == candidate.Source { // the branch by itself, as for a pull request
				candidate.Old = c.forkPoint(p)
			}
			e, err = c.atCommit(p, t, candidate.Commit, candidate.Old, candidate.Source)
			return e, err
		})
		if hasCode(err, CheckFailed) {
			return Classify(err).try(c.reproduce(p, t, e.own != e.tree)...)
		}
		return err
	}
}

// reproduce returns the commands that show a candidate's failure in the worktree where it can be mended.
func (c *call) reproduce(p *plan.Plan, t *plan.Task, behind bool) (next []Next) {
	if t == nil {
		if behind {
			next = append(next, c.cmd("plan.refresh", p.ID))
		}
		return append(next, c.cmd("check", "--plan", p.ID, "--at", string(settings.AtMerge)))
	}
	if dir, _ := c.checkoutOf(t.Progress.Branch); behind && dir != "" {
		next = append(next, gitCmd(dir, "merge", "--no-edit", p.Branch()))
	}
	return append(next, c.cmd("check", taskRef{p.ID, t.ID}.String(), "--at", string(settings.AtVerify)))
}
