package runner

import (
	"context"
	"sync"

	"lodestar/internal/ops"
	"lodestar/internal/ops/team"
)

// costTracker knows what the plan has cost, including what running workers have reported and is not stored yet.
type costTracker struct {
	sync.Mutex
	// total has this run's reports added to what was stored at its start. stored also has other clones' share.
	total, stored ops.Spending
	begun         bool
	unpriced      sync.Once
}

// observe notes what is stored, and returns the plan's cost.
func (p *costTracker) observe(stored ops.Spending) ops.Spending {
	p.Lock()
	p.stored = stored
	if !p.begun {
		p.total = stored
		p.begun = true
	}
	p.Unlock()
	return p.add(ops.Spending{})
}

// add notes a report, and returns the plan's cost.
func (p *costTracker) add(spent ops.Spending) ops.Spending {
	p.Lock()
	defer p.Unlock()
	p.total.Add(spent)
	return ops.Spending{
		InputTokens:  max(p.total.InputTokens, p.stored.InputTokens),
		OutputTokens: max(p.total.OutputTokens, p.stored.OutputTokens),
		CostUSD:      max(p.total.CostUSD, p.stored.CostUSD),
	}
}

// checkBudget stops the workers once the budget is spent.
func (r *run) checkBudget(spent ops.Spending) {
	tokens := spent.InputTokens + spent.OutputTokens
	switch {
	case r.dollars > 0 && spent.CostUSD >= r.dollars:
		const format = "plan %s has cost $%.2f, and the budget is $%.2f: raise --budget to go on"
		r.stop(refusal(ops.OverBudget, format, r.plan, spent.CostUSD, r.dollars))
	case r.BudgetTokens != nil && tokens >= int64(*r.BudgetTokens):
		const format = "plan %s has used %d tokens, and the budget is %d: raise --budget-tokens to go on"
		r.stop(refusal(ops.OverBudget, format, r.plan, tokens, *r.BudgetTokens))
	}
}

// dollarsLeft returns what is left of the budget, or 0 without one.
func (r *run) dollarsLeft() float64 {
	const cent = 0.01
	if r.dollars == 0 {
		return 0
	}
	return max(cent, r.dollars-r.cost.add(ops.Spending{}).CostUSD)
}

// account stores what a worker that has exited cost.
func (j *job) account(ctx context.Context, w worker, spent ops.Spending, succeeded bool) {
	if j.dollars > 0 && spent.CostUSD == 0 && succeeded {
		j.cost.unpriced.Do(func() {
			j.say(Warning, "%s reported no cost, so --budget does not count its work; "+
				"--budget-tokens and --timeout still apply", w.Name())
		})
	}
	if spent == (ops.Spending{}) {
		return
	}
	request := team.SpendRequest{Plan: j.plan, Task: j.task, Spent: spent}
	if _, err := do(context.WithoutCancel(ctx), j, team.TeamSpend, request); err != nil {
		j.say(Warning, "what the worker cost was not stored: %v", err)
	}
}
