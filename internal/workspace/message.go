package workspace

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"unicode/utf8"

	"lodestar/internal/lists"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace/shortcut"
	"lodestar/plan"
)

// AllowedTrailers records allowed paths at the end of a commit message.
func AllowedTrailers(paths []string) string {
	var text strings.Builder
	for _, name := range lists.Unique(paths) {
		text.WriteString("Lodestar-Allowed: " + strconv.Quote(name) + "\n")
	}
	return text.String()
}

// WithTrailers ends a commit message with a paragraph of trailers. Git reads only the last paragraph as trailers, so
// nothing in the text can pass for one.
func WithTrailers(text string, trailers ...string) string {
	text = phrase.PlainText(text)
	// Git takes a line of dashes for the start of a patch, and would look for the trailers above it.
	text = strings.ReplaceAll(text, "\n---", "\n ---")
	return text + "\n\n" + phrase.PlainText(strings.Join(trailers, "\n")) + "\n"
}

// AgentTrailers returns a trailer for each of the agents.
func AgentTrailers(ids ...string) []string {
	var trailers []string
	for _, id := range lists.Unique(ids) {
		trailers = append(trailers, "Lodestar-Agent: "+phrase.OneLine(state.Handle(id)))
	}
	return trailers
}

// TaskMessage returns the message for a task's code: the override, else the step's Commit text, else its title.
func TaskMessage(planID string, t *plan.Task, agent, override string) string {
	trailers := []string{"Lodestar-Plan: " + planID, "Lodestar-Task: " + t.ID}
	return WithTrailers(TaskText(t, override), append(trailers, AgentTrailers(agent)...)...)
}

// TaskText returns TaskMessage without its trailers.
func TaskText(t *plan.Task, override string) string {
	return cmp.Or(phrase.PlainText(override), phrase.PlainText(t.StatedCommit()), phrase.PlainLine(t.Title), t.ID)
}

// MessageOf returns a commit's message, or "" if this clone lacks it.
func (w *Workspace) MessageOf(ctx context.Context, commit string) (string, error) {
	has, err := w.Git().HasCommit(ctx, commit)
	if err != nil || !has {
		return "", err
	}
	message, err := w.Git().Line(ctx, "rev-list", "-1", "--no-commit-header", "--format=%B", commit, "--")
	return strings.TrimSpace(message), err
}

// StatedMessage returns the text that task done --commit last used on a task's own branch, or "".
func (w *Workspace) StatedMessage(ctx context.Context, p *plan.Plan, t *plan.Task) (string, error) {
	messages, err := w.messagesBeyond(ctx, p.LandsOn(t), t.Progress.Branch)
	if err != nil {
		return "", err
	}
	trailers := "Lodestar-Plan: " + p.ID + "\nLodestar-Task: " + t.ID + "\n"
	for _, message := range messages {
		if end := strings.LastIndex(message, "\n\n"+trailers); end >= 0 {
			return strings.TrimSpace(message[:end]), nil
		}
	}
	return "", nil
}

// messagesBeyond returns the messages of a branch's own commits, newest first. There are none if this clone lacks
// either branch.
func (w *Workspace) messagesBeyond(ctx context.Context, target, branch string) (messages []string, err error) {
	targetTip, err := w.Tip(target)
	if err != nil || targetTip == "" {
		return nil, err
	}
	tip, err := w.Tip(branch)
	if err != nil || tip == "" {
		return nil, err
	}
	_, own, straight := shortcut.Fork(w.state.Git, targetTip, tip)
	for _, commit := range own {
		messages = append(messages, commit.Message)
	}
	if straight && utf8.ValidString(strings.Join(messages, "")) { // git converts other encodings
		return messages, nil
	}
	log, err := w.Git().Line(ctx, "rev-list", "--first-parent", "--no-merges", "--no-commit-header", "--format=%B%x00",
		tip, "^"+targetTip, "--")
	return strings.Split(log, "\x00"), err
}
