package plan

import (
	"slices"
	"strings"
)

// Evidence is what is known of the work on a task, besides its checklist, once its worker has stopped.
type Evidence struct {
	// Changed is set if the work changes any file.
	Changed bool
	// AsRejected is set if the work is exactly what a reviewer sent back.
	AsRejected bool
	// Supervised is set if no person watched the work.
	Supervised bool
	// AgentProgram is set if the worker was an agent program, which exits 0 whenever its model stops talking.
	AgentProgram bool
}

// Outcome says what becomes of a task whose worker has stopped.
type Outcome string

// The outcomes. The first three let the task go on to its checklist, its checks and its landing.
const (
	// OutcomeChanged is work that changes files and defers nothing.
	OutcomeChanged Outcome = "changed"
	// OutcomePartial is work that counts although items are deferred.
	OutcomePartial Outcome = "partial"
	// OutcomeUnchanged is work that changes nothing and was not expected to, such as research.
	OutcomeUnchanged Outcome = "unchanged"
	// OutcomeDeferred holds a task that has deferrals in place of work.
	OutcomeDeferred Outcome = "deferred"
	// OutcomeNoWork holds a task that was expected to change files and changed none.
	OutcomeNoWork Outcome = "no_work"
	// OutcomeQuestion holds a task whose agent only talked. Its last words are a question for a person.
	OutcomeQuestion Outcome = "question"
	// OutcomeAsRejected holds a task whose worker left rejected work as it was.
	OutcomeAsRejected Outcome = "as_rejected"
)

// NeedsPerson reports whether a task with this outcome is held instead of verified.
func (o Outcome) NeedsPerson() bool {
	return o == OutcomeDeferred || o == OutcomeNoWork || o == OutcomeQuestion || o == OutcomeAsRejected
}

// Outcome decides whether a worker that has stopped has also done the task.
func (t *Task) Outcome(e Evidence) Outcome {
	deferred := len(t.Checklist.Deferred())
	ticked := slices.ContainsFunc(t.Checklist, func(item Item) bool { return item.State == Completed })
	switch {
	case e.Supervised && deferred > 0 && (deferred == len(t.Checklist) || !e.Changed):
		return OutcomeDeferred
	case e.Supervised && e.AgentProgram && !e.Changed && !ticked:
		return OutcomeQuestion
	case e.Supervised && !e.Changed && t.expectsChange():
		return OutcomeNoWork
	case e.Supervised && e.Changed && e.AsRejected:
		return OutcomeAsRejected
	case deferred > 0:
		return OutcomePartial
	case e.Changed:
		return OutcomeChanged
	}
	return OutcomeUnchanged
}

// expectsChange reports whether the task names a commit, artifacts or locks.
func (t *Task) expectsChange() bool {
	return t.StatedCommit() != "" || !saysNone(t.Artifacts) || len(t.Locks) > 0
}

// StatedCommit returns the task's commit message, or "" if it has none or says that there is none.
func (t *Task) StatedCommit() string {
	if saysNone(t.CommitMessage) {
		return ""
	}
	return strings.TrimSpace(t.CommitMessage)
}

// saysNone reports whether a field of a plan is empty, or starts as "N/A (read-only)" and "- No file changes" do.
func saysNone(text string) bool {
	const markup = "-*_`()[].,:; \t\r\n"
	words := strings.Fields(strings.ToLower(strings.Trim(text, markup)))
	if len(words) == 0 {
		return true
	}
	first := strings.Trim(words[0], markup)
	if first == "no" && len(words) > 1 {
		absent := []string{"commit", "artifacts", "file", "files", "code", "changes"}
		return slices.Contains(absent, strings.Trim(words[1], markup))
	}
	return first == "n/a" || first == "none"
}

// Deferred returns the items that are deferred.
func (c Checklist) Deferred() Checklist {
	return slices.DeleteFunc(slices.Clone(c), func(item Item) bool { return item.State != Deferred })
}
