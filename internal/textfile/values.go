package textfile

import (
	"fmt"

	"lodestar/plan"
)

// A parser takes some hundred bytes for each value, however short, so a file may hold only so many for its size.
const (
	freeValues    = 400_000
	bytesPerValue = 10
)

// MaxValues returns how many values a text may be parsed into.
func MaxValues(text string) int { return freeValues + len(text)/bytesPerValue }

// CheckValues refuses, with plan.ErrTooLarge, a text that holds more than MaxValues. The unit names what was counted.
func CheckValues(text string, values int, unit string) error {
	if values <= MaxValues(text) {
		return nil
	}
	return fmt.Errorf("the file is %w: it has about %d %s, and the limit is %d and one more for every %d bytes",
		plan.ErrTooLarge, values, unit, freeValues, bytesPerValue)
}

// yamlValues estimates the nodes of a YAML text from its punctuation, without parsing it.
func yamlValues(text string) int {
	values := 0
	inBraces, hasKey := false, false
	for i := range len(text) {
		endsWord := i+1 == len(text) || text[i+1] <= ' '
		switch c := text[i]; {
		case c == ':', c == '?' && endsWord:
			values += 2
			hasKey = true
		case c == '-' && endsWord:
			values++
		case c == '[', c == '{':
			values++
			inBraces, hasKey = c == '{', false
		case c == ',' && inBraces && !hasKey: // A key alone gets a null for its value.
			values += 2
		case c == ',':
			values++
			hasKey = false
		}
	}
	return values
}
