package phrase

import (
	"strings"

	"lodestar/internal/term"
	"lodestar/internal/textfile"
)

// PlainText removes what a terminal would obey when git log prints it: escape sequences and control characters.
func PlainText(text string) string {
	return strings.TrimSpace(term.Clean(textfile.WithoutEscapes(text)))
}

// PlainLine is PlainText for text that has to stay on one line.
func PlainLine(text string) string { return OneLine(PlainText(OneLine(text))) }
