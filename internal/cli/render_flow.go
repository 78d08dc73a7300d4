package cli

import (
	"fmt"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/flows"
	"lodestar/internal/phrase"
)

func renderResults(p *printer, results []judge.Result) {
	for _, r := range results {
		colour, note := dim, string(r.Severity)
		switch r.Status {
		case judge.Passed:
			colour = green
		case judge.Failed:
			colour = red
		}
		if r.Reused {
			note += ", reused"
		}
		if r.Reason != "" {
			note += "; " + r.Reason
		}
		p.line("  %s %s (%s)", p.paint(colour, fmt.Sprintf("%-10s", r.Status)), r.Name, note)
		if r.Status == judge.Failed {
			p.text("      ", r.Output)
		}
	}
}

func renderCheck(p *printer, r *checks.CheckResult) {
	if len(r.Results) > 0 {
		p.line("Tree %s passed", phrase.Short(r.Tree))
	}
	renderResults(p, r.Results)
}

func renderFlowState(p *printer, r *ops.FlowState) {
	if r.Status == flow.Finished {
		p.line("Flow %s on %s has finished", r.Flow, r.Subject())
		return
	}
	p.line("Flow %s on %s is %s at stage %s, for the %s", r.Flow, r.Subject(), r.Status, r.Stage, r.Role)
	p.text("  ", r.Reason)
	if r.Status == flow.Held {
		p.line("A person decides how it goes on: flow resume, flow replay or flow stop")
	}
}

func flowRows(flows []ops.FlowState) (rows [][]cell) {
	for _, f := range flows {
		rows = append(rows, []cell{
			{text: f.Subject()},
			{text: f.Flow},
			{text: f.Stage, style: bold},
			{text: f.Role, style: cyan},
			{text: f.Reason, style: yellow, shrinks: true},
		})
	}
	return rows
}

func renderFlowPrompt(p *printer, r *flows.FlowPromptResult) { p.text("", r.Prompt) }

func renderFlowTrace(p *printer, r *flows.FlowTraceResult) {
	for _, step := range r.Transitions {
		path := step.Stage
		if step.From != "" && step.From != step.Stage {
			path = step.From + " → " + step.Stage
		}
		var evidence []string
		if step.Verdict != "" && step.Move == flow.Accepted {
			evidence = append(evidence, "verdict "+step.Verdict)
		}
		if step.Handoff != "" {
			evidence = append(evidence, fmt.Sprintf("handoff %s revision %d", step.Handoff, step.Revision))
		}
		if step.Tree != "" {
			evidence = append(evidence, "tree "+phrase.Short(step.Tree))
		}
		if step.Status == flow.Held {
			evidence = append(evidence, "held")
		}
		p.line("%s  %-6s  %s  %s", p.paint(dim, clock(step.At)), step.Move, path, strings.Join(evidence, ", "))
		for _, j := range r.Verdicts {
			if j.ID == step.Judged && j.Passed {
				renderResults(p, j.Results)
			}
		}
		p.text("    ", strings.Join(append(step.Errors, step.Notes...), "\n"))
	}
	renderFlowState(p, &r.FlowState)
}

func renderFlowList(p *printer, r *flows.FlowListResult) {
	var rows [][]cell
	for _, f := range r.Flows {
		if f.Definition != "" {
			p.raw(f.Definition)
			return
		}
		rows = append(rows, []cell{
			{text: f.Name, style: bold},
			{text: string(f.For)},
			{text: f.About, shrinks: true},
			{text: strings.Join(f.Stages, ", "), style: dim, shrinks: true},
		})
	}
	p.table("", rows)
}

func renderFlowAdd(p *printer, r *flows.FlowSummary) {
	p.line("Added flow %s: %s", r.Name, strings.Join(r.Stages, ", "))
}
