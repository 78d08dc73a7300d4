package flows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/messages"
	"lodestar/internal/prompt/brief"
	"lodestar/internal/state"
)

// FlowPromptResult is what the present stage asks.
type FlowPromptResult struct {
	ops.FlowState
	// Person is true if the stage is for a person to answer.
	Person bool   `json:"person,omitempty"`
	Prompt string `json:"prompt"`
	// Standing is what a supervised worker must still know after a compaction of its conversation.
	Standing string `json:"standing,omitempty"`
}

// FlowPrompt gives the present stage's prompt.
var FlowPrompt = ops.Op[FlowSubject, FlowPromptResult]{Info: ops.Info{
	Name: "flow.prompt", Effect: ops.Reads, Summary: "Print the prompt of a flow's present stage",
	Explain: `It holds the task, the handoffs that the stage reads, the form of the answer, and after a failure the errors.
A person can paste it into any chat, and pass the answer to "flow submit".`,
}, Func: runFlowPrompt}

func runFlowPrompt(c *ops.Call, req FlowSubject) (res FlowPromptResult, err error) {
	r, err := findFlow(c, req)
	if err != nil {
		return res, err
	}
	err = c.State.ViewPlan(r.Ref.Plan, func(p *state.Plan) error {
		if err := r.loadStarted(p); err != nil {
			return err
		}
		stage, err := r.stage()
		if err != nil {
			return err
		}
		sections, err := r.promptSections(p, stage)
		title := fmt.Sprintf("Flow %s on %s, stage %s, for the %s", r.Definition.Name, r.name(), stage.Name, stage.Role)
		res = FlowPromptResult{FlowState: ops.FlowStateOf(r.Ref, r.History), Person: stage.Person}
		res.Prompt = brief.Render(brief.Copilot, title, sections)
		if c.Env.Supervised {
			res.Standing = r.standingRules(p, stage)
		}
		return err
	})
	return res, err
}

// standingRules keeps a worker to its stage, also when it reads the task's brief, which is for the whole task.
func (r *Run) standingRules(p *state.Plan, stage *flow.Stage) string {
	var rules string
	if r.Task != nil {
		rules = agents.StandingRules(p, r.Task)
	}
	const part = "You are the %s, and answer only stage %s of flow %s, whatever else a brief asks for.\n%s"
	rule := fmt.Sprintf(part, stage.Role, stage.Name, r.Definition.Name, supervisedForm(stage))
	return rules + brief.List([]string{rule})
}

// supervisedForm says how a supervisor's worker gives its answer.
func supervisedForm(stage *flow.Stage) string {
	return stage.AnswerForm(`in a last line such as "Verdict: pass"`) +
		"\nYour final message, or standard output, is taken as the answer."
}

func (r *Run) promptSections(p *state.Plan, stage *flow.Stage) ([]brief.Section, error) {
	config, err := r.Open()
	if err != nil {
		return nil, err
	}
	facts := flow.Facts{ID: p.ID, Title: p.Title, Plan: p.ID}
	branch := p.Branch()
	goal, err := messages.LatestHandoff(p, "", messages.GoalHandoff)
	if err != nil {
		return nil, err
	}
	about := []brief.Section{{Heading: "Goal", Body: cmp.Or(goal, p.Title)}}
	if t := r.Task; t != nil {
		facts.ID, facts.Title = t.ID, t.Title
		if t.Progress.Start != nil {
			branch = t.Progress.Start.Branch
		}
		about, err = agents.BriefSections(r.Call, p, t)
		if err != nil {
			return nil, err
		}
		about = slices.DeleteFunc(about, func(s brief.Section) bool { return s.Heading == "Handoffs" })
	}
	facts.Worktree, err = r.Workspace().CheckoutOf(r.Ctx, branch)
	if err != nil {
		return nil, err
	}
	instructions, err := flow.Fill(stage.Prompt, facts)
	if err != nil {
		return nil, err
	}
	if stage.Person {
		instructions += "\nThis stage is for a person. An agent only passes the question on, " +
			"and submits the answer as it was given."
	}
	if facts.Worktree != "" {
		instructions += "\nThe code is in " + facts.Worktree + "."
	}
	if !stage.Person {
		instructions += "\n" + agents.StashWarning
	}
	handoffs, err := r.quoteHandoffs(p, stage.Reads)
	if err != nil {
		return nil, err
	}
	var failed []flow.Attempt
	for _, step := range r.History.Failures() {
		answer, err := p.FlowBody(r.Ref.Task, step)
		if err != nil {
			return nil, err
		}
		failed = append(failed, flow.Attempt{Answer: string(answer), Errors: step.Errors})
	}
	var notes []string
	for _, step := range r.History.Run() {
		if step.Move == flow.Accepted {
			notes = step.Notes
		}
	}
	submit := r.command("submit", "--stage", stage.Name, "--file", "-")
	form := stage.AnswerForm("with --verdict") + "\nSubmit it on the standard input of: " + submit.Cmd
	if r.Env.Supervised {
		form = supervisedForm(stage)
		if r.Task != nil {
			about = append(about, agents.SupervisedSections(p, r.Task)...)
		}
	}
	return slices.Concat(
		[]brief.Section{{Heading: "What to do", Body: instructions}},
		about,
		handoffs,
		[]brief.Section{r.changeSection(p, stage)},
		agents.ContextSections(r.Call, p, r.Task, nil),
		[]brief.Section{{Heading: "Notes from the last gate", Body: brief.List(notes)}},
		flow.Feedback(failed, config.Flow.Attempts),
		[]brief.Section{{Heading: "The answer", Body: form}},
	), nil
}

func (r *Run) quoteHandoffs(p *state.Plan, kinds []string) (sections []brief.Section, err error) {
	all, err := p.Handoffs(r.Ref.Task)
	if err != nil {
		return nil, err
	}
	read := slices.DeleteFunc(messages.LatestOfEachKind(all), func(h state.Handoff) bool {
		return !slices.ContainsFunc(kinds, func(kind string) bool { return strings.EqualFold(kind, h.Kind) })
	})
	bodies, err := messages.WithBodies(r.Call, p, r.Ref.Task, read)
	for _, h := range bodies {
		sections = append(sections, brief.Section{
			Heading: fmt.Sprintf("Handoff: %s, revision %d", h.Kind, h.Revision),
			Body:    fenced("", h.Body),
		})
	}
	return sections, err
}
