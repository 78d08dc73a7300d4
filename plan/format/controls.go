package format

import (
	"strings"
	"unicode"

	"lodestar/internal/textfile"
	"lodestar/plan"
)

// dropControls cleans the short texts of a task, which go into lists and commits. JSON and YAML can write any control
// character as an escape, so cleaning the file is not enough.
func dropControls(t *plan.Task) {
	t.Title, t.SourceID = singleLine(t.Title), singleLine(t.SourceID)
	t.CommitMessage, t.Progress.Reason = withoutControls(t.CommitMessage), withoutControls(t.Progress.Reason)
	for i := range t.Labels {
		t.Labels[i] = singleLine(t.Labels[i])
	}
	for i := range t.Locks {
		t.Locks[i] = singleLine(t.Locks[i])
	}
	for i := range t.Acceptance {
		t.Acceptance[i] = withoutControls(t.Acceptance[i])
	}
	for i := range t.Checklist {
		item := &t.Checklist[i]
		item.Text, item.Reason = withoutControls(item.Text), withoutControls(item.Reason)
	}
}

// withoutControls removes escape sequences, and control characters other than tabs and line ends.
func withoutControls(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t', !unicode.IsControl(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return -1
	}, textfile.WithoutEscapes(text))
}

// singleLine is withoutControls that also turns tabs and line ends into spaces.
func singleLine(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	return strings.Join(strings.Fields(withoutControls(text)), " ")
}
