package plan

import (
	"fmt"
)

// UnfinishedError refuses to merge a plan whose tasks are not all verified or cancelled.
type UnfinishedError struct {
	Plan string
	// Tasks counts the tasks that are not closed.
	Tasks int
}

func (e *UnfinishedError) Error() string {
	return fmt.Sprintf("plan %s has tasks to verify or cancel (%d)", e.Plan, e.Tasks)
}

// CanMerge says why the plan may not be merged, given how many of its tasks are not closed. The error is a *StateError
// or an *UnfinishedError. A merge that has begun may always go on.
func (p *Plan) CanMerge(unfinished int) error {
	switch {
	case p.IsBacklog():
		return &StateError{Plan: p.ID}
	case p.Life.State == Merging:
		return nil
	case p.Life.State == Draft || p.Life.State.Over():
		return &StateError{Plan: p.ID, State: p.Life.State}
	case unfinished > 0:
		return &UnfinishedError{Plan: p.ID, Tasks: unfinished}
	}
	return p.Require(Implementing)
}
