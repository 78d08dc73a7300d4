package term

import (
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// Width returns how many columns a line takes. A character that is made of several, as many emoji are, counts once.
func Width(line string) int { return displaywidth.String(line) }

// Truncate cuts a line to at most this many columns, and marks the cut.
func Truncate(line string, columns int) string {
	return displaywidth.TruncateString(line, max(1, columns), "…")
}

// Wrap breaks a line into lines of at most this many columns, at spaces where it can.
func Wrap(line string, columns int) (lines []string) {
	for {
		used, space, end := 0, 0, 0
		for characters := displaywidth.StringGraphemes(line); characters.Next(); end += len(characters.Value()) {
			if characters.Value() == " " && strings.TrimLeft(line[:end], " ") != "" {
				space = end
			}
			used += characters.Width()
			if used > columns && end > 0 {
				break
			}
		}
		if end < len(line) && space > 0 {
			end = space
		}
		lines = append(lines, strings.TrimRight(line[:end], " "))
		line = strings.TrimLeft(line[end:], " ")
		if line == "" {
			return lines
		}
	}
}
