package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/ops/team"
	"lodestar/internal/phrase"
)

// job is the work on one task, or on the plan itself if the task is empty.
type job struct {
	*run
	task  string
	agent agents.Agent
	// ctx ends when the job's workers have to stop.
	ctx    context.Context
	cancel context.CancelCauseFunc

	// claimed is the lease, which the scheduler reads too.
	claiming sync.Mutex
	claimed  tasks.TaskClaimResult
	// reported is the lease whose worker has nothing left to do.
	reported string
	// grant is a lease on the task under which no work has begun, and next one that came with the task's landing.
	grant, next *tasks.Grant
	// claimsAlong tells the scheduler that the agent may hold a lease for its next job.
	claimsAlong atomic.Bool

	// dir is where workers run. specialists are the roles that the task's labels ask for.
	dir         string
	specialists []string
	// workedBefore says that the task had a branch before it was last claimed.
	workedBefore bool
	// stage and role are those of the flow's stage that is being answered.
	stage, role string
	effort
	feedback feedback
	// retrying says that an attempt has failed, and the next has not begun.
	retrying bool
	// lastMessage is the end of what the last worker said.
	lastMessage string
	// resume is the conversation that the next worker goes on with, and standing what it must not forget.
	resume, standing string
}

// effort is what has gone into a task. It passes to the task's next job, so that a worker which ends its own job gets
// no more tries than another, and starts anew once the task has landed or a person has been asked.
type effort struct {
	failures int
	worked   time.Duration
	// waits is what a person was last asked to do.
	waits string
	// tried is the evidence on which a task that waits for review was last judged.
	tried string
	// conversation is the last worker's, and refused lists what hosts have not let the workers do.
	conversation conversation
	refused      []string
}

// errLeft ends a job that has nothing more to do for its task, and nothing to hand over.
var errLeft = errors.New("left to others")

func (j *job) ref() string { return j.plan + "/" + j.task }

// adopt takes up a task that a supervisor held when it was killed. The new lease fences off whatever survived it.
func (j *job) adopt(ctx context.Context, orphan ops.Claim) error {
	earlier := &job{run: j.run, task: j.task, claimed: tasks.TaskClaimResult{LeaseID: orphan.LeaseID}}
	earlier.save(ctx, "its supervisor was killed")
	release := tasks.TaskReleaseRequest{HolderRequest: earlier.asHolder()}
	if _, err := do(ctx, earlier, &tasks.TaskRelease, release); err != nil {
		return err
	}
	return j.complete(ctx)
}

// verify lands a task that is done, or has it redone.
func (j *job) verify(ctx context.Context) error {
	if err := j.requireReview(ctx); err != nil {
		return err
	}
	over, err := j.finish(ctx)
	if over || err != nil {
		return err
	}
	return j.complete(ctx)
}

// complete gives the task to workers until it has landed.
func (j *job) complete(ctx context.Context) error {
	j.waits = ""
	j.tried = ""
	j.reserve(ctx, j.task)
	if err := j.requireReview(ctx); err != nil {
		return err
	}
	for first := true; ; first = false {
		shown, err := j.takeLease(ctx)
		if err != nil {
			return err
		}
		finished := false
		if first {
			// What goes wrong after a flow's last stage is put right by a plain worker.
			finished, err = j.takeUp(ctx, shown)
			if err != nil {
				return err
			}
		}
		if !finished {
			finished, err = j.attempt(ctx)
			if err != nil {
				return err
			}
		}
		if finished {
			over, err := j.finish(ctx)
			if over || err != nil {
				return err
			}
		}
	}
}

// takeUp goes on from where the task was left, through a flow if it has one, and reports whether the work is finished.
func (j *job) takeUp(ctx context.Context, shown tasks.TaskShowResult) (bool, error) {
	finished, err := j.finishedEarlier(ctx)
	if err != nil {
		return false, err
	}
	if finished && shown.Reason == "" {
		return true, nil
	}
	undone, err := do(ctx, j, team.TeamRetry, j.asHolder())
	if err != nil {
		return false, err
	}
	conflicts, err := do(ctx, j, team.TeamMergeIntoRejected, ops.TaskRef{Plan: j.plan, Task: j.task})
	if err != nil {
		return false, err
	}
	if conflicts != "" {
		j.feedback.work = conflicts
	}
	return j.followTaskFlow(ctx, shown, undone)
}

// finishedEarlier reports whether a worker has finished the task's work, and only recording that was refused.
func (j *job) finishedEarlier(ctx context.Context) (bool, error) {
	if j.task == "" || j.stage != "" {
		return false, nil
	}
	return do(ctx, j, team.TeamFinishedEarlier, j.asHolder().TaskRequest)
}

