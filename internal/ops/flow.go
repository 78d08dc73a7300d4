package ops

import (
	"slices"
	"strings"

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

// FlowStartRequest starts a flow.
type FlowStartRequest struct {
	FlowSubject
	Name string `json:"name" value:"FLOW" jsonschema:"the flow, from flow list"`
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
	if r.ref == (taskRef{plan: plan.BacklogID}) {
		return res, refuse(InvalidInput, "flow %s runs on a plan, and the backlog is none: make one with plan create", definition.Name)
	}
	for _, stage := range definition.Stages {
		if _, err := r.testChecks(stage.Tests); err != nil {
			return res, err
		}
	}
	return r.advance(r.load, func(p *state.Plan) (*flow.Step, []byte, error) {
		switch last := r.history.Last(); {
		case last.Status == flow.Running && last.Flow == definition.Name:
			return nil, nil, nil
		case last.Status.Active():
			return nil, nil, refuse(WrongState, "flow %s on %s is %s: stop it first", last.Flow, r.name(), last.Status).try(r.command("stop"))
		}
		r.definition = definition
		return new(definition.At(definition.Stages[0].Name, flow.Started, "")), file, r.requireUnfinished(p)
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
	return r.advance(r.loadStarted, func(p *state.Plan) (*flow.Step, []byte, error) {
		step, err := decide(r, r.history.Last())
		if step != nil && step.Status == flow.Running {
			err = r.requireUnfinished(p)
		}
		return step, nil, err
	})
}

// FlowStop stops a flow.
var FlowStop = Op[FlowSubject, FlowState]{Info{
	Name: "flow.stop", Effect: Writes, Summary: "Stop a flow at its present stage",
	Explain: `"flow resume" goes on from there, in any worktree. Meanwhile the task can be finished by hand.`,
}, func(c *call, req FlowSubject) (FlowState, error) {
	return c.steer(req, func(r *flowRun, last flow.Step) (*flow.Step, error) {
		if !last.Status.Active() {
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
	From string `json:"from" value:"STAGE" jsonschema:"a stage that the flow has been at"`
}

// FlowReplay goes again from an earlier stage.
var FlowReplay = Op[FlowReplayRequest, FlowState]{Info{
	Name: "flow.replay", Effect: Writes, Summary: "Go again from an earlier stage of a flow",
	Explain: `The trace and every handoff are kept, and no code changes. It cannot skip ahead to a stage that was never reached.`,
}, func(c *call, req FlowReplayRequest) (FlowState, error) {
	return c.steer(req.FlowSubject, func(r *flowRun, last flow.Step) (*flow.Step, error) {
		if !r.history.Visited(req.From) || req.From == flow.End {
			var visited []string
			for _, stage := range r.definition.Stages {
				if r.history.Visited(stage.Name) {
					visited = append(visited, stage.Name)
				}
			}
			return nil, refuse(InvalidInput, "flow %s cannot go again from %q: it has been at %s", last.Flow, req.From, strings.Join(visited, ", "))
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
