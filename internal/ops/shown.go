package ops

import (
	"slices"

	"lodestar/internal/state"
	"lodestar/plan"
)

// ShownHeld is what people see in place of blocked for a task that waits for one of them. It is never stored, and JSON
// says blocked with held beside it.
const ShownHeld plan.Status = "held"

// IsHeld reports whether a task is blocked until a person decides.
func IsHeld(p *state.Plan, n *plan.Node) bool {
	return n.Stored == plan.Blocked && p.Status(n) == plan.Blocked
}

// ShownStatuses lists the statuses that people see.
func ShownStatuses() []plan.Status {
	all := plan.Statuses()
	return slices.Insert(all, slices.Index(all, plan.Blocked)+1, ShownHeld)
}

// Shown returns the status that people see.
func (t TaskSummary) Shown() plan.Status {
	if t.Held {
		return ShownHeld
	}
	return t.Status
}

// ShownCount counts the tasks that people see with a status.
func ShownCount(c Counts, s plan.Status) int {
	switch s {
	case ShownHeld:
		return c.Held
	case plan.Blocked:
		return c.Blocked - c.Held
	}
	return *c.Of(s)
}
