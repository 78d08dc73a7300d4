package cli

import (
	"strings"

	"lodestar/internal/ops/agents"
	"lodestar/internal/phrase"
)

func renderTaskContext(p *printer, r *agents.TaskContextResult) {
	p.text("", r.Markdown())
	var retrievers []string
	for _, report := range r.Retrievers {
		retrievers = append(retrievers, string(report.Name)+" "+string(report.Status))
	}
	files := phrase.Count(r.Files, "file")
	p.line("\n%d of %d tokens, from %s; %s", r.Tokens, r.Budget, files, strings.Join(retrievers, ", "))
}