// attempt runs a worker on the task's brief, and reports whether it thinks that it has finished.
func (j *job) attempt(ctx context.Context) (bool, error) {
	brief, err := do(ctx, j, &agents.AgentBrief, agents.AgentBriefRequest{Task: j.ref()})
	if err != nil {
		return false, err
	}
	j.standing = brief.Standing
	answer, finished, err := j.runWorker(ctx, brief.Brief)
	if err != nil || !finished {
		return false, err
	}
	if strings.TrimSpace(answer) == "" {
		return true, nil
	}
	const longestResult = 16 << 10
	subject := messages.HandoffSubject{Task: j.ref(), Kind: messages.ResultHandoff}
	result := messages.HandoffPutRequest{HandoffSubject: subject, Body: lastBytes(answer, longestResult)}
	_, err = do(ctx, j, &messages.HandoffPut, result)
	if err != nil && ctx.Err() == nil {
		j.say(Warning, "the worker's last message was not stored: %v", err)
	}
	return true, nil
}

// finish judges and lands the work, and reports whether the job is over.
func (j *job) finish(ctx context.Context) (over bool, err error) {
	j.stage = ""
	j.role = ""
	j.setDoing(ctx, "checking and landing "+j.task)
	j.say(Doing, "checking and landing")
	stopKeeping := j.keepLease(ctx) // commit hooks may take long
	request := team.FinishRequest{
		HolderRequest: j.asHolder(), LastMessage: j.lastMessage, Note: j.refusals(), Merge: j.team.MergesTasks,
	}
	stopClaiming := j.claimAlong(ctx)
	res, err := do(ctx, j, team.TeamFinish, request)
	stopClaiming()
	stopKeeping()
	switch {
	case err != nil && j.lease().LeaseID == "" && j.isThrough(ctx): // someone else was first
		j.effort = effort{}
		return true, j.announceVerified(ctx)
	case ops.HasCode(err, ops.WrongStatus) && len(ops.Classify(err).Details.BlockedBy) > 0:
		j.save(ctx, "the task was split, and its new parts came first")
		j.release(ctx, "released until its new parts are finished: "+phrase.Few(ops.Classify(err).Details.BlockedBy))
		return true, nil
	case j.gaveUp(err):
		j.setLease(tasks.TaskClaimResult{})
		return false, j.failGivenUp()
	case err != nil:
		return true, err
	case res.Verified != nil:
		j.effort = effort{}
		if res.Merged != nil && res.Merged.Commit != "" {
			j.announceMerged(res.Merged)
			return true, nil
		}
		return true, j.announceVerified(ctx)
	case res.Held != "":
		j.effort = effort{}
		j.say(Held, "held for a person: %s\n%s", res.Held, waysOut)
		return true, nil
	case res.Waits != "":
		if res.Waits != j.waits && res.Tried == "" { // the scheduler announces a review, with its command
			j.say(Waiting, "done, and waits for a person: %s", res.Waits)
		}
		j.effort = effort{waits: res.Waits, tried: res.Tried}
		return true, nil
	case res.LeaseEnded:
		j.setLease(tasks.TaskClaimResult{})
	}
	j.feedback = feedback{work: cmp.Or(res.Feedback, res.Problem)}
	if err := j.requireSoundBase(ctx, res.Failed); err != nil {
		return true, err
	}
	refused := team.Failure{Kind: team.WorkRefused, Problem: res.Problem, Evidence: endsOfOutput(res.Failed)}
	return false, j.fail(refused, j.feedback)
}

// waysOut follows the reason why a task that was not done is held.
const waysOut = "Reopen it to try again, or cancel it. " +
	"To accept it as it is, reopen it, claim it and finish it by hand."

func (j *job) announceMerged(merged *merges.MergeResult) {
	j.announce(Event{Kind: Landed, Commit: merged.Commit, Text: "verified"})
	text := "merged into " + merged.Target + " (" + phrase.Short(merged.Commit) + ")"
	j.announce(Event{Kind: Merged, Commit: merged.Commit, Text: text})
}

func (j *job) standingOfTask(ctx context.Context) (team.Standing, error) {
	return do(context.WithoutCancel(ctx), j, team.TeamStanding, team.StandingRequest{Team: j.team, Task: j.task})
}

// isThrough reports whether the task is known to need nothing more from the run.
func (j *job) isThrough(ctx context.Context) bool {
	standing, err := j.standingOfTask(ctx)
	return err == nil && standing.Through
}

// announceVerified announces that the task is verified, if that is for this run to report.
func (j *job) announceVerified(ctx context.Context) error {
	standing, err := j.standingOfTask(ctx)
	if err != nil || !standing.OursToReport {
		return err
	}
	shown, err := do(context.WithoutCancel(ctx), j, &tasks.TaskShow, j.asHolder().TaskRequest)
	if err != nil {
		return err
	}
	e := Event{Kind: Landed, Commit: shown.Landed, Text: "verified"}
	if shown.Unchanged {
		e.Text = "verified, and changed nothing"
		e.Unchanged = []string{j.task}
	} else if shown.Landed != "" {
		e.Text = "verified and " + ops.LandedAs(j.plan, shown.Landed)
	}
	j.announce(e)
	return nil
}
