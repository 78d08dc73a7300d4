package ops

import (
	"cmp"
	"slices"

	"lodestar/internal/flow"
	"lodestar/internal/state"
	"lodestar/plan"
)

// FlowSubject names the task or the plan that a flow runs on.
type FlowSubject struct {
	Task string `json:"task,omitempty" cli:"arg" jsonschema:"PLAN/TASK, or a task's id alone"`
	Plan string `json:"plan,omitempty" jsonschema:"the plan, for a flow on the plan itself"`
}

// FlowState is where a flow stands.
type FlowState struct {
	Plan   string      `json:"plan"`
	TaskID string      `json:"task_id,omitempty"`
	Flow   string      `json:"flow"`
	Status flow.Status `json:"status"`
	// Stage is "end" once the flow has finished.
	Stage string `json:"stage"`
	Role  string `json:"role"`
	// Failures counts the answers that this stage has turned back.
	Failures int    `json:"failures,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// Subject returns the name of what the flow runs on.
func (s FlowState) Subject() string {
	if s.TaskID == "" {
		return s.Plan
	}
	return taskRef{s.Plan, s.TaskID}.String()
}

func flowState(ref taskRef, h flow.History) FlowState {
	last := h.Last()
	return FlowState{ref.plan, ref.task, last.Flow, last.Status, last.Stage, last.Role, len(h.Failures()), last.Reason}
}

// flowRun is the flow on one task or plan, as it was read.
type flowRun struct {
	standing
	ref     taskRef
	history flow.History
	// definition is the copy that was stored at the start, so that editing a flow does not derail its runs.
	definition *flow.Definition
}

func (c *call) findFlow(req FlowSubject) (*flowRun, error) {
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
	case last.Status != flow.Running:
		return nil, refuse(WrongState, "flow %s on %s is %s at stage %s", last.Flow, r.name(), last.Status, last.Stage).
			with(Details{Reason: last.Reason}).try(r.command("resume"))
	}
	return stage, nil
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
	case last.Status == flow.Held && step.Status != flow.Held && t.Progress.Status == plan.Blocked:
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
		r.suggest(r.command("prompt"))
	case status != flow.Finished:
		r.suggest(r.command("trace"), r.command("resume"))
	case r.task == nil:
		r.suggest(r.cmd("plan.show", r.ref.plan))
	default:
		r.suggest(r.cmd("task.show", r.ref.String()))
	}
	return flowState(r.ref, r.history)
}

// FlowStartRequest starts a flow.
type FlowStartRequest struct {
	FlowSubject
	Name string `json:"name" jsonschema:"the flow, from flow list"`
}

// FlowStart starts a flow.
var FlowStart = Op[FlowStartRequest, FlowState]{Info{
	Name: "flow.start", Effect: Writes, Summary: "Start a flow on a task or a plan",
	Explain: `A flow passes work from role to role through gates. "flow prompt" says what its present stage asks, and "flow submit" answers.
While it runs, the task cannot be marked done by hand. Claim the task first, so that the stages work in its worktree.`,
}, runFlowStart}

func runFlowStart(c *call, req FlowStartRequest) (res FlowState, err error) {
	r, err := c.findFlow(req.FlowSubject)
	if err != nil {
		return res, err
	}
	file, definition, err := c.flowNamed(req.Name)
	if err != nil {
		return res, err
	}
	if (definition.For == flow.OnTask) != (r.ref.task != "") {
		return res, refuse(InvalidInput, "flow %s runs on a %s: name a task, or a plan with --plan, to match", definition.Name, definition.For)
	}
	if slices.ContainsFunc(definition.Stages, func(s flow.Stage) bool { return s.Tests == flow.TestsFail }) && len(r.testChecks(flow.TestsFail)) == 0 {
		return res, refuse(InvalidInput, "flow %s is judged by tests, and no required check runs any: add one with config import", definition.Name).try(c.cmd("config.get", "checks"))
	}
	return r.advance(r.load, func(p *state.Plan) (*flow.Step, []byte, error) {
		switch last := r.history.Last(); {
		case last.Status == flow.Running && last.Flow == definition.Name:
			return nil, nil, nil
		case last.Status == flow.Running || last.Status == flow.Held:
			return nil, nil, refuse(WrongState, "flow %s on %s is %s: stop it first", last.Flow, r.name(), last.Status).try(r.command("stop"))
		case r.task != nil && (r.task.Progress.Status == plan.Done || p.Node(r.task.ID).Status().Closed()):
			return nil, nil, refuse(WrongStatus, "%s is finished: reopen it first", r.name()).try(c.cmd("task.reopen", r.ref.String()))
		}
		r.definition = definition
		return new(definition.At(definition.Stages[0].Name, flow.Started, "")), file, nil
	})
}

// FlowStatus says where a flow stands.
var FlowStatus = Op[FlowSubject, FlowState]{Info{
	Name: "flow.status", Effect: Reads, Summary: "Show a flow's stage and role",
	Explain: `A flow is running, stopped, held for a person, or finished.`,
}, func(c *call, req FlowSubject) (FlowState, error) {
	r, err := c.openFlow(req)
	if err != nil {
		return FlowState{}, err
	}
	return r.report(), nil
}}

// steer changes a flow that has been started.
func (c *call) steer(req FlowSubject, decide func(r *flowRun, last flow.Step) (*flow.Step, error)) (FlowState, error) {
	r, err := c.findFlow(req)
	if err != nil {
		return FlowState{}, err
	}
	return r.advance(r.loadStarted, func(*state.Plan) (*flow.Step, []byte, error) {
		step, err := decide(r, r.history.Last())
		return step, nil, err
	})
}

// FlowStop stops a flow.
var FlowStop = Op[FlowSubject, FlowState]{Info{
	Name: "flow.stop", Effect: Writes, Summary: "Stop a flow at its present stage",
	Explain: `"flow resume" goes on from there, in any worktree. Meanwhile the task can be finished by hand.`,
}, func(c *call, req FlowSubject) (FlowState, error) {
	return c.steer(req, func(r *flowRun, last flow.Step) (*flow.Step, error) {
		if last.Status == flow.Stopped || last.Status == flow.Finished {
			return nil, nil
		}
		step := r.definition.At(last.Stage, flow.Halted, last.Stage)
		step.Status = flow.Stopped
		return &step, nil
	})
}}

// FlowResume resumes a flow.
var FlowResume = Op[FlowSubject, FlowState]{Info{
	Name: "flow.resume", Effect: Writes, Summary: "Go on with a flow that was stopped or held",
	Explain: `A task that the flow held becomes ready again, and the stage gets a new set of attempts.`,
}, func(c *call, req FlowSubject) (FlowState, error) {
	return c.steer(req, func(r *flowRun, last flow.Step) (*flow.Step, error) {
		if last.Status == flow.Running || last.Status == flow.Finished {
			_, err := r.stage()
			return nil, err
		}
		return new(r.definition.At(last.Stage, flow.Resumed, last.Stage)), nil
	})
}}

// FlowReplayRequest goes back in a flow.
type FlowReplayRequest struct {
	FlowSubject
	From string `json:"from" jsonschema:"a stage that the flow has been at"`
}

// FlowReplay goes again from an earlier stage.
var FlowReplay = Op[FlowReplayRequest, FlowState]{Info{
	Name: "flow.replay", Effect: Writes, Summary: "Go again from an earlier stage of a flow",
	Explain: `The trace and every handoff are kept, and no code changes. It cannot skip ahead to a stage that was never reached.`,
}, func(c *call, req FlowReplayRequest) (FlowState, error) {
	return c.steer(req.FlowSubject, func(r *flowRun, last flow.Step) (*flow.Step, error) {
		if !r.history.Visited(req.From) || req.From == flow.End {
			var visited []string
			for _, step := range r.history.Run() {
				visited = append(visited, step.Stage)
			}
			return nil, refuse(InvalidInput, "flow %s cannot go again from %q: it has been at %s", last.Flow, req.From, Few(unique(visited)))
		}
		return new(r.definition.At(req.From, flow.Replayed, last.Stage)), nil
	})
}}

// FlowTraceResult is a flow's history.
type FlowTraceResult struct {
	FlowState
	Transitions []flow.Step `json:"transitions"`
	// Verdicts holds the judge's verdicts that the transitions name.
	Verdicts []state.Judgement `json:"verdicts"`
}

// FlowTrace gives every transition with its evidence.
var FlowTrace = Op[FlowSubject, FlowTraceResult]{Info{
	Name: "flow.trace", Effect: Reads, Summary: "Show every transition of a flow, with its evidence",
	Explain: `Gives each answer that was accepted or turned back, with its handoff's revision, the tree that was judged, and what the gates found.`,
}, runFlowTrace}

