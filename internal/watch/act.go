package watch

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/review"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/shell"
	"lodestar/plan"
)

// acted is the end of an operation that a key started.
type acted struct {
	// finish goes on after a success, and says what was done.
	finish   func() string
	refusal  *ops.Error
	next     []ops.Next
	warnings []string
}

// act runs an operation off the drawing goroutine. finish is called back on it with the result, and says what was done.
func act[Req, Res any](m *model, doing string, op *ops.Op[Req, Res], req Req, finish func(*Res) string) tea.Cmd {
	m.acting = doing
	return m.guarded([]tea.Cmd{func() tea.Msg {
		reply := op.Do(m.ctx, m.env, req)
		return acted{func() string { return finish(reply.Data) }, reply.Error, reply.Next, reply.Warnings}
	}})
}

// showOutcome reports an operation's end. After a refusal, what was typed for it comes back.
func (m *model) showOutcome(a acted) {
	doing, submitted := m.acting, m.submitted
	m.acting, m.submitted = "", nil
	var warnings []string
	for _, warning := range a.warnings {
		warnings = append(warnings, "warning: "+warning)
	}
	if a.refusal != nil {
		about := slices.Concat(describeRefusal(a.refusal, a.next), warnings)
		m.dialog = &dialog{title: red.of(doing + " failed"), about: about, then: submitted}
		return
	}
	m.notice = a.finish()
	switch {
	case len(warnings) == 0:
	case m.dialog != nil:
		m.dialog.about = append(m.dialog.about, warnings...)
	default:
		m.dialog = &dialog{title: green.of(m.notice), about: warnings}
	}
}

// describeRefusal words a refusal, with the ways out before the details, which may not all fit.
func describeRefusal(e *ops.Error, next []ops.Next) []string {
	const mostLines = 10
	about := []string{"error: " + e.Message}
	for _, way := range next {
		about = append(about, "hint: "+way.Cmd)
	}
	about = slices.Concat(about, e.Details.Files, e.Details.Errors)
	about = append(about, shell.LastLines(e.Details.Output, mostLines))
	for _, r := range e.Details.Results {
		if r.Status == judge.Failed {
			about = append(about, r.Name+": "+r.Reason, shell.LastLines(r.Output, mostLines))
		}
	}
	return about
}

// actOnKey starts what a key does to the selection, and reports whether it is such a key.
func (m *model) actOnKey(key string) (tea.Cmd, bool) {
	s := m.selected()
	start := map[string]func(subject) tea.Cmd{
		"d": m.openDiff, "a": m.approve, "s": m.sendBack, "r": m.answer, "H": m.hold, "R": m.release, "m": m.merge,
	}[key]
	switch {
	case start == nil:
		return nil, false
	case m.acting != "":
		m.notice = m.acting + " has to end first."
	case s.plan == "":
		m.notice = "Select a plan or a task first."
	case s.task == "" && key != "d" && key != "m":
		m.notice = "Select a task first: this is a plan."
	default:
		return start(s), true
	}
	return nil, true
}

func (s subject) request() ops.TaskRequest { return ops.TaskRequest{Task: s.String()} }

// need returns the first thing that a subject waits for and that passes a test, or the zero value.
func (m *model) need(s subject, passes func(ops.Need) bool) ops.Need {
	for _, n := range m.overview.value.Needs {
		if (subject{n.Plan, n.TaskID}) == s && passes(n) {
			return n
		}
	}
	return ops.Need{}
}

func (m *model) approve(s subject) tea.Cmd {
	// What is approved is what was looked at, even if the task has been done again since.
	waiting := m.need(s, func(n ops.Need) bool { return n.Commit != "" })
	doing := "Approving " + s.String()
	finish := func(*review.ApproveResult) string {
		m.endReview(s)
		return "Approved " + s.String()
	}
	confirm := func() tea.Cmd {
		if m.screen == diffScreen {
			req := review.ApproveDiffRequest{TaskRequest: s.request(), Head: m.drafts[s].head}
			return act(m, doing, &review.ApproveDiff, req, finish)
		}
		req := review.ApproveRequest{TaskRequest: s.request(), Commit: waiting.Commit}
		return act(m, doing, &review.Approve, req, finish)
	}
	about := []string{"This signs its work off and verifies it."}
	if unsent := len(m.drafts[s].comments); unsent > 0 {
		about = append(about, "It drops "+phrase.Count(unsent, "unsent comment")+".")
	}
	m.dialog = &dialog{title: accent.of("Approve " + s.String() + "?"), about: about, confirm: confirm}
	return nil
}

func (m *model) sendBack(s subject) tea.Cmd {
	req := tasks.TaskRejectRequest{TaskRequest: s.request()}
	for _, c := range m.drafts[s].comments {
		req.Comments = append(req.Comments, fmt.Sprintf("%s:%d:%s", c.path, c.number, c.text))
	}
	about := "What is wrong with the work?"
	if len(req.Comments) > 0 {
		about += " This goes with " + phrase.Count(len(req.Comments), "comment") + "."
	}
	submit := func(reason string) tea.Cmd {
		req.Reason = reason
		return act(m, "Sending back "+s.String(), &tasks.TaskReject, req, func(*tasks.TaskDoneResult) string {
			m.endReview(s)
			return "Sent back " + s.String()
		})
	}
	m.dialog = &dialog{title: accent.of("Send back " + s.String()), about: []string{about}, submit: submit}
	return nil
}

