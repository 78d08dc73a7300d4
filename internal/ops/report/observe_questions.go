package report

import (
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
)

// Statement is what someone asked or answered.
type Statement struct {
	Text string    `json:"text"`
	By   string    `json:"by,omitempty"`
	At   time.Time `json:"at"`
}

// Question is a question to a person, with its answer if it got one.
type Question struct {
	ID string `json:"id"`
	Statement
	Answer *Statement `json:"answer,omitempty"`
}

// questionsOf returns a task's questions, oldest first.
func questionsOf(c *ops.Call, p *state.Plan, task string) ([]Question, error) {
	records, err := messages.QuestionsAndAnswers(p, task)
	if err != nil {
		return nil, err
	}
	var questions []Question
	for _, record := range records {
		text, err := p.HandoffBody(task, record)
		if err != nil {
			return nil, err
		}
		said := Statement{Text: text, By: c.AgentName(record.From), At: record.Created}
		if record.Kind == messages.QuestionHandoff {
			questions = append(questions, Question{ID: record.ID, Statement: said})
		} else if len(questions) > 0 {
			questions[len(questions)-1].Answer = &said
		}
	}
	return questions, nil
}
