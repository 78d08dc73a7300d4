package plan

import (
	"fmt"
	"slices"
	"time"
)

// State says where a plan is in its life.
type State string

// The states of a plan. Complete is only ever derived.
const (
	Draft        State = "draft"
	Validated    State = "validated"
	Implementing State = "implementing"
	Paused       State = "paused"
	Complete     State = "complete"
	Merging      State = "merging"
	Merged       State = "merged"
	Abandoned    State = "abandoned"
)

// States lists every state in the order of a plan's life.
func States() []State {
	return []State{Draft, Validated, Implementing, Paused, Complete, Merging, Merged, Abandoned}
}

// Over reports whether a plan in this state has ended. Only reopening it changes its state.
func (s State) Over() bool { return s == Merged || s == Abandoned }

// BacklogID names the plan that always exists and is always open, with no branch and no merge.
const BacklogID = "backlog"

// Plan is a set of tasks that reach the target branch together.
type Plan struct {
	// ID passes CheckID, and UID tells apart two plans that different clones gave one ID.
	ID      string    `yaml:"id"`
	UID     string    `yaml:"uid"`
	Title   string    `yaml:"title"`
	Created time.Time `yaml:"created,omitempty"`
	Source  *Source   `yaml:"source,omitempty"`
	Life    Life      `yaml:"life"`
}

// Source says which file a plan came from, and how it was read.
type Source struct {
	// Path is relative to the top of the checkout, or only the file's name if it lay outside.
	Path string `yaml:"path,omitempty"`
	// Format, Sequential and Tag are the options that it was read with.
	Format     string `yaml:"format"`
	Sequential bool   `yaml:"sequential,omitempty"`
	Tag        string `yaml:"tag,omitempty"`
	// Unit is what was asked for as the tasks of an outline. It is empty if the reader chose.
	Unit string `yaml:"unit,omitempty"`
}

// Life is a plan's state with the commits that it rests on. It changes as one unit.
type Life struct {
	State State `yaml:"state"`
	// Epoch counts the times that the plan's id was taken up again after it had ended.
	Epoch int `yaml:"epoch,omitempty"`
	// After is the plan whose work the target must have before this one starts.
	After string `yaml:"after,omitempty"`
	// Target is the branch to merge into, and Base its tip when the plan was validated.
	Target string `yaml:"target,omitempty"`
	Base   string `yaml:"base,omitempty"`
	// Origin is the first Base, once a refresh has replaced that.
	Origin string `yaml:"origin,omitempty"`
	// Move is the merge in progress or made, and Commit the squash once it is on the target.
	Move   *Move  `yaml:"move,omitempty"`
	Commit string `yaml:"commit,omitempty"`
	// Refresh is a merge of the target into the plan's branch that is in progress.
	Refresh     *Move        `yaml:"refresh,omitempty"`
	PullRequest *PullRequest `yaml:"pull_request,omitempty"`
}

// FirstBase returns the target's tip from when work on the plan began.
func (l *Life) FirstBase() string {
	if l.Origin != "" {
		return l.Origin
	}
	return l.Base
}

// PullRequest is a plan's proposal on a forge, as it was last seen.
type PullRequest struct {
	URL string `yaml:"url"`
	// Head is the tip that was pushed, and CI sums up its checks.
	Head string `yaml:"head"`
	CI   string `yaml:"ci,omitempty"`
}

// Backlog returns the backlog. It is the same in every clone, so that two backlogs merge.
func Backlog() Plan {
	const uid = "00000000-0000-0000-0000-000000000000"
	return Plan{ID: BacklogID, UID: uid, Title: "Backlog", Life: Life{State: Implementing}}
}

// IsBacklog reports whether p is the backlog.
func (p *Plan) IsBacklog() bool { return p.ID == BacklogID }

// State returns the plan's state, given how many tasks it has and how many of them are not closed.
func (p *Plan) State(tasks, unfinished int) State {
	if p.Life.State == Implementing && !p.IsBacklog() && tasks > 0 && unfinished == 0 {
		return Complete
	}
	return p.Life.State
}

// StateError refuses what the plan's state does not allow.
type StateError struct {
	Plan  string
	State State
}

func (e *StateError) Error() string { return fmt.Sprintf("plan %s is %s", e.Plan, e.State) }

// Require returns a *StateError unless the plan's stored state is one of these.
func (p *Plan) Require(states ...State) error {
	if slices.Contains(states, p.Life.State) {
		return nil
	}
	return &StateError{Plan: p.ID, State: p.Life.State}
}

// CanEdit says why the plan's tasks may not change: they are frozen from the start of its merge.
func (p *Plan) CanEdit() error { return p.Require(Draft, Validated, Implementing, Paused) }

// CanClaim says why the plan's tasks may not be claimed.
func (p *Plan) CanClaim() error { return p.Require(Implementing) }

// CanWork says why holders may not write: a pause stops only new claims.
func (p *Plan) CanWork() error { return p.Require(Implementing, Paused) }

// Become moves the plan to another stored state, or returns a *StateError. Staying in a state is allowed.
func (p *Plan) Become(next State) error {
	if next == p.Life.State {
		return nil
	}
	var from []State
	switch next {
	case Validated:
		from = []State{Draft}
	case Implementing:
		from = []State{Validated, Paused, Merging}
	case Paused:
		from = []State{Implementing}
	case Merging, Merged:
		from = []State{Implementing, Merging}
	case Abandoned:
		from = []State{Draft, Validated, Implementing, Paused, Merging}
	}
	if p.IsBacklog() {
		from = nil
	}
	if err := p.Require(from...); err != nil {
		return err
	}
	p.Life.State = next
	return nil
}
