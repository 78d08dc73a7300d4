package agents

import (
	"strings"

	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
)

// briefQuestions quotes all that was asked of a person on a task, and the answers.
func briefQuestions(p *state.Plan, task string) (string, error) {
	records, err := messages.QuestionsAndAnswers(p, task)
	if err != nil {
		return "", err
	}
	var quoted []string
	for _, record := range records {
		body, err := p.HandoffBody(task, record)
		if err != nil {
			return "", err
		}
		label := "Question: "
		if record.Kind == messages.AnswerHandoff {
			label = "Answer: "
		}
		quoted = append(quoted, label+strings.TrimSpace(body))
	}
	return strings.Join(quoted, "\n\n"), nil
}
