package flows

import (
	"fmt"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/prompt/brief"
	"lodestar/internal/state"
	"lodestar/internal/term"
	"lodestar/internal/workspace"
)

// How much of a change a prompt quotes.
const (
	quotedPatchBytes = 24_000
	quotedFiles      = 100
)

// changeSection shows a reviewer the change. A stage can be answered without it, so a failure is only reported.
func (r *Run) changeSection(p *state.Plan, stage *flow.Stage) brief.Section {
	section := brief.Section{Heading: "The change"}
	if !stage.Reviews() {
		return section
	}
	body, err := r.describeChange(p)
	if err != nil {
		r.Warn("the prompt lacks the change: %v", err)
		body = fmt.Sprintf("It could not be read: %v\nTry: %s", err, r.diffCommand())
	}
	section.Body = strings.ToValidUTF8(term.Clean(body), "\uFFFD")
	return section
}

func (r *Run) diffCommand() string {
	return r.Command("diff", strings.TrimSuffix(r.Ref.String(), "/")).Cmd
}

func (r *Run) change(scratch *workspace.Workspace, p *state.Plan) (workspace.Change, error) {
	if r.Task == nil {
		return scratch.ChangeOfPlan(r.Ctx, p)
	}
	return scratch.ChangeOfTask(r.Ctx, p, r.Task)
}

// describeChange lists the changed files and quotes the patch. It returns "" if nothing has changed.
func (r *Run) describeChange(p *state.Plan) (string, error) {
	scratch, remove, err := r.Workspace().Scratch()
	if err != nil {
		return "", err
	}
	defer remove()
	change, err := r.change(scratch, p)
	if err != nil {
		return "", err
	}
	files, err := scratch.ChangedFiles(r.Ctx, change, nil)
	if err != nil || len(files) == 0 {
		return "", err
	}
	patch, truncated, err := scratch.Patch(r.Ctx, change, nil, quotedPatchBytes)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, file := range files[:min(len(files), quotedFiles)] {
		lines = append(lines, fmt.Sprintf("%s (%s, +%d -%d)", term.Line(file.Path), file.Status, file.Added, file.Removed))
	}
	if len(files) > quotedFiles {
		lines = append(lines, fmt.Sprintf("and %d more", len(files)-quotedFiles))
	}
	// Cleaning comes first, since it could join backticks into a fence.
	text := brief.List(lines) + "\n" + fenced("diff", term.Clean(patch))
	if truncated {
		text += "\nThe patch is cut here. Read the rest with this command, to which paths can be added: " + r.diffCommand()
	}
	return text, nil
}

// fenced quotes text as a block of Markdown. The fence is longer than any in the text, so that the text cannot end it.
func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}
