package flows

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
)

// FlowSubmitRequest answers the present stage.
type FlowSubmitRequest struct {
	FlowSubject
	Body    string `json:"body" cli:"text" jsonschema:"the answer"`
	Verdict string `json:"verdict,omitempty" jsonschema:"the verdict, where the answer does not hold one"`
	Stage   string `json:"stage,omitempty" jsonschema:"refuse unless the flow is at this stage"`
	Lease   string `json:"lease,omitempty" jsonschema:"the lease_id, when the agent that claimed the task answers"`
}

// FlowSubmit judges an answer and moves the flow on.
var FlowSubmit = ops.Op[FlowSubmitRequest, ops.FlowState]{Info: ops.Info{
	Name: "flow.submit", Effect: ops.Writes, Summary: "Answer a flow's present stage",
	Explain: `The answer must fit the stage's schema and pass its checks. It is then stored as a handoff for later stages, and the flow moves on.
Otherwise it exits 5, and "flow prompt" has the errors. After three failures the task is held for a person.`,
}, Func: runFlowSubmit}

// answer holds the fields of an answer that flows act on.
type answer struct {
	Verdict string   `json:"verdict"`
	Summary string   `json:"summary"`
	Message string   `json:"message"`
	Files   []string `json:"files"`
	Tasks   []string `json:"tasks"`
}

// submission is one answer on its way through a stage's gates.
type submission struct {
	*Run
	req    FlowSubmitRequest
	stage  *flow.Stage
	answer answer
	// step gathers the evidence, and the errors that turn the answer back.
	step    flow.Step
	results []judge.Result
}

func runFlowSubmit(c *ops.Call, req FlowSubmitRequest) (res ops.FlowState, err error) {
	s := &submission{req: req}
	s.Run, err = openFlow(c, req.FlowSubject)
	if err != nil {
		return res, err
	}
	if err := s.admit(); err != nil {
		return res, err
	}
	// Each gate is tried only once the one before has passed: a wrong form makes running tests pointless.
	for _, step := range []func() error{s.readAnswer, s.judgeCode, s.prepareAction, s.handOff, s.act} {
		if err := step(); err != nil {
			return res, err
		}
		if len(s.step.Errors) > 0 {
			break
		}
	}
	res, err = s.conclude()
	if err != nil || len(s.step.Errors) == 0 {
		return res, err
	}
	refusal := ops.Refuse(ops.CheckFailed, "stage %s turned the answer back", s.stage.Name).
		With(ops.Details{Errors: s.step.Errors, Results: s.results, Reason: res.Reason, Flow: &res}).Try(c.Next...)
	if res.Status == flow.Held {
		refusal.Message += ", and " + s.name() + " is now held for a person"
	}
	return res, refusal
}

// admit refuses an answer that is not this caller's to give, or not for this stage. That counts as no attempt.
func (s *submission) admit() (err error) {
	s.stage, err = s.Run.stage()
	if err != nil {
		return err
	}
	if s.req.Stage != "" && s.req.Stage != s.stage.Name {
		return ops.Refuse(ops.WrongState, "the flow is at stage %s, not %s", s.stage.Name, s.req.Stage).
			Try(s.command("prompt"))
	}
	if err := s.Plan.CanEdit(); err != nil || s.Task == nil {
		return err
	}
	return s.State.UpdatePlan(s.Ctx, s.Ref.Plan, func(p *state.Plan) error {
		p.Describe(s.Event(s.Ref.Task, "renew %s", s.Ref.Task))
		if err := messages.FenceHandoff(s.Call, p, s.Ref, s.req.Lease); err != nil {
			return err
		}
		if err := s.Subject.Load(p, s.Ref.Task); err != nil {
			return err
		}
		// A submit that was interrupted after it had finished the task can be repeated.
		if s.stage.Action == flow.Finish && s.Task.Progress.Done != nil {
			return nil
		}
		return s.requireUnfinished(p)
	})
}

