package cli

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/phrase"
)

func renderAskList(p *printer, r *report.AskListResult) {
	if len(r.Asks) == 0 {
		p.line("No worker is asking.")
	}
	for _, a := range r.Asks {
		who := cmp.Or(ops.Need{Plan: a.Plan, TaskID: a.TaskID}.Subject(), a.Dir)
		p.line("%s  %s asks to use %s", p.paint(yellow, a.ID), who, a.Tool)
		p.line("    %s", phrase.Quoted(a.Subject))
	}
}

func renderAskAnswer(p *printer, r *report.AskAnswerResult) {
	verb, lasting := "Denied", ""
	if r.Allow {
		verb = "Allowed"
	}
	if r.Remember {
		lasting = " from now on"
	}
	p.line("%s %s%s: %s", verb, r.Tool, lasting, phrase.Quoted(r.Subject))
}
