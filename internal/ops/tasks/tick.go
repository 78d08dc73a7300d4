package tasks

import (
	"cmp"
	"strconv"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskTickRequest changes checklist items.
type TaskTickRequest struct {
	ops.HolderRequest
	Items  []string `json:"items,omitempty" cli:"arg" jsonschema:"checklist items, by id or number from 1"`
	All    bool     `json:"all,omitempty" jsonschema:"mark every item that is not deferred"`
	State  string   `json:"state,omitempty" jsonschema:"the items' new state: open, in_progress, completed (the default) or deferred"`
	Reason string   `json:"reason,omitempty" cli:"text" jsonschema:"why the items get this state; deferring needs it"`
}

// TaskTickResult says what a tick changed.
type TaskTickResult struct {
	TaskID string         `json:"task_id"`
	Plan   string         `json:"plan"`
	State  plan.ItemState `json:"state"`
	// Changed lists the items whose state changed, and Open counts those that are still open or in progress.
	Changed []string `json:"changed"`
	Open    int      `json:"open"`
}

// TaskTick sets the state of checklist items.
var TaskTick = ops.Op[TaskTickRequest, TaskTickResult]{Info: ops.Info{
	Name: "task.tick", Effect: ops.Writes, Summary: "Mark checklist items",
	Explain: `Tick each item when it is really done. One that will not be done is deferred, with a reason.
"task done" refuses while any item is open or in progress.`,
}, Func: runTaskTick}

func runTaskTick(c *ops.Call, req TaskTickRequest) (res TaskTickResult, err error) {
	if req.All == (len(req.Items) > 0) {
		return res, ops.Refuse(ops.Usage, "name the items to mark, or pass --all").Try(c.Command("task.show", req.Task))
	}
	wanted, err := ops.OneOf("state", cmp.Or(req.State, string(plan.Completed)), plan.ItemStates()...)
	if err != nil {
		return res, err
	}
	h, err := c.AsHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	var after plan.Task
	var shared bool
	_, err = h.Write("tick", func(p *state.Plan, t *plan.Task) error {
		chosen, err := chooseItems(h, t, req, wanted)
		if err != nil {
			return err
		}
		res = TaskTickResult{TaskID: t.ID, Plan: p.ID, State: wanted, Changed: []string{}}
		for _, item := range chosen {
			changed, err := item.Set(wanted, req.Reason, p.Now())
			if err != nil {
				return ops.Refuse(ops.InvalidInput, "deferring an item needs --reason")
			}
			if changed {
				res.Changed = append(res.Changed, item.ID)
			}
		}
		p.Describe(c.Event(t.ID, "tick %s: %s %s", t.ID, phrase.Count(len(res.Changed), "item"), wanted))
		after = *t
		shared = len(Sharers(p, t, t.Progress.Start)) > 0
		res.Open = len(t.Checklist.Unfinished())
		return nil
	})
	if err != nil {
		return res, err
	}
	var dir string
	if start := after.Progress.Start; res.Open == 0 && start != nil && res.Plan != plan.BacklogID {
		dir = c.WorktreeForHint(start.Branch)
	}
	c.Suggest(NextForHolder(c, h.Ref, &after, dir, shared))
	return res, nil
}

func chooseItems(h *ops.Holder, t *plan.Task, req TaskTickRequest, wanted plan.ItemState) ([]*plan.Item, error) {
	var chosen []*plan.Item
	var known []string
	for i, item := range t.Checklist {
		known = append(known, item.ID)
		// Deferring all is about what is left: it does not take back what was completed.
		stays := item.State == plan.Deferred || wanted == plan.Deferred && item.State == plan.Completed
		if req.All && !stays {
			chosen = append(chosen, &t.Checklist[i])
		}
	}
	for _, id := range req.Items {
		item := t.Checklist.Find(id)
		if _, err := strconv.Atoi(id); item == nil && err == nil {
			return nil, ops.Refuse(ops.NotFound, "no checklist item %s: %s has %s, numbered from 1",
				id, t.ID, phrase.Count(len(known), "item")).Try(h.Command("task.show", h.Ref.String()))
		}
		if item == nil {
			return nil, ops.UnknownName("checklist item", id, known).Try(h.Command("task.show", h.Ref.String()))
		}
		chosen = append(chosen, item)
	}
	return chosen, nil
}

// NextForHolder returns the holder's next report: the first unfinished item, or that the task is done.
func NextForHolder(c *ops.Call, ref ops.TaskRef, t *plan.Task, dir string, shared bool) ops.Next {
	fence := []string{"--lease", t.Progress.Lease.ID}
	if open := t.Checklist.Unfinished(); len(open) > 0 {
		return c.Command("task.tick", append([]string{ref.String(), open[0].ID}, fence...)...)
	}
	args := append([]string{ref.String()}, fence...)
	if dir == "" || shared {
		return c.Command("task.done", args...)
	}
	args = append(args, "--commit")
	if dir == c.State.Git.WorkTree() {
		return c.Command("task.done", args...)
	}
	return ops.CmdIn(dir, "task.done", args...)
}
