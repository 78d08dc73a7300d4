package watch

import (
	"strconv"
	"strings"
)

// place is a line of a file as a change leaves it.
type place struct {
	path   string
	number int
}

// patchLine is a line of a patch. It has a place if it is in the changed file.
type patchLine struct {
	place
	text string
	tone tone
	// startsFile is set on the first line about a file.
	startsFile bool
}

// readPatch splits git's unified diff into its lines, and finds their places.
func readPatch(patch string) (lines []patchLine) {
	var next place
	inHunk := false
	for text := range strings.Lines(patch) {
		l := patchLine{text: strings.TrimRight(text, "\r\n"), tone: faint}
		switch {
		case strings.HasPrefix(text, "diff "):
			l.tone, l.startsFile, inHunk = strong, true, false
		case strings.HasPrefix(text, "@@"):
			l.tone, inHunk = cyan, true
			next.number = hunkStart(text)
		case !inHunk && strings.HasPrefix(text, "+++ "):
			next.path = newPath(l.text)
		case !inHunk, text[0] == '\\':
		case text[0] == '-':
			l.tone = red
		default:
			l.tone, l.place = plain, next
			if text[0] == '+' {
				l.tone = green
			}
			next.number++
		}
		lines = append(lines, l)
	}
	return lines
}

// hunkStart returns C of "@@ -A,B +C,D @@", in which the lengths may be missing.
func hunkStart(header string) int {
	_, rest, _ := strings.Cut(header, " +")
	lines, _, _ := strings.Cut(rest, " ")
	first, _, _ := strings.Cut(lines, ",")
	number, _ := strconv.Atoi(first) // git wrote it
	return number
}

// newPath reads "+++ b/PATH". Git adds a tab to a path that has spaces, and quotes one with unusual characters.
func newPath(header string) string {
	path := strings.TrimSuffix(strings.TrimPrefix(header, "+++ "), "\t")
	if unquoted, err := strconv.Unquote(path); err == nil {
		path = unquoted
	}
	return strings.TrimPrefix(path, "b/")
}
