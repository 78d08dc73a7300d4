package flows

import (
	"slices"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// FlowSubject names the task or the plan that a flow runs on.
type FlowSubject struct {
	Task string `json:"task,omitempty" cli:"arg" jsonschema:"PLAN/TASK, or a task's id alone"`
	Plan string `json:"plan,omitempty" jsonschema:"the plan, for a flow on the plan itself"`
}

// FlowStartRequest starts a flow.
type FlowStartRequest struct {
	FlowSubject
	Name string `json:"name" value:"FLOW" jsonschema:"the flow, from flow list"`
}

// FlowStart starts a flow.
var FlowStart = ops.Op[FlowStartRequest, ops.FlowState]{Info: ops.Info{
	Name: "flow.start", Effect: ops.Writes, Summary: "Start a flow on a task or a plan",
	Explain: `A flow is a series of stages, each with a role that does it and checks that it must pass. "flow prompt" says what its present stage asks, and "flow submit" answers.
While it runs, the task cannot be marked done by hand. Claim the task first, so that the stages work in its worktree.`,
}, Func: runFlowStart}

func runFlowStart(c *ops.Call, req FlowStartRequest) (res ops.FlowState, err error) {
	r, err := findFlow(c, req.FlowSubject)
	if err != nil {
		return res, err
	}
	file, definition, err := Named(c, req.Name)
	if err != nil {
		return res, err
	}
	if (definition.For == flow.OnTask) != (r.Ref.Task != "") {
		return res, ops.Refuse(ops.InvalidInput, "flow %s runs on a %s: name a task, or a plan with --plan, to match",
			definition.Name, definition.For)
	}
	if r.Ref == (ops.TaskRef{Plan: plan.BacklogID}) {
		return res, ops.Refuse(ops.InvalidInput, "flow %s runs on a plan, and the backlog is none: make one with plan create",
			definition.Name)
	}
	for _, stage := range definition.Stages {
		if _, err := r.testChecks(stage.Tests); err != nil {
			return res, err
		}
	}
	return r.advance(r.Load, func(p *state.Plan) (*flow.Step, []byte, error) {
		switch last := r.History.Last(); {
		case last.Status == flow.Running && last.Flow == definition.Name:
			return nil, nil, nil
		case last.Status.Active():
			return nil, nil, ops.Refuse(ops.WrongState, "flow %s on %s is %s: stop it first", last.Flow, r.name(), last.Status).
				Try(r.command("stop"))
		}
		r.Definition = definition
		first := definition.At(definition.Stages[0].Name, flow.Started, "")
		return &first, file, r.requireUnfinished(p)
	})
}

// FlowStatus says where a flow stands.
var FlowStatus = ops.Op[FlowSubject, ops.FlowState]{Info: ops.Info{
	Name: "flow.status", Effect: ops.Reads, Summary: "Show a flow's stage and role",
	Explain: `A flow is running, stopped, held for a person, or finished.`,
}, Func: func(c *ops.Call, req FlowSubject) (ops.FlowState, error) {
	r, err := openFlow(c, req)
	if err != nil {
		return ops.FlowState{}, err
	}
	return r.report(), nil
}}

// stepAfter returns the step that follows a flow's last one, or nil if the flow stays as it is.
type stepAfter func(r *Run, last flow.Step) (*flow.Step, error)

// changeFlow changes a flow that has been started.
func changeFlow(c *ops.Call, req FlowSubject, decide stepAfter) (ops.FlowState, error) {
	r, err := findFlow(c, req)
	if err != nil {
		return ops.FlowState{}, err
	}
	return r.advance(r.loadStarted, func(p *state.Plan) (*flow.Step, []byte, error) {
		step, err := decide(r, r.History.Last())
		if step != nil && step.Status == flow.Running {
			err = r.requireUnfinished(p)
		}
		return step, nil, err
	})
}

// FlowStop stops a flow.
var FlowStop = ops.Op[FlowSubject, ops.FlowState]{Info: ops.Info{
	Name: "flow.stop", Effect: ops.Writes, Summary: "Stop a flow at its present stage",
	Explain: `"flow resume" goes on from there, in any worktree. Meanwhile the task can be finished by hand.`,
}, Func: func(c *ops.Call, req FlowSubject) (ops.FlowState, error) {
	return changeFlow(c, req, func(r *Run, last flow.Step) (*flow.Step, error) {
		if !last.Status.Active() {
			return nil, nil
		}
		step := r.Definition.At(last.Stage, flow.Halted, last.Stage)
		step.Status = flow.Stopped
		return &step, nil
	})
}}

// FlowResume resumes a flow.
var FlowResume = ops.Op[FlowSubject, ops.FlowState]{Info: ops.Info{
	Name: "flow.resume", Effect: ops.Writes, Summary: "Go on with a flow that was stopped or held",
	Explain: `A task that the flow held becomes ready again, and the stage gets a new set of attempts.`,
}, Func: func(c *ops.Call, req FlowSubject) (ops.FlowState, error) {
	return changeFlow(c, req, func(r *Run, last flow.Step) (*flow.Step, error) {
		if last.Status == flow.Running || last.Status == flow.Finished {
			_, err := r.stage()
			return nil, err
		}
		return new(r.Definition.At(last.Stage, flow.Resumed, last.Stage)), nil
	})
}}

// FlowReplayRequest goes back in a flow.
type FlowReplayRequest struct {
	FlowSubject
	From string `json:"from" value:"STAGE" jsonschema:"a stage that the flow has been at"`
}

// FlowReplay goes again from an earlier stage.
var FlowReplay = ops.Op[FlowReplayRequest, ops.FlowState]{Info: ops.Info{
	Name: "flow.replay", Effect: ops.Writes, Summary: "Go again from an earlier stage of a flow",
	Explain: `The trace and every handoff are kept, and no code changes. It cannot skip ahead to a stage that was never reached.`,
}, Func: func(c *ops.Call, req FlowReplayRequest) (ops.FlowState, error) {
	return changeFlow(c, req.FlowSubject, func(r *Run, last flow.Step) (*flow.Step, error) {
		if !r.History.Visited(req.From) || req.From == flow.End {
			var visited []string
			for _, stage := range r.Definition.Stages {
				if r.History.Visited(stage.Name) {
					visited = append(visited, stage.Name)
				}
			}
			return nil, ops.Refuse(ops.InvalidInput, "flow %s cannot go again from %q: it has been at %s", last.Flow, req.From,
				strings.Join(visited, ", "))
		}
		return new(r.Definition.At(req.From, flow.Replayed, last.Stage)), nil
	})
}}

// FlowTraceResult is a flow's history.
type FlowTraceResult struct {
	ops.FlowState
	Transitions []flow.Step `json:"transitions"`
	// Verdicts holds the judge's verdicts that the transitions name.
	Verdicts []state.Judgement `json:"verdicts"`
}

// FlowTrace gives every transition with its evidence.
var FlowTrace = ops.Op[FlowSubject, FlowTraceResult]{Info: ops.Info{
	Name: "flow.trace", Effect: ops.Reads, Summary: "Show every transition of a flow, with its evidence",
	Explain: `Gives each answer that was accepted or turned back, with its handoff's revision, the tree that was checked, and what the checks found.`,
}, Func: runFlowTrace}

func runFlowTrace(c *ops.Call, req FlowSubject) (res FlowTraceResult, err error) {
	r, err := openFlow(c, req)
	if err != nil {
		return res, err
	}
	res = FlowTraceResult{FlowState: ops.FlowStateOf(r.Ref, r.History), Transitions: r.History}
	err = c.State.ViewPlan(r.Ref.Plan, func(p *state.Plan) error {
		all, err := p.Judgements(r.Ref.Task, -1)
		res.Verdicts = slices.DeleteFunc(all, func(j state.Judgement) bool {
			return !slices.ContainsFunc(r.History, func(s flow.Step) bool { return s.Judged == j.ID })
		})
		return err
	})
	return res, err
}
