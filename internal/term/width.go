package term

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

func runeWidth(r rune) int {
	switch {
	case r < 0x300:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Width returns how many columns a line takes.
func Width(line string) int {
	total := 0
	for _, r := range line {
		total += runeWidth(r)
	}
	return total
}

// Truncate cuts a line to at most this many columns, and marks the cut.
func Truncate(line string, columns int) string {
	if Width(line) <= columns {
		return line
	}
	used := 0
	for i, r := range line {
		if used += runeWidth(r); used >= columns {
			return line[:i] + "…"
		}
	}
	return line
}

// Pad fills a line with spaces up to this many columns.
func Pad(line string, columns int) string {
	return line + strings.Repeat(" ", max(0, columns-Width(line)))
}
