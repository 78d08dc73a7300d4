package tasks

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskMoveRequest carries a task to another plan.
type TaskMoveRequest struct {
	ops.TaskRequest
	Plan string `json:"plan" jsonschema:"the plan that takes the task, or backlog"`
}

// TaskMoveResult describes a task in its new plan.
type TaskMoveResult struct {
	ops.TaskSummary
	// From is the plan and the id that the task had.
	From string `json:"from"`
	// Already is true if the task was in that plan before.
	Already bool `json:"already,omitempty"`
}

// TaskMove carries a task to another plan.
var TaskMove = ops.Op[TaskMoveRequest, TaskMoveResult]{Info: ops.Info{
	Name: "task.move", Effect: ops.Destroys, Summary: "Carry a task, with its thread, to another plan",
	Explain: `The task keeps its checklist, thread and handoffs, and its id unless that is taken. It loses its parent and its dependencies.
One that is claimed, finished, has code or children, or that others depend on is refused. It is safe to run again.`,
}, Func: runTaskMove}

// errChangedMeanwhile says that a task was written to after it was copied.
var errChangedMeanwhile = errors.New("the task changed while it was moved")

// taskMove is one move. The two plans are two refs, so the task is copied first and removed afterwards. A move that
// is killed in between leaves it in both, and the next one finds the copy by its uid.
type taskMove struct {
	*ops.Call
	from, to ops.TaskRef
	// task and records are what was read from the old plan.
	task    plan.Task
	records state.TaskRecords
}

func runTaskMove(c *ops.Call, req TaskMoveRequest) (res TaskMoveResult, err error) {
	m := &taskMove{Call: c, to: ops.TaskRef{Plan: req.Plan}}
	if err := m.locate(req.Task); err != nil {
		return res, err
	}
	res.From, res.Already = m.from.String(), m.to.Task != ""
	if !res.Already {
		if err := m.run(); err != nil {
			return res, err
		}
	}
	err = c.ViewTask(m.to, func(p *state.Plan, t *plan.Task) (err error) {
		res.TaskSummary, err = c.TaskSummary(p, p.Node(t.ID))
		return err
	})
	c.Suggest(c.Command("task.show", m.to.String()))
	return res, err
}

// locate finds the task, and also its id in the new plan if the move is over.
func (m *taskMove) locate(given string) error {
	var err error
	m.from, err = m.LocateAs(given)
	// After an interrupted move both plans have the id.
	if ops.HasCode(err, ops.Ambiguous) {
		isCopy := func(ref string) bool { return strings.HasPrefix(ref, m.to.Plan+"/") }
		others := slices.DeleteFunc(slices.Clone(ops.Classify(err).Details.Candidates), isCopy)
		if len(others) == 1 {
			m.from, err = m.Locate(others[0])
		}
	}
	if err != nil {
		return err
	}
	if m.from.Plan == m.to.Plan {
		m.to = m.from
		return nil
	}
	return m.State.ViewPlan(m.from.Plan, func(p *state.Plan) error {
		moved, err := p.MovedTasks()
		for _, t := range moved {
			if t.ID == m.from.Task && t.ToPlan == m.to.Plan && p.Node(t.ID) == nil {
				m.to.Task = t.ToID
			}
		}
		return err
	})
}

func (m *taskMove) run() error {
	const attempts = 5
	for range attempts {
		if err := m.ViewTask(m.from, m.read); err != nil {
			return m.withCopyLeft(err)
		}
		if err := m.State.UpdatePlan(m.Ctx, m.to.Plan, m.copyIn); err != nil {
			return err
		}
		err := m.State.UpdatePlan(m.Ctx, m.from.Plan, m.remove)
		if err == nil {
			m.warnOfLostLinks()
			return nil
		}
		if !errors.Is(err, errChangedMeanwhile) {
			return m.withCopyLeft(err)
		}
	}
	return m.withCopyLeft(ops.Refuse(ops.Busy, "%v", errChangedMeanwhile))
}

// withCopyLeft adds to an error that the new plan already has a copy, if it does.
func (m *taskMove) withCopyLeft(err error) error {
	if m.to.Task == "" {
		return err
	}
	refusal := ops.Classify(err)
	refusal.Message += fmt.Sprintf("; %s is a copy of it: move it again to finish, or cancel the copy", m.to)
	return refusal
}

func (m *taskMove) read(p *state.Plan, t *plan.Task) (err error) {
	if err := m.checkMovable(p, t); err != nil {
		return err
	}
	m.task = *t
	m.records, err = p.TaskRecords(t.ID)
	return err
}

