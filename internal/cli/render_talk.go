package cli

import (
	"cmp"
	"fmt"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/term"
)

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }

func renderMsgSend(p *printer, r *messages.MsgSendResult) { p.line("Sent %s to %s", r.MessageID, r.To) }

func renderMessages(p *printer, r *messages.Messages) {
	if len(r.Messages) == 0 {
		p.line("No messages")
	}
	for _, m := range r.Messages {
		about := clock(m.CreatedAt) + "  " + m.MessageID
		if m.ReplyTo != "" {
			about += ", in reply to " + m.ReplyTo
		}
		p.line("%s  %s", p.paint(cyan, term.Line(cmp.Or(m.From, "a person"))), p.paint(dim, term.Line(about)))
		p.text("  ", m.Text)
	}
	p.line("%s", p.paint(dim, "Cursor: "+r.Cursor))
}

func renderMsgAck(p *printer, r *messages.MsgAckResult) {
	p.line("Acknowledged %s", phrase.Count(r.Acknowledged, "message"))
}

func renderHandoffPut(p *printer, r *messages.Handoff) {
	p.line("Stored revision %d of the %s on %s", r.Revision, r.Kind, cmp.Or(r.TaskID, "plan "+r.Plan))
}

func renderHandoffGet(p *printer, r *messages.HandoffWithBody) { p.raw(r.Body) }

func renderHandoffList(p *printer, r *messages.HandoffListResult) {
	if len(r.Handoffs) == 0 {
		p.line("No handoffs")
	}
	var rows [][]cell
	for _, h := range r.Handoffs {
		rows = append(rows, []cell{
			{text: h.Kind}, {text: fmt.Sprintf("revision %d", h.Revision)}, {text: string(h.Verdict), style: bold},
			{text: h.From, style: cyan}, {text: clock(h.CreatedAt), style: dim},
		})
	}
	p.table("", rows)
	p.more(len(r.Handoffs), r.Total, r.Cursor)
}

// eventSummary says in a line what was done, and why.
func eventSummary(e messages.Event) string {
	if e.Reason == nil {
		return e.Summary
	}
	summary := e.Summary + ": " + phrase.OneLine(e.Reason.Text)
	if len(e.Reason.Comments) > 0 {
		summary += " (" + phrase.Count(len(e.Reason.Comments), "comment") + ")"
	}
	return summary
}

// renderReasons prints reasons, questions and answers under a heading, with their comments and code.
func renderReasons(p *printer, heading string, reasons []messages.Reason) {
	if len(reasons) > 0 {
		p.heading(heading)
	}
	for _, reason := range reasons {
		p.line("  %s  %s", p.paint(dim, clock(reason.At)), p.paint(cyan, term.Line(reason.Heading())))
		p.text("    ", reason.Text)
		for _, comment := range reason.Comments {
			p.text("    ", fmt.Sprintf("%s:%d: %s", comment.Path, comment.Line, comment.Text))
			p.text("      ", comment.Code)
		}
	}
}

func renderLog(p *printer, r *messages.LogResult) {
	var rows [][]cell
	for _, e := range r.Events {
		rows = append(rows, []cell{
			{text: phrase.Short(e.Commit), style: yellow}, {text: clock(e.At), style: dim}, {text: e.Plan},
			{text: eventSummary(e), shrinks: true}, {text: cmp.Or(e.Agent, e.Person), style: cyan},
		})
	}
	p.table("", rows)
	if r.More {
		p.line("%s", p.paint(dim, "More follow: pass --since "+r.Cursor))
	} else if len(r.Events) == ops.DefaultLimit {
		p.line("%s", p.paint(dim, "These are the latest events; --limit shows more"))
	}
}
