package team

import (
	"errors"
	"io/fs"
	"os"

	"lodestar/internal/ops"
	"lodestar/internal/ops/landings"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TeamRetry prepares a task that was just claimed, and reports whether what earlier workers left of it would be held.
// Their deferred items are then open again, since the new worker could otherwise only end as they did.
var TeamRetry = teamOp(ops.Writes, prepareRetry)

func prepareRetry(c *ops.Call, req ops.HolderRequest) (undone bool, err error) {
	ref, err := c.Locate(req.Task)
	if err != nil {
		return false, err
	}
	var reopen bool
	err = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) error {
		past := t.Progress.Past
		if len(past) == 0 {
			return nil
		}
		outcome, err := landings.OutcomeToHold(c, p, t)
		if err != nil {
			return err
		}
		undone = outcome != ""
		// What someone deferred by hand stays deferred.
		kind, err := c.WorkerKind(past[len(past)-1].Agent)
		reopen = outcome == plan.OutcomeDeferred && kind != ""
		return err
	})
	if !reopen || err != nil {
		return undone, err
	}
	h := &ops.Holder{Call: c.Named("task.tick"), Ref: ref, LeaseID: req.Lease}
	_, err = h.Write("open the deferred items of", func(p *state.Plan, t *plan.Task) error {
		for _, item := range t.Checklist.Deferred() {
			if _, err := t.Checklist.Find(item.ID).Set(plan.Open, "was deferred: "+item.Reason, p.Now()); err != nil {
				return err
			}
		}
		return nil
	})
	return true, err
}

// TeamFinishedEarlier reports whether a task's work is as a worker finished it earlier. It says so only once, so that
// work which then fails its checks goes back to a worker.
var TeamFinishedEarlier = teamOp(ops.Writes, finishedEarlier)

func finishedEarlier(c *ops.Call, req ops.TaskRequest) (bool, error) {
	ref, err := c.Locate(req.Task)
	if err != nil {
		return false, err
	}
	finished, err := os.ReadFile(landings.FinishedFile(c, ref))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if err := os.Remove(landings.FinishedFile(c, ref)); err != nil {
		return false, err
	}
	now, err := landings.WorkID(c, ref)
	return now != "" && now == string(finished), err
}
