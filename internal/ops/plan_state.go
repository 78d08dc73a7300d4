package ops

import "lodestar/plan"

// WrongState explains what a plan's state forbids, and how to get on.
func (c *Call) WrongState(e *plan.StateError, code Code) *Error {
	refusal := Refuse(code, "%v", e).With(Details{State: e.State})
	because := func(why string, next Next) *Error {
		refusal.Message += ": " + why
		return refusal.Try(next)
	}
	switch {
	case e.Plan == plan.BacklogID:
		return Refuse(code, "the backlog is always open, and has no branch and no merge: "+
			"a task that was claimed with --worktree is merged by itself, as backlog/TASK")
	case e.State == plan.Draft:
		refusal.Code, refusal.Message = PlanNotValidated, "plan "+e.Plan+" is a draft"
		return because("it has to be validated and started first", c.Command("plan.validate", e.Plan))
	case e.State == plan.Validated:
		return because("it has to be started first", c.Command("plan.start", e.Plan))
	case e.State == plan.Paused:
		return because("it has to be resumed first", c.Command("plan.resume", e.Plan))
	case e.State == plan.Merging:
		return because("it is frozen until the merge is finished or aborted", c.Command("merge", e.Plan, "--continue"))
	}
	return refusal.Try(c.Command("plan.show", e.Plan))
}
