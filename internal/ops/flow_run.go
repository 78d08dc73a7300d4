package ops

import (
	"cmp"
	"slices"

	"lodestar/internal/flow"
	"lodestar/internal/state"
	"lodestar/plan"
)

// flowRun is the flow on one task or plan, as it was read.
type flowRun struct {
	standing
	ref     taskRef
	history flow.History
	// definition is the copy that was stored at the start, so that editing a flow does not derail its runs.
	definition *flow.Definition
}

func (c *call) findFlow(req FlowSubject) (*flowRun, error) {
	if req == (FlowSubject{}) {
		if err := c.identify(); err != nil {
			return nil, err
		}
		if task := c.currentTask(); task != "" {
			req = FlowSubject{task, c.currentPlan()}
		}
	}
	ref, _, err := c.subject(HandoffSubject{Task: req.Task, Plan: req.Plan})
	return &flowRun{standing: standing{call: c}, ref: ref}, err
}

// openFlow reads a flow that has been started.
func (c *call) openFlow(req FlowSubject) (*flowRun, error) {
	r, err := c.findFlow(req)
	if err != nil {
		return nil, err
	}
	return r, c.state.ViewPlan(r.ref.plan, r.loadStarted)
}

func (r *flowRun) load(p *state.Plan) (err error) {
	if err := r.standing.load(p, r.ref.task); err != nil {
		return err
	}
	if r.history, err = p.FlowHistory(r.ref.task, -1); err != nil || len(r.history) == 0 {
		return err
	}
	file, err := p.FlowBody(r.ref.task, r.history.Run()[0])
	if err != nil {
		return err
	}
	if r.definition, err = flow.Parse(file); err != nil {
		return refuse(CorruptState, "the stored definition of flow %s on %s cannot be read: %v", r.history.Last().Flow, r.name(), err)
	}
	return nil
}

func (r *flowRun) loadStarted(p *state.Plan) error {
	if err := r.load(p); err != nil || len(r.history) > 0 {
		return err
	}
	return refuse(NotFound, "no flow was started on %s", r.name()).try(r.cmd("flow.list"))
}

func (r *flowRun) name() string { return cmp.Or(r.ref.task, "plan "+r.ref.plan) }

func (r *flowRun) command(verb string, args ...string) Next {
	return r.cmd("flow."+verb, append(subjectArgs(r.ref), args...)...)
}

// stage returns the stage that is waiting for an answer.
func (r *flowRun) stage() (*flow.Stage, error) {
	last := r.history.Last()
	stage := r.definition.Stage(last.Stage)
	switch {
	case stage == nil:
		return nil, refuse(WrongState, "flow %s on %s has finished", last.Flow, r.name()).try(r.command("trace"))
	case last.Status == flow.Held:
		return nil, refuse(WrongState, "flow %s on %s is held until a person resumes it: %s", last.Flow, r.name(), last.Reason).
			with(Details{Reason: last.Reason}).try(r.command("trace"))
	case last.Status == flow.Stopped:
		return nil, refuse(WrongState, "flow %s on %s is stopped at stage %s", last.Flow, r.name(), last.Stage).try(r.command("resume"))
	}
	return stage, nil
}

// requireUnfinished refuses to work on a task whose work is over, since nothing would commit or land what a stage did.
func (r *flowRun) requireUnfinished(p *state.Plan) error {
	if r.task == nil || r.task.Progress.Status != plan.Done && !p.Node(r.task.ID).Status().Closed() {
		return nil
	}
	return refuse(WrongStatus, "%s is %s: reopen it first", r.name(), p.Node(r.task.ID).Status()).try(r.cmd("task.reopen", r.ref.String()))
}

// advance adds the step that decide returns, if any, in one commit. It holds or releases the task with its flow.
func (r *flowRun) advance(load func(*state.Plan) error, decide func(*state.Plan) (*flow.Step, []byte, error)) (FlowState, error) {
	err := r.state.UpdatePlan(r.ctx, r.ref.plan, func(p *state.Plan) error {
		if err := load(p); err != nil {
			return err
		}
		step, body, err := decide(p)
		if step == nil || err != nil {
			return err
		}
		last := r.history.Last()
		step.By = r.actorID()
		if err := cmp.Or(p.CanEdit(), p.PutFlowStep(r.ref.task, last, step, body), r.holdTask(p, last, *step)); err != nil {
			return err
		}
		r.history = append(r.history, *step)
		p.Describe(r.event(r.ref.task, "flow %s on %s: %s, at %s", r.definition.Name, cmp.Or(r.ref.task, p.ID), step.Move, step.Stage))
		return nil
	})
	if err != nil {
		return FlowState{}, err
	}
	return r.report(), nil
}

func (r *flowRun) holdTask(p *state.Plan, last, step flow.Step) (err error) {
	t := r.task
	switch {
	case t == nil:
		return nil
	case step.Status == flow.Held && t.Progress.Status == plan.Ready:
		t.Progress.Release()
		err = t.Hold(plan.Blocked, step.Reason)
	case last.Status == flow.Held && step.Status != flow.Held && t.Progress.Status == plan.Blocked && t.Progress.Reason == last.Reason:
		t.Reopen("")
	default:
		return nil
	}
	if err == nil {
		_, err = p.Save(t)
	}
	return err
}

// report describes the flow, and says what comes next.
func (r *flowRun) report() FlowState {
	switch status := r.history.Last().Status; {
	case status == flow.Running:
		if t := r.task; t != nil && t.Progress.Status == plan.Ready && t.Progress.Lease == nil {
			r.warn("nobody holds %s: claim it before changing code", t.ID)
		}
		r.suggest(r.command("prompt"))
	case status == flow.Held:
		// Agents follow hints, and resuming is the person's decision.
		r.suggest(r.command("trace"))
	case status == flow.Stopped:
		r.suggest(r.command("resume"))
	case r.task == nil:
		r.suggest(r.cmd("plan.show", r.ref.plan))
	default:
		r.suggest(r.cmd("task.show", r.ref.String()))
	}
	return flowState(r.ref, r.history)
}

// activeFlows returns up to limit of a plan's flows that are running or held.
func activeFlows(p *state.Plan, limit int) (states []FlowState, err error) {
	tasks, err := p.ActiveFlows()
	tasks = slices.DeleteFunc(tasks, func(task string) bool { return task != "" && p.Node(task).Status().Closed() })
	for _, task := range upTo(tasks, limit) {
		history, err := p.FlowHistory(task, 1)
		if err != nil {
			return nil, err
		}
		if history.Last().Status.Active() {
			states = append(states, flowState(taskRef{p.ID, task}, history))
		}
	}
	return states, err
}

// requireNoFlow keeps a task from being finished past the gates of its flow.
func (c *call) requireNoFlow(p *state.Plan, t *plan.Task) error {
	history, err := p.FlowHistory(t.ID, 1)
	if last := history.Last(); last.Status.Active() && !c.inFlow {
		return refuse(WrongState, "%s is at stage %s of flow %s: go through the flow, or stop it", t.ID, last.Stage, last.Flow).
			try(c.cmd("flow.prompt", taskRef{p.ID, t.ID}.String()))
	}
	return err
}
