package tasks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// longestQuestion bounds a question and an answer, since every later brief quotes them whole.
const longestQuestion = 8000

// TaskAskRequest puts a question to a person.
type TaskAskRequest struct {
	ops.HolderRequest
	Text    string   `json:"text" cli:"text" jsonschema:"the question, with what a person needs to know to answer it"`
	Options []string `json:"options,omitempty" flag:"option" value:"TEXT" jsonschema:"an answer to choose from"`
}

// QuestionResult is a task's status after a question was asked or answered.
type QuestionResult struct {
	TaskStatus
	QuestionID string `json:"question_id"`
}

// TaskAsk holds a task until a person has answered a question.
var TaskAsk = ops.Op[TaskAskRequest, QuestionResult]{Info: ops.Info{
	Name: "task.ask", Effect: ops.Destroys, Summary: "Ask a person a question, and hold the task until it is answered",
	Explain: `Only the agent that claimed the task can ask. The claim ends and the edits stay, so stop working on the task afterwards.
"status" shows the question, "task answer" frees the task, and the next agent's instructions have both.`,
}, Func: runTaskAsk}

func runTaskAsk(c *ops.Call, req TaskAskRequest) (res QuestionResult, err error) {
	question, err := wordQuestion(req)
	if err != nil {
		return res, err
	}
	h, err := c.AsHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	_, err = c.UpdateTask(h.Ref, "ask", func(p *state.Plan, t *plan.Task) error {
		if err := h.Fence(p, t); err != nil {
			return err
		}
		p.Describe(c.Event(t.ID, "ask about %s", t.ID))
		id, err := messages.Ask(c, p, t, question)
		res = QuestionResult{TaskStatus{TaskID: t.ID, Plan: p.ID, Status: plan.Blocked}, id}
		return err
	})
	c.Suggest(c.Command("task.next", "--plan", h.Ref.Plan))
	return res, err
}

// wordQuestion returns the question with its options, which are numbered so that an answer can name one.
func wordQuestion(req TaskAskRequest) (string, error) {
	if strings.TrimSpace(req.Text) == "" {
		return "", ops.Refuse(ops.InvalidInput, "the question is empty")
	}
	lines := []string{strings.TrimSpace(req.Text)}
	for i, option := range req.Options {
		if strings.TrimSpace(option) == "" {
			return "", ops.Refuse(ops.InvalidInput, "option %d is empty", i+1)
		}
		lines = append(lines, fmt.Sprintf("(%d) %s", i+1, phrase.OneLine(option)))
	}
	question := strings.Join(lines, "\n")
	return question, checkLength("question", question)
}

// spellOutAnswer returns the option that an answer names by its number, or else the answer as it is. A number that is
// itself one of the options means that option.
func spellOutAnswer(question, answer string) string {
	_, options := SplitOptions(question)
	given := strings.TrimSpace(answer)
	number, err := strconv.Atoi(given)
	if err != nil || number < 1 || number > len(options) || slices.Contains(options, given) {
		return answer
	}
	return fmt.Sprintf("(%d) %s", number, options[number-1])
}

// SplitOptions reads a stored question, whose last lines are its options, numbered as (1), (2) and so on.
func SplitOptions(stored string) (question string, options []string) {
	at := strings.LastIndex(stored, "\n(1) ")
	if at < 0 {
		return stored, nil
	}
	for i, line := range strings.Split(stored[at+1:], "\n") {
		option, numbered := strings.CutPrefix(line, fmt.Sprintf("(%d) ", i+1))
		if !numbered {
			return stored, nil
		}
		options = append(options, option)
	}
	return stored[:at], options
}

func checkLength(what, text string) error {
	if len(text) <= longestQuestion {
		return nil
	}
	const message = "the %s has %d bytes, and may have %d: put the details in a handoff"
	return ops.Refuse(ops.TooLarge, message, what, len(text), longestQuestion)
}

// TaskAnswerRequest answers a task's question.
type TaskAnswerRequest struct {
	ops.TaskRequest
	Text string `json:"text" cli:"text" jsonschema:"the answer, or the number of an option"`
}

// TaskAnswer answers the question for which a task is held, and frees the task.
var TaskAnswer = ops.Op[TaskAnswerRequest, QuestionResult]{Info: ops.Info{
	Name: "task.answer", Effect: ops.Writes, Summary: "Answer a task's question, and free the task",
	Explain: `The task can be claimed again, and the next agent's instructions have the question and the answer. A run's worker cannot answer.`,
}, Func: runTaskAnswer}

func runTaskAnswer(c *ops.Call, req TaskAnswerRequest) (res QuestionResult, err error) {
	if strings.TrimSpace(req.Text) == "" {
		return res, ops.Refuse(ops.InvalidInput, "the answer is empty")
	}
	if err := checkLength("answer", req.Text); err != nil {
		return res, err
	}
	if err := c.Identify(); err != nil {
		return res, err
	}
	if err := messages.RefuseWorkersAnswer(c); err != nil {
		return res, err
	}
	// The question may have been asked in another clone.
	if err := c.CatchUp(); err != nil {
		return res, err
	}
	changed, err := changeStatus(c, req.Task, "answer", func(p *state.Plan, t *plan.Task) (bool, error) {
		id, err := messages.OpenQuestion(p, t)
		if err != nil {
			return false, err
		}
		if id == "" {
			status := p.Status(p.Node(t.ID))
			show := c.Command("task.show", ops.TaskRef{Plan: p.ID, Task: t.ID}.String())
			return false, ops.Refuse(ops.WrongStatus, "%s has no open question: it is %s", t.ID, status).
				With(ops.Details{Status: status}).Try(show)
		}
		res.QuestionID = id
		question, err := p.HandoffBody(t.ID, state.Handoff{ID: id, Kind: messages.QuestionHandoff})
		if err != nil {
			return false, err
		}
		t.Reopen("")
		record := state.Handoff{From: c.Author(), Kind: messages.AnswerHandoff}
		return false, p.PutHandoff(t.ID, &record, spellOutAnswer(question, req.Text))
	})
	res.TaskStatus = changed.TaskStatus
	return res, err
}
