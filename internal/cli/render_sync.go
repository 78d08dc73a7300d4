package cli

import (
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
)

func renderSync(p *printer, r *ops.SyncResult) {
	if len(r.Pulled)+len(r.Pushed) == 0 {
		p.line("Already in step with %s", r.Remote)
	}
	renderMoved(p, "Pulled", r.Pulled, "from "+r.Remote)
	renderMoved(p, "Pushed", r.Pushed, "to "+r.Remote)
}

func renderMoved(p *printer, verb string, refs []ops.MovedRef, where string) {
	const most = 20
	if len(refs) == 0 {
		return
	}
	p.line("%s %s %s", verb, phrase.Count(len(refs), "ref"), where)
	var rows [][]cell
	for _, m := range refs[:min(len(refs), most)] {
		change := phrase.Short(m.From) + ".." + phrase.Short(m.To)
		if m.From == "" {
			change = "new at " + phrase.Short(m.To)
		} else if m.Merged {
			change += ", merged"
		}
		rows = append(rows, []cell{{text: m.Ref}, {text: change, style: dim}})
	}
	p.table("  ", rows)
	if len(refs) > most {
		p.line("  and %d more", len(refs)-most)
	}
}
