package runner

import (
	"context"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/tasks"
)

func (j *job) subject() flows.FlowSubject { return flows.FlowSubject{Plan: j.plan, Task: j.task} }

// followTaskFlow takes the task through the run's flow, or through one that is already under way on it, and reports
// whether there was one. undone says that the work so far would be held, so that a finished flow starts again.
func (j *job) followTaskFlow(ctx context.Context, shown tasks.TaskShowResult, undone bool) (followed bool, err error) {
	name := j.team.TaskFlow
	switch now := shown.Flow; {
	case now != nil && (now.Status == flow.Running || now.Status == flow.Held):
		name = now.Flow
	case name == "" || j.feedback != (feedback{}):
		return false, nil
	case now != nil && now.Flow == name && now.Status == flow.Finished && shown.Reason == "" && !undone:
		return true, nil // only the landing is left
	}
	state, err := j.enter(ctx, name, shown.Flow)
	if err != nil {
		return true, err
	}
	for state.Status == flow.Running {
		var person bool
		state, person, err = j.answer(ctx)
		if person {
			j.say(Waiting, "stage %s is for a person: lodestar flow prompt %s", state.Stage, j.ref())
			return true, errLeft
		}
		if j.gaveUp(err) {
			state.Status = flow.Running
			err = j.failGivenUp()
		}
		if err != nil {
			return true, err
		}
		if state.Status != flow.Running {
			break
		}
		if _, err := j.ensureLease(ctx); err != nil {
			return true, err
		}
	}
	switch state.Status {
	case flow.Finished:
		return true, nil
	case flow.Held:
		j.say(Held, "held for a person: %s%s", state.Reason, j.refusals())
		j.effort = effort{}
		return true, errLeft
	}
	return true, holdError("flow " + name + " was stopped at stage " + state.Stage)
}

// enter starts a flow, or goes on with it where it was stopped or held.
func (j *job) enter(ctx context.Context, name string, now *ops.FlowState) (ops.FlowState, error) {
	if now != nil && now.Flow == name && now.Status != flow.Finished {
		return do(ctx, j, &flows.FlowResume, j.subject())
	}
	return do(ctx, j, &flows.FlowStart, flows.FlowStartRequest{FlowSubject: j.subject(), Name: name})
}

// answer has a worker answer the present stage, unless that is a person's, and returns where the flow then stands.
func (j *job) answer(ctx context.Context) (state ops.FlowState, person bool, err error) {
	asked, err := do(ctx, j, &flows.FlowPrompt, j.subject())
	if asked.Person || err != nil {
		return asked.FlowState, asked.Person, err
	}
	j.stage = asked.Stage
	j.role = asked.Role
	j.standing = asked.Standing
	answer, ok, err := j.runWorker(ctx, asked.Prompt)
	if err != nil {
		return state, false, err
	}
	// A worker may have submitted its answer itself.
	state, err = do(ctx, j, &flows.FlowStatus, j.subject())
	if !ok || state != asked.FlowState || err != nil {
		return state, false, err
	}
	j.setDoing(ctx, "checking stage "+j.stage)
	request := flows.FlowSubmitRequest{FlowSubject: j.subject(), Stage: asked.Stage, Lease: j.lease().LeaseID}
	request.Body = strings.ToValidUTF8(answer, "\uFFFD")
	request.Verdict = lastVerdict(answer)
	state, err = do(ctx, j, &flows.FlowSubmit, request)
	if err == nil {
		return state, false, nil
	}
	turnedBack := ops.Classify(err).Details
	if turnedBack.Flow == nil || len(turnedBack.Errors) == 0 {
		return state, false, err
	}
	first, _, _ := strings.Cut(turnedBack.Errors[0], "\n")
	j.say(Retry, "the answer was turned back: %s", first)
	return *turnedBack.Flow, false, nil
}

// lastVerdict takes the verdict from the last line of an answer, where a worker puts it for want of a flag.
func lastVerdict(answer string) string {
	trimmed := strings.TrimSpace(answer)
	last := strings.ToLower(trimmed[strings.LastIndexByte(trimmed, '\n')+1:])
	const markup = "*_`.\"' "
	label, word, _ := strings.Cut(last, ":")
	word = strings.Trim(word, markup)
	if strings.Trim(label, markup) == "verdict" && len(strings.Fields(word)) == 1 {
		return word
	}
	return ""
}
