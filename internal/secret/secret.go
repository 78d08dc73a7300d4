// Package secret takes credentials out of text: those of well-known shapes, private keys, and the values of this
// process's secret variables. Text has to be masked before it is cut, since half a credential has no shape.
package secret

import (
	"cmp"
	"slices"
	"strings"

	"lodestar/internal/apikey"
)

// span is a credential in a text.
type span struct {
	start, end int
	// what says what it is, in words that do not give it away.
	what string
}

// Mask returns the text with apikey.Withheld in place of each credential. Lines keep their numbers, and JSON stays
// JSON.
func Mask(text string) string {
	var f finder
	return withhold(text, f.find(text))
}

// Find says what the first credential in a text is, such as "a GitHub token", or returns "" if there is none.
func Find(text string) string {
	var f finder
	if found := f.find(text); len(found) > 0 {
		return found[0].what
	}
	return ""
}

// finder finds credentials in the successive parts of one text.
type finder struct {
	values []value
	// hasValues is set once the environment was read.
	hasValues bool
	key       keyBlock
}

// find returns the credentials in the next part, in order. They may overlap.
func (f *finder) find(text string) []span {
	if text == "" {
		return nil
	}
	if !f.hasValues {
		f.values = environmentValues()
		f.hasValues = true
	}
	found := slices.Concat(findValues(text, f.values), f.key.find(text), findShapes(text))
	slices.SortStableFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return found
}

// withhold replaces spans, which are in order. Those that overlap become one.
func withhold(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			masked.WriteString(text[done:s.start])
			masked.WriteString(apikey.Withheld)
		}
		done = max(done, s.end)
	}
	masked.WriteString(text[done:])
	return masked.String()
}
