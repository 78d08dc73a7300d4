package ops

import (
	"cmp"
	"os"
	"slices"

	"lodestar/internal/phrase"
	"lodestar/internal/state"
)

// decisions are the operations that decide about work, and need no agent. People run them in checkouts where an agent
// has joined, so they count as an agent's only if the call names one.
var decisions = []string{
	"task.answer", "task.approve", "task.cancel", "task.reject", "task.reopen", "task.update", "task.verify",
	"plan.abandon", "plan.pause", "plan.reopen", "plan.resume", "flow.replay", "flow.resume", "flow.stop", "merge",
}

// Author returns the id of the agent or the person under whom this call's changes are recorded, or "". It decides
// nothing about what the caller may do, for which there is Actor.
func (c *Call) Author() string {
	if c.Actor != nil && !slices.Contains(decisions, c.OpName) {
		return c.Actor.ID
	}
	return c.Decider()
}

// Decider returns the id under which a decision is recorded. That is the person's, unless the call names an agent or
// a lease, or comes through a server or from a supervisor.
func (c *Call) Decider() string {
	if c.Env.Agent != "" || c.Env.Lease != "" || c.Env.Served || c.Env.Supervised {
		return c.ActorID()
	}
	return state.PersonID(c.GitUser())
}

// GitUser returns the name by which git knows the person in whose checkout this call runs, or "".
func (c *Call) GitUser() string {
	name, _ := c.State.Git.Config("user.name")
	return phrase.OneLine(cmp.Or(name, os.Getenv("GIT_AUTHOR_NAME")))
}
