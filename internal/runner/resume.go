package runner

import (
	"context"
	"fmt"
	"strings"

	"lodestar/internal/ops/team"
	"lodestar/internal/prompt/brief"
)

// This file decides what a worker is told of those before it.

// conversation is one that a host can go on with, for the same stage in the same directory.
type conversation struct{ id, host, stage, dir string }

func (j *job) conversationWith(w worker, id string) conversation {
	return conversation{id: id, host: w.Name(), stage: j.stage, dir: j.dir}
}

// prepare chooses the conversation that a worker goes on with, if any, and returns its prompt. interrupted says that
// the last worker was stopped by its provider.
func (j *job) prepare(ctx context.Context, w worker, instructions string, interrupted bool) string {
	var why string
	if told := j.feedback.String(); told != "" {
		why = "\nWHY THE LAST ATTEMPT FAILED\n" + strings.TrimSpace(told) + "\n"
	}
	again := interrupted || why != ""
	j.resume = ""
	if again && w.Abilities().Resumes && j.conversation == j.conversationWith(w, j.conversation.id) {
		j.resume = j.conversation.id
	}
	switch {
	case j.resume != "":
		return "The work is not finished. Go on with it under the same instructions. Your edits are still there.\n" + why
	case j.task != "" && (again || j.stage == "" && j.workedBefore):
		return instructions + j.earlierEdits(ctx) + why
	}
	return instructions + why
}

// earlierEdits tells a worker that starts a new conversation which files are changed already.
func (j *job) earlierEdits(ctx context.Context) string {
	const mostListed = 50
	files, err := do(ctx, j, team.TeamEdits, j.asHolder().TaskRequest)
	if err != nil {
		j.say(Warning, "the edits so far could not be listed: %v", err)
	}
	if len(files) == 0 {
		return ""
	}
	if more := len(files) - mostListed; more > 0 {
		files = append(files[:mostListed], fmt.Sprintf("and %d more", more))
	}
	return "\nEDITS THAT ARE ALREADY THERE\n" +
		"Earlier work on this task changed these files. Read them, and go on from there.\n" +
		strings.TrimRight(brief.List(files), "\n") + "\n"
}

// remember keeps a worker's conversation for the next. One that has failed after being resumed is given up, since the
// conversation itself may be the cause.
func (j *job) remember(w worker, session string, failure *team.Failure) {
	workerFailed := failure != nil && j.decide(*failure).Action != team.Wait
	switch {
	case j.resume != "" && workerFailed:
		j.conversation = conversation{}
	case j.resume == "" || session != "":
		j.conversation = j.conversationWith(w, session)
	}
}