func (m *taskMove) checkMovable(p *state.Plan, t *plan.Task) error {
	// What an abandoned plan left undone can still be taken elsewhere.
	if err := p.CanEdit(); err != nil && p.Life.State != plan.Abandoned {
		return err
	}
	inFlow, err := p.ActiveFlows()
	if err != nil {
		return err
	}
	ref, n, progress := ops.TaskRef{Plan: p.ID, Task: t.ID}.String(), p.Node(t.ID), &t.Progress
	refuse := func(code ops.Code, why string, args ...any) *ops.Error {
		return ops.Refuse(code, "cannot move %s: %s", ref, fmt.Sprintf(why, args...))
	}
	switch {
	case p.LiveLease(t.ID) != nil:
		holder := m.AgentName(progress.Lease.Agent)
		return refuse(ops.AlreadyClaimed, "%s has claimed it, and has to release it first", holder).
			With(ops.Details{Holder: holder})
	case progress.Status == plan.Done || progress.Status == plan.Verified:
		return refuse(ops.WrongStatus, "it is %s, and finished work stays in its plan", progress.Status)
	case progress.Branch != "":
		return refuse(ops.WrongStatus, "it has code on %s, which belongs to this plan; finish it here, or cancel it "+
			"and create a task in the other plan", progress.Branch)
	case slices.Contains(inFlow, t.ID):
		return refuse(ops.WrongStatus, "it is in a flow").Try(m.Command("flow.stop", ref))
	case len(n.Children) > 0:
		return refuse(ops.WrongStatus, "it has children (%s); move them first", phrase.Few(n.Children)).
			With(ops.Details{Tasks: n.Children})
	case len(n.Dependents) > 0:
		return refuse(ops.WrongStatus, "it is needed by %s, and dependencies stay inside a plan; move those first, "+
			"or change them with task update --depends-on", phrase.Few(n.Dependents)).With(ops.Details{Tasks: n.Dependents})
	case p.Life.State == plan.Abandoned:
		return nil
	}
	left, err := m.Workspace().UnacceptedWorkOf(m.Ctx, p, []*plan.Task{t})
	if err != nil || len(left) == 0 {
		return err
	}
	return refuse(ops.WrongStatus, "it has commits on %s that nobody has accepted; revert them first", p.Branch()).
		Try(m.RevertHints(&p.Plan, left)...)
}

// copyIn stores the task and its records in the new plan.
func (m *taskMove) copyIn(p *state.Plan) error {
	if err := p.CanEdit(); err != nil {
		return err
	}
	t := m.task
	t.Origin, t.Parent, t.DependsOn = "", "", nil
	t.Progress = plan.Progress{Status: t.Progress.Status, Reason: t.Progress.Reason, Epoch: t.Progress.Epoch}
	moved, err := p.MovedTasks()
	if err != nil {
		return err
	}
	// A task that comes back is its file's again.
	if i := slices.IndexFunc(moved, func(old state.MovedTask) bool { return old.UID == t.UID }); i >= 0 {
		t.Origin = moved[i].Origin
		p.ForgetMoved(t.UID)
	}
	var earlier *plan.Task
	t.ID, earlier, err = m.idIn(p)
	if err != nil {
		return err
	}
	m.to.Task = t.ID
	p.Describe(m.Event(t.ID, "move %s here from %s", t.ID, m.from.Plan))
	switch {
	case earlier == nil:
		p.DeleteRecords(t.ID)
		err = p.Add(&t)
	case earlier.Progress.Lease == nil && earlier.Progress.Start == nil && earlier.Progress.Done == nil:
		t.Order, t.Origin, t.Parent, t.DependsOn = earlier.Order, earlier.Origin, earlier.Parent, earlier.DependsOn
		_, err = p.Save(&t)
	}
	if err != nil {
		return err
	}
	return p.PutTaskRecords(t.ID, m.records)
}

// idIn returns the task's id in the new plan, with the copy that an earlier attempt left there.
func (m *taskMove) idIn(p *state.Plan) (string, *plan.Task, error) {
	nodes := p.Nodes()
	id := m.task.ID
	for n := 1; ; n++ {
		i := slices.IndexFunc(nodes, func(other *plan.Node) bool { return strings.EqualFold(other.ID, id) })
		if i < 0 {
			return id, nil, nil
		}
		other, err := p.Task(nodes[i].ID)
		if err != nil || other.UID == m.task.UID {
			return nodes[i].ID, other, err
		}
		id = m.from.Plan + "-" + m.task.ID
		if n > 1 {
			id += fmt.Sprintf("-%d", n)
		}
		id = plan.MapID(id)
	}
}

// remove takes the task out of its old plan, if all of it has been copied.
func (m *taskMove) remove(p *state.Plan) error {
	t, err := m.TaskIn(p, m.from.Task)
	if err != nil {
		return err
	}
	if err := m.checkMovable(p, t); err != nil {
		return err
	}
	records, err := p.TaskRecords(t.ID)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(*t, m.task) || !maps.Equal(records, m.records) {
		return errChangedMeanwhile
	}
	p.Describe(m.Event(t.ID, "move %s to %s", t.ID, m.to.Plan))
	return p.MoveOut(state.MovedTask{Task: *t, ToPlan: m.to.Plan, ToID: m.to.Task})
}

func (m *taskMove) warnOfLostLinks() {
	if len(m.task.DependsOn) > 0 {
		m.Warn("%s no longer waits for %s, since dependencies stay inside a plan", m.to, phrase.Few(m.task.DependsOn))
	}
	if m.task.Parent != "" {
		m.Warn("%s is no longer part of %s", m.to, m.task.Parent)
	}
}
