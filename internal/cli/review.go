package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"lodestar/internal/ops"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/review"
	"lodestar/internal/ops/tasks"
)

// reviewCommand is lodestar review: a list, or on a terminal a walk that asks about each of its items.
type reviewCommand struct{}

func (reviewCommand) info() ops.Info { return review.Review.Info }

func (c reviewCommand) build(a *app, cmd *cobra.Command) {
	define[review.Request, review.Result](a, cmd, c.info(), func(cmd *cobra.Command, req review.Request) {
		if !a.interactive() || !isTerminal(a.out) {
			show(a, review.Review.Do(cmd.Context(), a.env(), req), renderReview)
			return
		}
		walk := reviewWalk{app: a, ctx: cmd.Context()}
		walk.run(req)
	})
}

// reviewWalk takes a person through what waits.
type reviewWalk struct {
	*app
	ctx context.Context
	// quit is set once the person has asked to stop, or their input has ended.
	quit bool
}

// choice is something that a person can do about an item. do reports whether the walk moves on.
type choice struct {
	key, label string
	do         func() bool
}

func (w *reviewWalk) run(req review.Request) {
	request := review.NextRequest{Request: req}
	for !w.quit {
		next := review.Next.Do(w.ctx, w.env(), request)
		show(w.app, next, renderReviewStep)
		if !next.OK || next.Data.Item == nil {
			return
		}
		request.Shown = append(request.Shown, next.Data.Item.Key)
		w.decide(next.Data.Item)
		w.exit = 0 // the person has seen any refusal, and chosen what to do about it
	}
}

func renderReviewStep(p *printer, r *review.NextResult) {
	switch {
	case r.Item != nil:
		p.line("\n%s", p.paint(dim, strconv.Itoa(r.Left)+" to go"))
		renderReviewItem(p, r.Item)
		if r.Item.QuestionID == "" && !r.Item.CanApprove {
			p.line("\nTo settle it: %s", verbatim(r.Item.Cmd))
		}
		p.line("")
	case r.Total == 0:
		p.line("Nothing waits for a person.")
	default:
		p.line("That was all, with %d skipped.", r.Total)
	}
}

// decide asks about an item until the person has settled it, skipped it or quit.
func (w *reviewWalk) decide(item *review.Item) {
	if item.Diff != nil && len(item.Diff.Files) > 0 {
		w.pageDiff(item.Diff)
	}
	choices := w.choices(item)
	var labels []string
	for _, c := range choices {
		labels = append(labels, "["+c.key+"] "+c.label)
	}
	for !w.quit {
		answer := strings.ToLower(w.read(item.Subject() + ": " + strings.Join(labels, ", ") + "?"))
		at := slices.IndexFunc(choices, func(c choice) bool { return answer == c.key || answer == c.label })
		if at >= 0 && choices[at].do() {
			return
		}
	}
}

func (w *reviewWalk) choices(item *review.Item) (choices []choice) {
	task := ops.TaskRequest{Task: item.Subject()}
	add := func(offered bool, key, label string, do func() bool) {
		if offered {
			choices = append(choices, choice{key, label, do})
		}
	}
	add(item.CanApprove, "a", "approve", func() bool {
		return perform(w, &review.Approve, review.ApproveRequest{TaskRequest: task, Commit: item.Commit}, renderApprove)
	})
	add(item.QuestionID != "", "a", "answer", func() bool { return w.answer(item) })
	add(item.CanMerge, "m", "merge", func() bool {
		request := merges.MergeRequest{PlanRequest: ops.PlanRequest{Plan: item.Subject()}}
		return perform(w, &landings.Merge, request, renderMerge)
	})
	add(item.CanReject, "r", "reject", func() bool { return w.reject(item) })
	add(item.Intent == "task.reopen", "o", "reopen", func() bool {
		request := tasks.TaskReasonRequest{TaskRequest: task, Reason: w.read("A note for the next worker, if any:")}
		return w.quit || perform(w, &tasks.TaskReopen, request, renderTaskChange("Reopened"))
	})
	add(item.Diff != nil, "d", "diff", func() bool {
		w.pageDiff(item.Diff)
		return false
	})
	add(item.SinceReview, "w", "whole diff", func() bool {
		whole := review.Diff.Do(w.ctx, w.env(), review.DiffRequest{Of: item.Subject(), Stat: true})
		show(w.app, whole, func(*printer, *review.DiffResult) {})
		if whole.OK {
			w.pageDiff(whole.Data)
		}
		return false
	})
	add(true, "s", "skip", func() bool { return true })
	add(true, "q", "quit", func() bool {
		w.quit = true
		return true
	})
	return choices
}

func (w *reviewWalk) pageDiff(diff *review.DiffResult) {
	if err := w.printDiff(w.ctx, diff, false); err != nil {
		show(w.app, ops.Refusal[review.DiffResult](err), nil)
	}
}

// perform runs an operation that a person has chosen, shows its reply, and reports whether it succeeded.
func perform[Req, Res any](w *reviewWalk, op *ops.Op[Req, Res], req Req, render func(*printer, *Res)) bool {
	reply := op.Do(w.ctx, w.env(), req)
	if reply.OK {
		reply.Next = nil // the walk is what comes next
	}
	show(w.app, reply, render)
	return reply.OK
}

func (w *reviewWalk) answer(item *review.Item) bool {
	prompt := "Answer:"
	if len(item.Options) > 0 {
		prompt = "Answer, or an option's number:"
	}
	text := w.read(prompt)
	if text == "" {
		return false
	}
	request := tasks.TaskAnswerRequest{TaskRequest: ops.TaskRequest{Task: item.Subject()}, Text: text}
	return perform(w, &tasks.TaskAnswer, request, renderTaskAnswer)
}

// reject asks for a reason and for comments. It checks each comment at once, so that a slip costs only that one.
func (w *reviewWalk) reject(item *review.Item) bool {
	request := tasks.TaskRejectRequest{TaskRequest: ops.TaskRequest{Task: item.Subject()}, Reason: w.read("Reason:")}
	if request.Reason == "" {
		return false
	}
	for {
		comment := w.read("Comment as PATH:LINE:TEXT, or nothing to send it back:")
		if comment == "" {
			break
		}
		given := review.CommentRequest{Commit: item.Commit, Comment: comment}
		if perform(w, &review.CheckComment, given, func(p *printer, code *string) { p.text("  ", *code) }) {
			request.Comments = append(request.Comments, comment)
		}
	}
	return w.quit || perform(w, &tasks.TaskReject, request, renderTaskChange("Rejected"))
}

// read asks for a line. Ctrl-C and the end of the input end the walk.
func (w *reviewWalk) read(prompt string) string {
	line, answered := w.askUnlessEnded(string(verbatim(prompt)))
	w.quit = w.quit || !answered
	return line
}
