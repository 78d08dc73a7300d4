package messages

import (
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// The kinds of handoff that hold a task's questions for a person, and the answers.
const (
	QuestionHandoff = state.QuestionKind
	AnswerHandoff   = "answer"
)

// IsQuestionOrAnswer reports whether a handoff is part of what was asked of a person.
func IsQuestionOrAnswer(h state.Handoff) bool {
	return h.Kind == QuestionHandoff || h.Kind == AnswerHandoff
}

// QuestionsAndAnswers returns all that was asked and answered on a task, oldest first.
func QuestionsAndAnswers(p *state.Plan, task string) ([]state.Handoff, error) {
	all, err := p.Handoffs(task)
	return slices.DeleteFunc(all, func(h state.Handoff) bool { return !IsQuestionOrAnswer(h) }), err
}

// Ask records a question, ends the task's lease and holds the task, with the question as the reason. It returns the
// question's id. The caller saves the task.
func Ask(c *ops.Call, p *state.Plan, t *plan.Task, question string) (string, error) {
	t.Progress.Release()
	if err := t.Hold(plan.Blocked, phrase.OneLine(question)); err != nil {
		return "", err
	}
	record := state.Handoff{From: c.ActorID(), Kind: QuestionHandoff}
	err := p.PutHandoff(t.ID, &record, question)
	return record.ID, err
}

// OpenQuestion returns the id of the question for which a task is held, or "". A question is no longer open once the
// task was freed without an answer, or held for another reason.
func OpenQuestion(p *state.Plan, t *plan.Task) (string, error) {
	if t.Progress.Status != plan.Blocked {
		return "", nil
	}
	records, err := QuestionsAndAnswers(p, t.ID)
	if err != nil {
		return "", err
	}
	for _, record := range slices.Backward(records) {
		if record.Kind != QuestionHandoff {
			continue
		}
		question, err := p.HandoffBody(t.ID, record)
		if err != nil {
			return "", err
		}
		if phrase.OneLine(question) == t.Progress.Reason {
			return record.ID, nil
		}
	}
	return "", nil
}

// RefuseWorkersAnswer keeps a supervisor's worker from answering for a person.
func RefuseWorkersAnswer(c *ops.Call) error {
	if !c.ActsUnderRun() {
		return nil
	}
	return ops.Refuse(ops.NotAdmitted, "an answer is a person's to give, and %s is a worker of a run", c.Actor.Name)
}
