package flows

import (
	"cmp"
	"slices"

	"lodestar/internal/flow"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Run is the flow on one task or plan, as it was read.
type Run struct {
	checks.Subject
	Ref     ops.TaskRef
	History flow.History
	// Definition is the copy that was stored at the start, so that editing a flow does not derail its runs.
	Definition *flow.Definition
}

func findFlow(c *ops.Call, req FlowSubject) (*Run, error) {
	if req == (FlowSubject{}) {
		if err := c.Identify(); err != nil {
			return nil, err
		}
		if task := checks.CurrentTask(c); task != "" {
			req = FlowSubject{task, c.Workspace().CurrentPlan()}
		}
	}
	ref, _, err := messages.ResolveSubject(c, messages.HandoffSubject{Task: req.Task, Plan: req.Plan})
	return &Run{Subject: checks.Subject{Call: c}, Ref: ref}, err
}

// openFlow reads a flow that has been started.
func openFlow(c *ops.Call, req FlowSubject) (*Run, error) {
	r, err := findFlow(c, req)
	if err != nil {
		return nil, err
	}
	return r, c.State.ViewPlan(r.Ref.Plan, r.loadStarted)
}

// Load reads the task, the flow's history and its definition from a plan. A flow that never started has no history.
func (r *Run) Load(p *state.Plan) (err error) {
	if err := r.Subject.Load(p, r.Ref.Task); err != nil {
		return err
	}
	r.History, r.Definition, err = tasks.FlowOf(p, r.Ref.Task)
	return err
}

func (r *Run) loadStarted(p *state.Plan) error {
	if err := r.Load(p); err != nil || len(r.History) > 0 {
		return err
	}
	return ops.Refuse(ops.NotFound, "no flow was started on %s", r.name()).Try(r.Command("flow.list"))
}

func (r *Run) name() string { return cmp.Or(r.Ref.Task, "plan "+r.Ref.Plan) }

func (r *Run) command(verb string, args ...string) ops.Next {
	return r.Command("flow."+verb, append(messages.SubjectArgs(r.Ref), args...)...)
}

// stage returns the stage that is waiting for an answer.
func (r *Run) stage() (*flow.Stage, error) {
	last := r.History.Last()
	stage := r.Definition.Stage(last.Stage)
	switch {
	case stage == nil:
		return nil, ops.Refuse(ops.WrongState, "flow %s on %s has finished", last.Flow, r.name()).Try(r.command("trace"))
	case last.Status == flow.Held:
		const held = "flow %s on %s is held until a person resumes it: %s"
		refusal := ops.Refuse(ops.WrongState, held, last.Flow, r.name(), last.Reason)
		return nil, refusal.With(ops.Details{Reason: last.Reason}).Try(r.command("trace"))
	case last.Status == flow.Stopped:
		return nil, ops.Refuse(ops.WrongState, "flow %s on %s is stopped at stage %s", last.Flow, r.name(), last.Stage).
			Try(r.command("resume"))
	}
	return stage, nil
}

// requireUnfinished refuses to work on a task whose work is over, since nothing would commit or land what a stage did.
func (r *Run) requireUnfinished(p *state.Plan) error {
	if r.Task == nil {
		return nil
	}
	status := p.Node(r.Task.ID).Status()
	if r.Task.Progress.Status != plan.Done && !status.Closed() {
		return nil
	}
	reopen := r.Command("task.reopen", r.Ref.String())
	return ops.Refuse(ops.WrongStatus, "%s is %s: reopen it first", r.name(), status).Try(reopen)
}

// stepChooser returns a flow's next step with the text to store beside it, or nil if the flow stays as it is.
type stepChooser func(*state.Plan) (*flow.Step, []byte, error)

// advance adds the step that decide returns, if any, in one commit. It holds or releases the task with its flow.
func (r *Run) advance(load func(*state.Plan) error, decide stepChooser) (ops.FlowState, error) {
	err := r.State.UpdatePlan(r.Ctx, r.Ref.Plan, func(p *state.Plan) error {
		if err := load(p); err != nil {
			return err
		}
		step, body, err := decide(p)
		if step == nil || err != nil {
			return err
		}
		last := r.History.Last()
		step.By = r.ActorID()
		if err := p.CanEdit(); err != nil {
			return err
		}
		if err := p.PutFlowStep(r.Ref.Task, last, step, body); err != nil {
			return err
		}
		if err := r.holdTask(p, last, *step); err != nil {
			return err
		}
		r.History = append(r.History, *step)
		subject := cmp.Or(r.Ref.Task, p.ID)
		p.Describe(r.Event(r.Ref.Task, "flow %s on %s: %s, at %s", r.Definition.Name, subject, step.Move, step.Stage))
		return nil
	})
	if err != nil {
		return ops.FlowState{}, err
	}
	return r.report(), nil
}

// holdTask holds the task for a person when its flow is held, and reopens it when the flow that held it goes on.
func (r *Run) holdTask(p *state.Plan, last, step flow.Step) error {
	t := r.Task
	if t == nil {
		return nil
	}
	heldByFlow := last.Status == flow.Held && t.Progress.Status == plan.Blocked && t.Progress.Reason == last.Reason
	switch {
	case step.Status == flow.Held && t.Progress.Status == plan.Ready:
		t.Progress.Release()
		if err := tasks.Hold(r.Call, p, t, plan.Blocked, step.Reason); err != nil {
			return err
		}
	case step.Status != flow.Held && heldByFlow:
		t.Reopen("")
	default:
		return nil
	}
	_, err := p.Save(t)
	return err
}

// report describes the flow, and says what comes next.
func (r *Run) report() ops.FlowState {
	switch status := r.History.Last().Status; {
	case status == flow.Running:
		if t := r.Task; t != nil && t.Progress.Status == plan.Ready && t.Progress.Lease == nil {
			r.Warn("nobody holds %s: claim it before changing code", t.ID)
		}
		r.Suggest(r.command("prompt"))
	case status == flow.Held:
		// Agents follow hints, and resuming is the person's decision.
		r.Suggest(r.command("trace"))
	case status == flow.Stopped:
		r.Suggest(r.command("resume"))
	case r.Task == nil:
		r.Suggest(r.Command("plan.show", r.Ref.Plan))
	default:
		r.Suggest(r.Command("task.show", r.Ref.String()))
	}
	return ops.FlowStateOf(r.Ref, r.History)
}

// ActiveFlows returns up to limit of a plan's flows that are running or held.
func ActiveFlows(p *state.Plan, limit int) (states []ops.FlowState, err error) {
	tasks, err := p.ActiveFlows()
	tasks = slices.DeleteFunc(tasks, func(task string) bool { return task != "" && p.Node(task).Status().Closed() })
	for _, task := range lists.UpTo(tasks, limit) {
		history, err := p.FlowHistory(task, 1)
		if err != nil {
			return nil, err
		}
		if history.Last().Status.Active() {
			states = append(states, ops.FlowStateOf(ops.TaskRef{Plan: p.ID, Task: task}, history))
		}
	}
	return states, err
}
