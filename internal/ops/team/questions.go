package team

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Questions is where a task's questions for a person stand.
type Questions struct {
	// Open is the question for which the task is held, if it is, and Cmd the command that answers it.
	Open, Cmd string
	// Answered counts the answers so far.
	Answered int
}

// TeamQuestions looks at a task's questions.
var TeamQuestions = teamOp(ops.Reads, readQuestions)

func readQuestions(c *ops.Call, req ops.TaskRequest) (res Questions, err error) {
	ref, err := c.Locate(req.Task)
	if err != nil {
		return res, err
	}
	err = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) error {
		records, err := messages.QuestionsAndAnswers(p, t.ID)
		if err != nil {
			return err
		}
		for _, record := range records {
			if record.Kind == messages.AnswerHandoff {
				res.Answered++
			}
		}
		id, err := messages.OpenQuestion(p, t)
		if id != "" {
			res.Open = t.Progress.Reason
			res.Cmd = ops.CmdIn("", "task.answer", ref.String(), "--text", "ANSWER").Cmd
		}
		return err
	})
	return res, err
}
