package plan

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/lease"
)

// LeasedError refuses to claim a task that has a live lease.
type LeasedError struct {
	Task  string
	Lease lease.Lease
}

func (e *LeasedError) Error() string {
	return fmt.Sprintf("%s is claimed by %s", e.Task, e.Lease.Agent)
}

// OpenChildrenError refuses to finish a task before its children.
type OpenChildrenError struct {
	Task     string
	Children []string
}

func (e *OpenChildrenError) Error() string {
	return fmt.Sprintf("%s waits for its children: %s", e.Task, strings.Join(e.Children, ", "))
}

// ClosesWithChildrenError refuses to verify a parent that has no work of its own.
type ClosesWithChildrenError struct {
	Task     string
	Children []string
}

func (e *ClosesWithChildrenError) Error() string {
	return fmt.Sprintf("%s closes with its children: %s", e.Task, strings.Join(e.Children, ", "))
}

// CanClaimTask says why a task may not be claimed: a *StateError, a *LeasedError or a *StatusError. live is the
// task's lease if that has not run out, and otherwise nil.
func (p *Plan) CanClaimTask(n *Node, live *lease.Lease) error {
	if err := p.CanClaim(); err != nil {
		return err
	}
	if live != nil {
		return &LeasedError{Task: n.ID, Lease: *live}
	}
	if status := n.Status(); status != Ready {
		return &StatusError{Task: n.ID, Status: status}
	}
	return nil
}

// AssignBranch gives a task that was just claimed a branch of its own. A task that has one keeps it, unless the task
// was taken over from its last holder, who may still be writing there. exists reports whether a name is in use.
func (p *Plan) AssignBranch(t *Task, exists func(branch string) (bool, error)) error {
	progress := &t.Progress
	takenOver := len(progress.Past) > 0 && progress.Past[len(progress.Past)-1].Lost
	if takenOver && progress.Branch != "" {
		progress.Former = append(slices.Clone(progress.Former), progress.Branch)
		progress.Branch = ""
	}
	for attempt := 1; progress.Branch == ""; attempt++ {
		name := p.TaskBranch(t.ID, attempt)
		inUse, err := exists(name)
		if err != nil {
			return err
		}
		if !inUse && !slices.Contains(progress.Former, name) {
			progress.Branch = name
		}
	}
	return nil
}

// CanFinish says why a task of the graph may not be marked done: an *OpenChildrenError, or what Task.CanFinish says.
func (g *Graph) CanFinish(t *Task) error {
	var open []string
	for _, id := range g.Nodes.Get(t.ID).Children {
		if !g.Met(g.Nodes.Get(id)) {
			open = append(open, id)
		}
	}
	if len(open) > 0 {
		return &OpenChildrenError{Task: t.ID, Children: open}
	}
	return t.CanFinish()
}

// CanVerify says why a task, whose node is n, may not be verified or landed: a *StateError, a
// *ClosesWithChildrenError or a *StatusError.
func (p *Plan) CanVerify(t *Task, n *Node) error {
	if err := p.CanWork(); err != nil {
		return err
	}
	if t.Progress.Status == Done {
		return nil
	}
	if len(n.Children) > 0 && !n.OwnWork && !n.Unlanded {
		return &ClosesWithChildrenError{Task: t.ID, Children: n.Children}
	}
	return t.wrongStatus()
}
