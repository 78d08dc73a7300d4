package runner

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"lodestar/internal/lists"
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

// warnOfLooseBudgets says which workers a budget cannot stop.
func (r *run) warnOfLooseBudgets() {
	var warnings []string
	for _, role := range slices.Sorted(maps.Keys(r.workers)) {
		w := r.workers[role]
		if r.dollars > 0 && !w.Abilities().LiveCost {
			warnings = append(warnings, "--budget cannot be enforced: "+w.Name()+" reports no cost while it works")
		}
		if r.BudgetTokens != nil && !w.Abilities().LiveTokens {
			warnings = append(warnings, "--budget-tokens cannot be enforced until a worker ends: "+
				w.Name()+" reports no tokens while it works")
		}
	}
	for _, warning := range lists.Unique(warnings) {
		r.own().say(Warning, "%s; --timeout still applies", warning)
	}
}

// account stores the rest of what a worker that has exited cost.
func (j *job) account(ctx context.Context, w worker, out *output, succeeded bool) {
	if j.dollars > 0 && out.spent.CostUSD == 0 && succeeded && w.Abilities().LiveCost {
		j.cost.unpriced.Do(func() {
			j.say(Warning, "%s reported no cost, so --budget does not count its work; "+
				"--budget-tokens and --timeout still apply", w.Name())
		})
	}
	j.storeSpending(ctx, out)
}

// spendingInterval is the least time between two writes of what a running worker has spent.
const spendingInterval = 3 * time.Second

// storeSpending stores what a worker has reported since the last time, and reports whether there was anything.
func (j *job) storeSpending(ctx context.Context, out *output) bool {
	spent := out.takeUnstored()
	if spent == (ops.Spending{}) {
		return false
	}
	request := team.SpendRequest{Plan: j.plan, Task: j.task, Spent: spent}
	if _, err := do(context.WithoutCancel(ctx), j, team.TeamSpend, request); err != nil {
		j.say(Warning, "what the worker cost was not stored: %v", err)
		out.putBackUnstored(spent)
	}
	return true
}
