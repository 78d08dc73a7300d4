package runner

import (
	"context"

	"lodestar/internal/ops/team"
)

// questions returns where the task's questions stand. Work on the plan itself has none.
func (j *job) questions(ctx context.Context) (team.Questions, error) {
	if j.task == "" {
		return team.Questions{}, nil
	}
	return do(ctx, j, team.TeamQuestions, j.asHolder().TaskRequest)
}

// leaveIfAsked returns errLeft if the worker has asked a person a question, however it then ended. The scheduler takes
// the task up again once there is an answer, which may have come before the worker exited.
func (j *job) leaveIfAsked(ctx context.Context, before team.Questions) error {
	now, err := j.questions(ctx)
	switch {
	case err != nil:
		return err
	case now.Open != "":
		j.say(Waiting, "asks: %s\nTo answer: %s%s", now.Open, now.Cmd, j.refusals())
	case now.Answered == before.Answered:
		return nil
	}
	j.effort = effort{}
	return errLeft
}
