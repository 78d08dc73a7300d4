package flow

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Status says whether a flow can go on.
type Status string

// The statuses.
const (
	Running  Status = "running"
	Stopped  Status = "stopped"
	Held     Status = "held"
	Finished Status = "finished"
)

// Active reports whether the flow still has a say over its task.
func (s Status) Active() bool { return s == Running || s == Held }

// Move is what one step did.
type Move string

// The moves.
const (
	Started  Move = "start"
	Accepted Move = "accept"
	Refused  Move = "refuse"
	Halted   Move = "stop"
	Resumed  Move = "resume"
	Replayed Move = "replay"
)

// Step is one entry in a flow's history. Each says where the flow stands after it, so the last one is the flow's state.
type Step struct {
	ID   string    `json:"id" yaml:"id"`
	Move Move      `json:"move" yaml:"move"`
	Flow string    `json:"flow" yaml:"flow"`
	By   string    `json:"agent_id,omitempty" yaml:"by,omitempty"`
	At   time.Time `json:"at" yaml:"at"`
	// From is the stage before the step. Stage and Role are those after it.
	From   string `json:"from,omitempty" yaml:"from,omitempty"`
	Stage  string `json:"stage" yaml:"stage"`
	Role   string `json:"role,omitempty" yaml:"role,omitempty"`
	Status Status `json:"status" yaml:"status"`
	Reason string `json:"reason,omitempty" yaml:"reason,omitempty"`

	// The evidence: the answer's verdict, the handoff that it became, the files that it named, the tree that was
	// judged with the id of the judge's verdict, and what the gates found.
	Verdict  string   `json:"verdict,omitempty" yaml:"verdict,omitempty"`
	Handoff  string   `json:"handoff,omitempty" yaml:"handoff,omitempty"`
	Revision int      `json:"revision,omitempty" yaml:"revision,omitempty"`
	Files    []string `json:"files,omitempty" yaml:"files,omitempty"`
	Tree     string   `json:"tree,omitempty" yaml:"tree,omitempty"`
	Judged   string   `json:"judged,omitempty" yaml:"judged,omitempty"`
	Errors   []string `json:"errors,omitempty" yaml:"errors,omitempty"`
	Notes    []string `json:"notes,omitempty" yaml:"notes,omitempty"`

	// Digests identifies the content of each file that a later stage has to keep. Unlike Tree, which was never
	// committed, it outlasts git gc and reaches other clones.
	Digests map[string]string `json:"-" yaml:"digests,omitempty"`
}

// History is every step on one task or plan, oldest first.
type History []Step

// Last returns the flow's state, or the zero step if no flow was ever started.
func (h History) Last() Step {
	if len(h) == 0 {
		return Step{}
	}
	return h[len(h)-1]
}

// since returns the steps from the last of these moves on.
func (h History) since(moves ...Move) History {
	for i, step := range slices.Backward(h) {
		if slices.Contains(moves, step.Move) {
			return h[i:]
		}
	}
	return h
}

// Run returns the steps of the latest flow, from its start.
func (h History) Run() History { return h.since(Started) }

func (h History) refusals() History {
	return slices.DeleteFunc(slices.Clone(h), func(s Step) bool { return s.Move != Refused })
}

// Failures returns the answers that were refused since the flow came to its present stage.
func (h History) Failures() History { return h.since(Started, Accepted, Replayed).refusals() }

// Accepted returns the last answer that a stage accepted in this run, or the zero step.
func (h History) Accepted(stage string) Step {
	for _, step := range slices.Backward(h.Run()) {
		if step.Move == Accepted && step.From == stage {
			return step
		}
	}
	return Step{}
}

// Visited reports whether this run has been at a stage.
func (h History) Visited(stage string) bool {
	return slices.ContainsFunc(h.Run(), func(s Step) bool { return s.Stage == stage })
}

// At returns a step that puts the flow at a stage, or at its end.
func (d *Definition) At(stage string, move Move, from string) Step {
	step := Step{Move: move, Flow: d.Name, From: from, Stage: stage, Status: Finished}
	if s := d.Stage(stage); s != nil {
		step.Role, step.Status = s.Role, Running
	}
	return step
}

const sameErrorLimit = 3

// Limit holds the flow for a person if step is one too many: a failure that uses up the attempts or repeats itself,
// or work sent back yet again. Resuming or replaying starts the count anew.
func (d *Definition) Limit(h History, step *Step, attempts int) {
	if step.Move == Accepted {
		back := slices.DeleteFunc(slices.Clone(h.since(Started, Resumed, Replayed)), func(s Step) bool {
			return s.Move != Accepted || s.From != step.From || s.Stage != step.Stage
		})
		if step.Stage != End && d.index(step.Stage) <= d.index(step.From) && len(back) >= attempts {
			const reason = "stage %s of flow %s has sent the work back %d times"
			step.Status = Held
			step.Reason = fmt.Sprintf(reason, step.From, d.Name, len(back)+1)
		}
		return
	}
	failures := append(h.since(Started, Accepted, Resumed, Replayed).refusals(), *step)
	same := slices.DeleteFunc(slices.Clone(failures), func(s Step) bool { return s.signature() != step.signature() })
	first, _, _ := strings.Cut(step.Errors[0], "\n")
	switch {
	case len(same) >= sameErrorLimit:
		const reason = "stage %s of flow %s failed %d times with the same error: %s"
		step.Status = Held
		step.Reason = fmt.Sprintf(reason, step.Stage, d.Name, len(same), first)
	case len(failures) >= attempts:
		const reason = "stage %s of flow %s failed %d times, last with: %s"
		step.Status = Held
		step.Reason = fmt.Sprintf(reason, step.Stage, d.Name, len(failures), first)
	}
}

// signature is the step's errors without their digits, since times and addresses differ between runs of one failure.
func (s Step) signature() string {
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	return strings.Join(strings.FieldsFunc(strings.Join(s.Errors, "\n"), isDigit), "#")
}
