package phrase

import (
	"regexp"
	"strings"
	"sync"

	"lodestar/internal/term"
)

// escapeSequences matches a terminal's control sequences, its control strings, and its other escapes, in that order.
var escapeSequences = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]` +
		`|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)` +
		`|\x1b[ -/]*[0-~]`)
})

// PlainText removes what a terminal would obey when git log prints it: escape sequences and control characters.
func PlainText(text string) string {
	return strings.TrimSpace(term.Clean(escapeSequences().ReplaceAllString(text, "")))
}

// PlainLine is plainText for text that has to stay on one line.
func PlainLine(text string) string { return OneLine(PlainText(OneLine(text))) }
