package cli

import (
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/term"
)

func renderStatus(p *printer, r *report.StatusResult) {
	switch {
	case r.Markdown != "":
		p.raw(r.Markdown)
		return
	case !r.Initialized:
		p.line("Lodestar is not set up in this repository.")
		return
	case r.Agent == nil:
		p.line("Acting as a person, since no agent is named.")
	case len(r.Holding) == 0:
		p.line("Acting as %s, holding no task.", p.paint(bold, r.Agent.Name))
	default:
		var refs []string
		for _, claim := range r.Holding {
			refs = append(refs, claim.Ref())
		}
		p.line("Acting as %s, holding %s.", p.paint(bold, r.Agent.Name), strings.Join(refs, ", "))
	}
	if r.Remote != nil {
		p.line("%s", r.Remote.Describe(r.Now))
	}
	if r.OpenPlans == 0 {
		p.line("No plan is open (%d merged or abandoned).", r.PastPlans)
	} else {
		p.heading("Plans")
		p.table("  ", p.planRows(r.Plans))
		if hidden := r.OpenPlans - len(r.Plans); hidden > 0 {
			p.line("  and %d more", hidden)
		}
		p.hanging("  ", 2, describeCounts(r.Counts))
	}
	if len(r.Needs) > 0 {
		p.heading("Needs a person")
		renderNeeds(p, r.Needs)
		if more := r.Counts.Held + r.Counts.Done - len(r.Held) - len(r.Unverified); more > 0 {
			p.line("  and %d more held or done", more)
		}
	}
	if len(r.Claims) > 0 {
		p.heading(counted("Claimed", len(r.Claims), r.Counts.Claimed))
		var rows [][]cell
		for _, c := range r.Claims {
			rows = append(rows, []cell{
				{text: c.Ref()},
				{text: c.Agent, style: cyan, shrinks: true},
				{text: term.Left(c.ExpiresAt, r.Now), style: dim},
				{text: c.Title, shrinks: true},
			})
		}
		p.table("  ", rows)
	}
	if len(r.Landings) > 0 {
		p.heading("Landing queue (work on its way to the plan's branch)")
		var rows [][]cell
		for _, t := range r.Landings {
			rows = append(rows, []cell{{text: t.Ref()}, {text: string(t.Stage), style: cyan}, {text: t.Title, shrinks: true}})
		}
		p.table("  ", rows)
	}
	if len(r.Ready) > 0 {
		p.heading(counted("Ready", len(r.Ready), r.Counts.Ready))
		var rows [][]cell
		for _, t := range r.Ready {
			rows = append(rows, []cell{{text: t.Ref()}, {text: t.Title, shrinks: true}})
		}
		p.table("  ", rows)
	}
	if len(r.Flows) > 0 {
		p.heading("Flows")
		p.table("  ", flowRows(r.Flows))
	}
	if len(r.Agents) > 0 {
		p.heading("Agents")
		p.table("  ", agentRows(r.Agents))
	}
}

// renderNeeds gives each command whole, on a line of its own, so that it can be copied.
func renderNeeds(p *printer, needs []ops.Need) {
	for _, need := range needs {
		reason, evidence, _ := strings.Cut(need.Reason, "\n")
		p.hanging("  "+p.paint(yellow, need.Subject())+"  ", 4, reason)
		p.text("      ", evidence)
		p.line("    %s", p.paint(dim, need.Cmd))
	}
}

func counted(heading string, shown, total int) string {
	if total > shown {
		return fmt.Sprintf("%s (%d of %d)", heading, shown, total)
	}
	return heading
}
