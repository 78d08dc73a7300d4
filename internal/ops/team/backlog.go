package team

import (
	"cmp"
	"iter"
	"slices"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/merges"
	"lodestar/internal/state"
	"lodestar/plan"
)

// useBacklog sets what is particular to a run of the backlog, and refuses one that could not work.
func (t *Team) useBacklog(c *ops.Call, req FormRequest) error {
	if req.Plan != plan.BacklogID {
		return nil
	}
	if t.PlanFlow != "" {
		return ops.Refuse(ops.InvalidInput, "flow %s runs on a plan, and the backlog is none", t.PlanFlow)
	}
	t.task = req.Task
	t.MergesTasks = req.Merge
	if req.Task != "" {
		ref := ops.TaskRef{Plan: req.Plan, Task: req.Task}
		if err := c.ViewTask(ref, func(*state.Plan, *plan.Task) error { return nil }); err != nil {
			return err
		}
	}
	target, err := c.Workspace().DefaultTarget(c.Ctx)
	if err != nil {
		return err
	}
	tip, err := c.Workspace().Tip(target)
	if err == nil && tip == "" {
		return ops.Refuse(ops.CodeMissing, "the target %s has no commit in this clone to start from", target)
	}
	return err
}

// covers reports whether a task is among those that the team may work on.
func (t Team) covers(task string) bool { return t.task == "" || t.task == task }

// waitsFor reports whether the run waits while someone else works on a task. In the backlog it waits only for its own.
func (req SnapshotRequest) waitsFor(task string) bool {
	return req.Team.plan != plan.BacklogID || req.Team.task == task || slices.Contains(req.Begun, task)
}

// onlyTask leaves all tasks but one out of a queue.
func onlyTask(queue iter.Seq[*plan.Node], task string) iter.Seq[*plan.Node] {
	return func(yield func(*plan.Node) bool) {
		for n := range queue {
			if n.ID == task {
				yield(n)
				return
			}
		}
	}
}

// leftInBacklog returns Snapshot.Left.
func leftInBacklog(p *state.Plan, req SnapshotRequest) []string {
	if !p.IsBacklog() {
		return nil
	}
	asked := lists.Unique(append([]string{req.Team.task}, req.Begun...))
	return slices.DeleteFunc(asked, func(id string) bool { return req.Team.isThrough(p.Node(id)) })
}

// mergeVerified puts a verified backlog task on its target. What a worker can put right goes back to one, and anything
// else waits for a person, with the task still verified.
func mergeVerified(c *ops.Call, ref ops.TaskRef, res Finishing) (Finishing, error) {
	request := merges.MergeRequest{PlanRequest: ops.PlanRequest{Plan: ref.String()}}
	merged, err := landings.MergeTask(c.Named("merge"), request)
	if err == nil && merged.State != plan.Merged {
		where := cmp.Or(merged.PRURL, merged.OpenURL, merged.Pushed)
		return Finishing{Waits: "it is proposed, and waits to be merged on the forge: " + where}, nil
	}
	if err == nil {
		res.Merged = &merged
		return res, nil
	}
	refusal := ops.Classify(err)
	waits := Finishing{Waits: ops.DescribeRefusal(refusal)}
	switch {
	case refusal.Code == ops.AlreadyMerged:
		return res, nil
	case FailureOf(refusal).Kind != Unexpected:
		return Finishing{}, refusal
	case onlySignOffs(c, ref, refusal):
		return waits, nil
	}
	sentBack, err := sendBack(c, ref, refusal)
	if err != nil && FailureOf(err).Kind == Unexpected {
		return Finishing{Waits: ops.DescribeRefusal(ops.Classify(err))}, nil
	}
	return sentBack, err
}