func (s *submission) fault(format string, args ...any) {
	s.step.Errors = append(s.step.Errors, fmt.Sprintf(format, args...))
}

func (s *submission) readAnswer() error {
	if strings.TrimSpace(s.req.Body) == "" {
		s.fault("the answer is empty")
	} else if s.stage.Schema != "" {
		if document, err := judge.Fit(s.stage.Schema, s.req.Body); err != nil {
			s.fault("the answer: %v", err)
		} else {
			_ = json.Unmarshal(document, &s.answer) // a field of another type belongs to the flow's own schema
		}
	}
	given, stated := strings.ToLower(s.req.Verdict), strings.ToLower(s.answer.Verdict)
	s.step.Verdict = cmp.Or(given, stated, flow.Pass)
	for _, file := range s.answer.Files {
		s.step.Files = append(s.step.Files, path.Clean(file))
	}
	switch {
	case len(s.step.Errors) > 0:
	case given != "" && stated != "" && given != stated:
		s.fault("the answer's verdict is %s, and --verdict says %s", stated, given)
	case s.stage.Next[s.step.Verdict] == "":
		s.fault("the verdict has to be one of %s", strings.Join(s.stage.Verdicts(), ", "))
	}
	return nil
}

// sendsBack reports whether the answer asks for changes. Work that is sent back need not pass.
func (s *submission) sendsBack() bool {
	return flow.SendsBack(s.step.Verdict)
}

// requireUnmoved refuses to go on if someone else has moved the flow since it was read.
func (s *submission) requireUnmoved(p *state.Plan) error {
	seen := s.History.Last().ID
	now := &Run{Subject: checks.Subject{Call: s.Call}, Ref: s.Ref}
	if err := now.Load(p); err != nil {
		return err
	}
	if now.History.Last().ID != seen {
		return ops.Refuse(ops.WrongState, "the flow moved on while this answer was being checked").Try(s.command("status"))
	}
	s.Subject, s.History = now.Subject, now.History
	return nil
}

func (s *submission) handOff() error {
	h := state.Handoff{From: s.ActorID(), Kind: s.stage.Produces}
	if s.sendsBack() || s.step.Verdict == string(state.Approve) {
		h.Verdict = state.Verdict(s.step.Verdict)
	}
	err := s.State.UpdatePlan(s.Ctx, s.Ref.Plan, func(p *state.Plan) error {
		if err := s.requireUnmoved(p); err != nil {
			return err
		}
		if s.Task != nil {
			if err := messages.FenceHandoff(s.Call, p, s.Ref, s.req.Lease); err != nil {
				return err
			}
		}
		p.Describe(s.Event(s.Ref.Task, "hand off %s on %s", h.Kind, cmp.Or(s.Ref.Task, p.ID)))
		return p.PutHandoff(s.Ref.Task, &h, s.req.Body)
	})
	s.step.Handoff, s.step.Revision = h.Kind, h.Revision
	return err
}

func (s *submission) conclude() (ops.FlowState, error) {
	config, err := s.Open()
	if err != nil {
		return ops.FlowState{}, err
	}
	return s.advance(s.requireUnmoved, func(*state.Plan) (*flow.Step, []byte, error) {
		at := s.Definition.At(s.stage.Next[s.step.Verdict], flow.Accepted, s.stage.Name)
		var body []byte
		if len(s.step.Errors) > 0 {
			at = s.Definition.At(s.stage.Name, flow.Refused, s.stage.Name)
			body = append([]byte{}, s.req.Body...) // not nil, so that an empty answer is stored too
		}
		step := s.step
		step.Flow, step.Move, step.From = at.Flow, at.Move, at.From
		step.Stage, step.Role, step.Status = at.Stage, at.Role, at.Status
		s.Definition.Limit(s.History, &step, config.Flow.Attempts)
		return &step, body, nil
	})
}
