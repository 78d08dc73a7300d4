// Package term makes text safe and tidy for a terminal.
package term

import (
	"strings"
	"unicode"
)

// Clean removes what a terminal would obey instead of show: control codes, and the marks that reorder text. Newlines
// and tabs stay.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		isControl := r != '\n' && r != '\t' && unicode.IsControl(r)
		reorders := 0x202a <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069
		if isControl || reorders {
			return -1
		}
		return r
	}, text)
}

// Line is Clean for text that has to stay on one line.
func Line(text string) string { return strings.Join(strings.Fields(Clean(text)), " ") }