func (m *model) answer(s subject) tea.Cmd {
	asked := m.need(s, func(n ops.Need) bool { return n.QuestionID != "" })
	if asked.QuestionID == "" {
		m.notice = s.String() + " has no open question."
		return nil
	}
	about := []string{asked.Question}
	for i, option := range asked.Options {
		about = append(about, fmt.Sprintf("%d. %s", i+1, option))
	}
	if len(asked.Options) > 0 {
		about = append(about, "Type an option's number, or any answer.")
	}
	m.dialog = &dialog{title: accent.of("Answer " + s.String()), about: about, submit: func(text string) tea.Cmd {
		req := tasks.TaskAnswerRequest{TaskRequest: s.request(), Text: text}
		return act(m, "Answering "+s.String(), &tasks.TaskAnswer, req, func(*tasks.QuestionResult) string {
			return "Answered " + s.String()
		})
	}}
	return nil
}

func (m *model) hold(s subject) tea.Cmd {
	about := []string{"Why? Any lease ends, and nobody can claim the task until it is released."}
	m.dialog = &dialog{title: accent.of("Hold " + s.String()), about: about, submit: func(reason string) tea.Cmd {
		req := tasks.TaskUpdateRequest{TaskRequest: s.request(), Hold: &reason}
		return act(m, "Holding "+s.String(), &tasks.TaskUpdate, req, func(*ops.TaskSummary) string {
			return "Held " + s.String()
		})
	}}
	return nil
}

// release frees a task from its hold, or from its holder. It first reads which of them the task has.
func (m *model) release(s subject) tea.Cmd {
	doing, done := "Releasing "+s.String(), "Released "+s.String()
	lift := func() tea.Cmd {
		req := tasks.TaskUpdateRequest{TaskRequest: s.request(), Status: string(plan.Ready)}
		return act(m, doing, &tasks.TaskUpdate, req, func(*ops.TaskSummary) string { return done })
	}
	takeAway := func() tea.Cmd {
		req := tasks.TaskReleaseRequest{HolderRequest: ops.HolderRequest{TaskRequest: s.request()}, Force: true}
		return act(m, doing, &tasks.TaskRelease, req, func(*tasks.TaskStatus) string { return done })
	}
	return act(m, doing, &tasks.TaskShow, s.request(), func(t *tasks.TaskShowResult) string {
		title := accent.of("Release " + s.String() + "?")
		switch {
		case t.Held:
			m.dialog = &dialog{title: title, about: []string{"This lifts its hold: " + t.Reason}, confirm: lift}
		case t.Holder != "":
			m.dialog = &dialog{title: title, about: []string{"This takes it away from " + t.Holder + "."}, confirm: takeAway}
		default:
			return s.String() + " is neither held nor claimed."
		}
		return ""
	})
}

// merge shows what a dry run finds, and asks. A task of a plan stands for its plan; one of the backlog merges alone.
func (m *model) merge(s subject) tea.Cmd {
	if s.plan != plan.BacklogID {
		s.task = ""
	}
	doing, req := "Merging "+s.String(), merges.MergeRequest{PlanRequest: ops.PlanRequest{Plan: s.String()}}
	dryRun := req
	dryRun.DryRun = true
	return act(m, doing, &landings.Merge, dryRun, func(would *merges.MergeResult) string {
		title := accent.of(fmt.Sprintf("Merge %s into %s?", s, would.Target))
		m.dialog = &dialog{title: title, about: describeMerge(would), confirm: func() tea.Cmd {
			return act(m, doing, &landings.Merge, req, func(did *merges.MergeResult) string { return mergeNotice(s, did) })
		}}
		return ""
	})
}

// mergeNotice tells a merge from a pull request that has only been opened.
func mergeNotice(s subject, did *merges.MergeResult) string {
	if did.PRURL != "" && did.State != plan.Merged {
		return fmt.Sprintf("Proposed %s for %s: %s", s, did.Target, did.PRURL)
	}
	if did.Pushed != "" && did.State != plan.Merged {
		return strings.TrimSpace(fmt.Sprintf("Pushed %s; open its pull request on the forge %s", did.Pushed, did.OpenURL))
	}
	return strings.TrimSpace(fmt.Sprintf("Merged %s into %s %s", s, did.Target, phrase.Short(did.Commit)))
}

func describeMerge(would *merges.MergeResult) []string {
	var added, deleted int
	for _, file := range would.Files {
		added += file.Added
		deleted += file.Deleted
	}
	size := fmt.Sprintf("%s, +%d -%d", phrase.Count(len(would.Files), "file"), added, deleted)
	return []string{size, would.Message}
}
