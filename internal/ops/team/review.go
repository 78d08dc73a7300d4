package team

import (
	"fmt"

	"lodestar/internal/ops"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/report"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TeamReserve says that the run will verify a task, or merge the plan if the task is empty. It returns the function
// that takes this back.
var TeamReserve = teamOp(ops.Reads, landings.Reserve)

// TeamRequireReview marks an unfinished task as one that only a person may verify. The mark outlasts the run.
var TeamRequireReview = teamOp(ops.Writes, requireReview)

func requireReview(c *ops.Call, ref ops.TaskRef) (struct{}, error) {
	_, err := c.UpdateTask(ref, "require a review of", func(_ *state.Plan, t *plan.Task) error {
		if !t.Progress.Status.Closed() && !t.Progress.Landing() {
			t.Progress.Review = true
		}
		return nil
	})
	return struct{}{}, err
}

// awaitsReview reports whether a task may only be verified by a person, who has not begun to land it.
func awaitsReview(t *plan.Task) bool { return t.Progress.Review && !t.Progress.Landing() }

// finishForReview takes a task as far as a supervisor may: it is done, and would land if it were approved now.
func finishForReview(h *ops.Holder, req FinishRequest) (res Finishing, err error) {
	if req.Lease != "" {
		request := landings.TaskDoneRequest{HolderRequest: req.HolderRequest, Commit: true}
		if _, err := landings.RunTaskDone(h.Named("task.done"), request); err != nil {
			return res, err
		}
		res.Held, err = landings.HoldIfUndone(h, req.LastMessage, req.Note) // committing may have left no change
		if res.Held != "" || err != nil {
			return res, err
		}
	}
	before, err := doneStamp(h.Call, h.Ref)
	if err != nil {
		return res, err
	}
	refusal := landings.TryLanding(h.Named("check"), h.Ref)
	after, err := doneStamp(h.Call, h.Ref)
	if err != nil {
		return res, err
	}
	if refusal != nil && after != nil { // otherwise a person has decided meanwhile
		return res, refusal
	}
	return Finishing{Waits: "it needs a review", Tried: reviewEvidence(before, false)}, nil
}

// doneStamp returns the stamp of a task that waits for review, or nil.
func doneStamp(c *ops.Call, ref ops.TaskRef) (done *plan.Stamp, err error) {
	err = c.ViewTask(ref, func(_ *state.Plan, t *plan.Task) error {
		if awaitsReview(t) {
			done = t.Progress.Done
		}
		return nil
	})
	return done, err
}

// reviewEvidence is Finished.Evidence for a task that waits for review. It changes when others' work has come to be in
// the task's way, which a worker can put right.
func reviewEvidence(done *plan.Stamp, blocked bool) string {
	return fmt.Sprint("review ", done, blocked)
}

// evidenceOf returns Finished.Evidence for a task that is done.
func evidenceOf(c *ops.Call, p *state.Plan, t *plan.Task) (string, error) {
	if awaitsReview(t) {
		need, err := report.FinishedNeed(c, p, t.ID)
		return reviewEvidence(t.Progress.Done, need.Kind == ops.NeedConflict || need.Kind == ops.NeedFix), err
	}
	grants, _ := p.Grants(t.ID) // verifying reports what cannot be read
	handoffs, _ := p.Handoffs(t.ID)
	return fmt.Sprint(t.Progress.Done.At, len(grants), len(handoffs)), nil
}
