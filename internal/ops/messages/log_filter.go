package messages

import (
	"cmp"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// newLogReader opens the log that a request asks for. A task's log is part of its plan's.
func newLogReader(c *ops.Call, req LogRequest) (*LogReader, error) {
	l := &LogReader{Call: c, plan: req.Plan, by: req.By, at: map[string]*position{}}
	if req.Task != "" {
		if req.Plan != "" && !strings.Contains(req.Task, "/") {
			req.Task = req.Plan + "/" + req.Task
		}
		ref, err := c.Locate(req.Task)
		if err != nil {
			return nil, err
		}
		if req.Plan != "" && ref.Plan != req.Plan {
			return nil, ops.Refuse(ops.Usage, "%s is not a task of plan %s", ref, req.Plan)
		}
		l.plan, l.task = ref.Plan, ref.Task
	}
	if req.Since != "" && l.plan == "" {
		return nil, ops.Refuse(ops.Usage, "--since needs the plan that the cursor came from")
	}
	// Damage does not stop the log, since history is how damage is understood.
	if err := l.open(); err != nil && !ops.HasCode(err, ops.CorruptState) {
		return nil, err
	}
	return l, nil
}

// open opens the repository, and makes sure that the plan and the task exist if they are named.
func (l *LogReader) open() error {
	if _, err := l.Open(); err != nil || l.plan == "" {
		return err
	}
	return l.State.ViewPlan(l.plan, func(p *state.Plan) error {
		if l.task != "" && p.Node(l.task) == nil {
			return l.NoSuchTask(p.ID, l.task)
		}
		return nil
	})
}

// matches reports whether an event passes the filters.
func (l *LogReader) matches(e Event) bool {
	isBy := e.AgentID == l.by || strings.EqualFold(e.Agent, plan.MapID(l.by)) || strings.EqualFold(e.Person, l.by)
	if l.by != "" && !isBy {
		return false
	}
	if l.task == "" || e.Task == l.task {
		return true
	}
	// One commit cancels a task with its children, and one that names no task may send several back.
	changesSeveral := e.Op == "task.cancel" || e.Task == ""
	return changesSeveral && l.withReason(e).Reason != nil
}

// withReason adds to an event the reason, question or answer that its commit stored. One that cannot be read becomes a
// warning.
func (l *LogReader) withReason(e Event) Event {
	task := cmp.Or(l.task, e.Task)
	if e.Plan == "" || plan.CheckID(task) != nil {
		return e
	}
	reasons, err := l.reasonsAddedBy(e, task)
	if err != nil {
		l.Warn("left out the reasons of %s/%s: %v", e.Plan, task, err)
	}
	if len(reasons) > 0 {
		e.Reason = &reasons[0]
	}
	return e
}

func (l *LogReader) reasonsAddedBy(e Event, task string) (reasons []Reason, err error) {
	commit := gitstore.Hash(e.Commit)
	added, err := l.State.HandoffsAddedBy(commit, task)
	if len(added) == 0 || err != nil {
		return nil, err
	}
	err = l.State.ViewPlanAt(e.Plan, commit, func(p *state.Plan) error {
		records, err := p.HandoffsAmong(task, added)
		if err != nil {
			return err
		}
		// Moving or renaming a task also adds its earlier records.
		earlier := func(h state.Handoff) bool { return h.Created.Before(e.At) }
		reasons, err = readReasons(l.Call, p, task, slices.DeleteFunc(records, earlier))
		return err
	})
	return reasons, err
}
