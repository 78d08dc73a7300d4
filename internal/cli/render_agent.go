package cli

import (
	"strings"
	"time"

	"lodestar/internal/ops/agents"
	"lodestar/internal/phrase"
	"lodestar/internal/term"
)

func renderAgentJoin(p *printer, r *agents.AgentJoinResult) {
	verb := "Joined"
	if r.Resumed {
		verb = "Resumed"
	}
	p.line("%s as %s (%s)", verb, r.Name, r.AgentID)
	for _, claim := range r.Holding {
		p.line("Holding %s (lease %s): %s", claim.Ref(), claim.LeaseID, claim.Title)
	}
}

func agentRows(agents []agents.Agent) (rows [][]cell) {
	for _, a := range agents {
		var seen string
		if a.Left {
			seen = "left"
		} else if !a.SeenAt.IsZero() {
			seen = term.Span(time.Since(a.SeenAt)) + " ago"
		}
		rows = append(rows, []cell{
			{text: a.Name, style: cyan, shrinks: true}, {text: a.Role, shrinks: true},
			{text: a.Whose(), style: dim, shrinks: true},
			{text: strings.Join(a.Tasks, ", "), shrinks: true},
			{text: a.Doing, shrinks: true}, {text: seen, style: dim},
		})
	}
	return rows
}

func renderAgentList(p *printer, r *agents.AgentListResult) {
	if len(r.Agents) == 0 {
		p.line("No agents")
	}
	p.table("", agentRows(r.Agents))
	p.more(len(r.Agents), r.Total, r.Cursor)
}

func renderAgentHeartbeat(p *printer, r *agents.AgentHeartbeatResult) {
	p.line("Noted a heartbeat of %s", r.AgentID)
	if r.Extended {
		p.line("Extended its lease (%s)", term.Left(r.ExpiresAt, time.Now()))
	}
}

func renderAgentLeave(p *printer, r *agents.AgentLeaveResult) {
	p.line("%s has left", r.Name)
	if len(r.Released) > 0 {
		p.line("Released %s", phrase.Few(r.Released))
	}
}

func renderAgentBrief(p *printer, r *agents.AgentBriefResult) { p.text("", r.Brief) }
