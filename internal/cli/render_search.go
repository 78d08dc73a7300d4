package cli

import (
	"strings"

	"lodestar/internal/ops/history"
	"lodestar/internal/ops/messages"
)

func renderSearch(p *printer, r *history.SearchResult) {
	if r.Total == 0 {
		p.line("Nothing holds all of these words")
		return
	}
	var rows [][]cell
	for _, hit := range r.Results {
		name := hit.Plan
		if hit.Task != "" {
			name += "/" + hit.Task
		}
		kind := hit.Kind
		if hit.Handoff != "" && hit.Handoff != kind {
			kind += " (" + strings.TrimPrefix(hit.Handoff, messages.ReasonPrefix) + ")"
		}
		rows = append(rows, []cell{{text: name, style: bold}, {text: kind, style: dim}, {text: hit.Excerpt, shrinks: true}})
	}
	p.table("", rows)
	p.more(len(r.Results), r.Total, r.Cursor)
}
