package textfile

import (
	"regexp"
	"sync"
)

// escapeSequences matches a terminal's control sequences, its control strings, and its other escapes, in that order.
var escapeSequences = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]` +
		`|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)` +
		`|\x1b[ -/]*[0-~]`)
})

// WithoutEscapes removes the whole of each escape sequence that a terminal would obey.
func WithoutEscapes(text string) string { return escapeSequences().ReplaceAllString(text, "") }