func runFlowTrace(c *call, req FlowSubject) (res FlowTraceResult, err error) {
	r, err := c.openFlow(req)
	if err != nil {
		return res, err
	}
	res = FlowTraceResult{FlowState: flowState(r.ref, r.history), Transitions: r.history}
	err = c.state.ViewPlan(r.ref.plan, func(p *state.Plan) error {
		all, err := p.Judgements(r.ref.task, -1)
		res.Verdicts = slices.DeleteFunc(all, func(j state.Judgement) bool {
			return !slices.ContainsFunc(r.history, func(s flow.Step) bool { return s.Judged == j.ID })
		})
		return err
	})
	return res, err
}

// activeFlows returns up to limit of a plan's flows that are running or held.
func activeFlows(p *state.Plan, limit int) (states []FlowState, err error) {
	tasks, err := p.ActiveFlows()
	for _, task := range tasks[:min(len(tasks), limit)] {
		history, err := p.FlowHistory(task, 1)
		if err != nil {
			return nil, err
		}
		if status := history.Last().Status; status == flow.Running || status == flow.Held {
			states = append(states, flowState(taskRef{p.ID, task}, history))
		}
	}
	return states, err
}

// requireNoFlow keeps a task from being finished past the gates of its flow.
func (c *call) requireNoFlow(p *state.Plan, t *plan.Task) error {
	history, err := p.FlowHistory(t.ID, 1)
	if last := history.Last(); last.Status == flow.Running && !c.inFlow {
		return refuse(WrongState, "%s is at stage %s of flow %s: go through the flow, or stop it", t.ID, last.Stage, last.Flow).
			try(c.cmd("flow.prompt", taskRef{p.ID, t.ID}.String()))
	}
	return err
}
