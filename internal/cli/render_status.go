package cli

import (
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/term"
)

func renderStatus(p *printer, r *ops.StatusResult) {
	switch {
	case r.Markdown != "":
		p.raw(r.Markdown)
		return
	case !r.Initialized:
		p.line("Lodestar is not set up in this repository.")
		return
	case r.Agent == nil:
		p.line("No agent is acting.")
	case len(r.Holding) == 0:
		p.line("Acting as %s, holding no task.", p.paint(bold, r.Agent.Name))
	default:
		var refs []string
		for _, claim := range r.Holding {
			refs = append(refs, claim.Ref())
		}
		p.line("Acting as %s, holding %s.", p.paint(bold, r.Agent.Name), strings.Join(refs, ", "))
	}
	if r.OpenPlans == 0 {
		p.line("No plan is open (%d merged or abandoned).", r.PastPlans)
	} else {
		p.heading("Plans")
		p.table("  ", planRows(r.Plans))
		if hidden := r.OpenPlans - len(r.Plans); hidden > 0 {
			p.line("  and %d more", hidden)
		}
		p.line("  %s", p.paint(dim, describeCounts(r.Counts)))
	}
	if len(r.Claims) > 0 {
		p.heading(counted("Claimed", len(r.Claims), r.Counts.Claimed))
		var rows [][]cell
		for _, c := range r.Claims {
			rows = append(rows, []cell{{text: c.Ref()}, {text: c.Agent, style: cyan}, {text: term.Left(c.ExpiresAt, r.Now), style: dim}, {text: c.Title, shrinks: true}})
		}
		p.table("  ", rows)
	}
	for _, list := range []struct {
		heading string
		tasks   []ops.TaskSummary
		total   int
	}{{"Ready", r.Ready, r.Counts.Ready}, {"Waiting to be verified", r.Unverified, r.Counts.Done}, {"Held for a person", r.Held, r.Counts.Held}} {
		if len(list.tasks) > 0 {
			p.heading(counted(list.heading, len(list.tasks), list.total))
			p.table("  ", taskRows(list.tasks, true))
		}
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

func counted(heading string, shown, total int) string {
	if total > shown {
		return fmt.Sprintf("%s (%d of %d)", heading, shown, total)
	}
	return heading
}
