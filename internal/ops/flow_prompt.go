package ops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/prompt/brief"
	"lodestar/internal/state"
	"lodestar/plan"
)

// FlowPromptResult is what the present stage asks.
type FlowPromptResult struct {
	FlowState
	// Person is true if the stage is for a person to answer.
	Person bool   `json:"person,omitempty"`
	Prompt string `json:"prompt"`
}

// FlowPrompt gives the present stage's prompt.
var FlowPrompt = Op[FlowSubject, FlowPromptResult]{Info{
	Name: "flow.prompt", Effect: Reads, Summary: "Print the prompt of a flow's present stage",
	Explain: `It holds the task, the handoffs that the stage reads, the form of the answer, and after a failure the errors.
A person can paste it into any chat, and pass the answer to "flow submit".`,
}, runFlowPrompt}

func runFlowPrompt(c *call, req FlowSubject) (res FlowPromptResult, err error) {
	r, err := c.findFlow(req)
	if err != nil {
		return res, err
	}
	err = c.state.ViewPlan(r.ref.plan, func(p *state.Plan) error {
		if err := r.loadStarted(p); err != nil {
			return err
		}
		stage, err := r.stage()
		if err != nil {
			return err
		}
		sections, err := r.promptSections(p, stage)
		title := fmt.Sprintf("Flow %s on %s, stage %s, for the %s", r.definition.Name, r.name(), stage.Name, stage.Role)
		res = FlowPromptResult{flowState(r.ref, r.history), stage.Person, brief.Render(brief.Copilot, title, sections)}
		return err
	})
	return res, err
}

func (r *flowRun) promptSections(p *state.Plan, stage *flow.Stage) ([]brief.Section, error) {
	config, err := r.open()
	if err != nil {
		return nil, err
	}
	facts, branch := flow.Facts{ID: p.ID, Title: p.Title, Plan: p.ID}, p.Branch()
	goal, err := latestHandoff(p, "", goalHandoff)
	if err != nil {
		return nil, err
	}
	about := []brief.Section{{Heading: "Goal", Body: cmp.Or(goal, p.Title)}}
	if t := r.task; t != nil {
		facts.ID, facts.Title, branch = t.ID, t.Title, cmp.Or(t.Progress.Start, &plan.Start{Branch: branch}).Branch
		if about, err = r.briefSections(p, t); err != nil {
			return nil, err
		}
		about = slices.DeleteFunc(about, func(s brief.Section) bool { return s.Heading == "Handoffs" })
	}
	if facts.Worktree, err = r.checkoutOf(branch); err != nil {
		return nil, err
	}
	instructions, err := flow.Fill(stage.Prompt, facts)
	if stage.Person {
		instructions += "\nThis stage is for a person. An agent only passes the question on, and submits the answer as it was given."
	}
	if facts.Worktree != "" {
		instructions += "\nThe code is in " + facts.Worktree + "."
	}
	if !stage.Person {
		instructions += "\n" + stashWarning
	}
	handoffs, readErr := r.quoteHandoffs(p, stage.Reads)
	if err = cmp.Or(err, readErr); err != nil {
		return nil, err
	}
	var failed []flow.Attempt
	for _, step := range r.history.Failures() {
		answer, err := p.FlowBody(r.ref.task, step)
		if err != nil {
			return nil, err
		}
		failed = append(failed, flow.Attempt{Answer: string(answer), Errors: step.Errors})
	}
	var notes []string
	for _, step := range r.history.Run() {
		if step.Move == flow.Accepted {
			notes = step.Notes
		}
	}
	form := stage.AnswerForm("with --verdict") + "\nSubmit it on the standard input of: " + r.command("submit", "--stage", stage.Name, "--file", "-").Cmd
	if r.env.Supervised {
		form = stage.AnswerForm(`in a last line such as "Verdict: pass"`) + "\nYour final message, or standard output, is taken as the answer."
		if r.task != nil {
			about = append(about, r.supervisedSection(p, r.task))
		}
	}
	return slices.Concat(
		[]brief.Section{{Heading: "What to do", Body: instructions}}, about, handoffs, r.contextSections(p, r.task, nil),
		[]brief.Section{{Heading: "Notes from the last gate", Body: brief.List(notes)}},
		flow.Feedback(failed, config.Flow.Attempts),
		[]brief.Section{{Heading: "The answer", Body: form}},
	), nil
}

func (r *flowRun) quoteHandoffs(p *state.Plan, kinds []string) (sections []brief.Section, err error) {
	all, err := p.Handoffs(r.ref.task)
	if err != nil {
		return nil, err
	}
	read := slices.DeleteFunc(latestOfEachKind(all), func(h state.Handoff) bool {
		return !slices.ContainsFunc(kinds, func(kind string) bool { return strings.EqualFold(kind, h.Kind) })
	})
	bodies, err := r.withBodies(p, r.ref.task, read)
	for _, h := range bodies {
		// The fence is longer than any in the body, so that the body cannot end it.
		fence := "```"
		for strings.Contains(h.Body, fence) {
			fence += "`"
		}
		sections = append(sections, brief.Section{
			Heading: fmt.Sprintf("Handoff: %s, revision %d", h.Kind, h.Revision), Body: fence + "\n" + strings.TrimRight(h.Body, "\n") + "\n" + fence,
		})
	}
	return sections, err
}
