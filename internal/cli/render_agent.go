package cli

import "lodestar/internal/ops"

func renderAgentJoin(p *printer, r *ops.AgentJoinResult) {
	verb := "Joined"
	if r.Resumed {
		verb = "Resumed"
	}
	p.line("%s as %s (%s)", verb, r.Name, r.AgentID)
	for _, claim := range r.Holding {
		p.line("Holding %s (lease %s): %s", claim.Ref(), claim.LeaseID, claim.Title)
	}
}

func agentRows(agents []ops.Agent) (rows [][]cell) {
	for _, a := range agents {
		rows = append(rows, []cell{{text: a.Name, style: cyan}, {text: a.Role, shrinks: true}})
	}
	return rows
}
