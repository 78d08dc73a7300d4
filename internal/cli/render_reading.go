package cli

import (
	"strings"

	"lodestar/internal/phrase"
	"lodestar/plan/format"
)

// renderReading says how a plan's file was understood.
func renderReading(p *printer, r *format.Reading) {
	if len(r.OtherUnits) > 0 {
		p.line("Tasks: one for each %s in the file (to split it another way, use --unit with: %s)",
			r.Unit, strings.Join(r.OtherUnits, ", "))
	} else {
		p.line("Tasks: one for each %s in the file", r.Unit)
	}
	switch r.Order {
	case format.FileOrder:
		p.line("Order: as in the file, except where a task states dependencies or is marked parallel")
	case format.StatedOrder:
		p.line("Order: by the stated dependencies")
	case format.NoOrder:
		p.line("Order: none, so no task waits for another")
	}
	if r.Done > 0 {
		p.line("Done in the file: %s", phrase.Count(r.Done, "task"))
	}
	if len(r.Context) > 0 {
		p.line("Left as context: %s", phrase.Few(r.Context))
	}
}
