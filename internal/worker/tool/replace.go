package tool

import (
	"strings"

	"lodestar/internal/textfile"
)

// replaceAll replaces old in text, and counts how often. The model reads every line end as LF, so one matches any
// other. What is put in gets the line ends of what it replaces, or else the file's.
func replaceAll(text, old, replacement string) (edited string, found int) {
	unix := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
	old, replacement = unix.Replace(old), textfile.WithLineEnds(replacement, text)
	between := strings.Split(unix.Replace(text), old)
	var out strings.Builder
	for _, kept := range between[:len(between)-1] {
		from := original(text, len(kept))
		to := from + original(text[from:], len(old))
		out.WriteString(text[:from])
		out.WriteString(textfile.WithLineEnds(replacement, text[from:to]))
		text = text[to:]
	}
	return out.String() + text, len(between) - 1
}

// original returns how many bytes of text make its first n once every line end is LF.
func original(text string, n int) (at int) {
	for range n {
		switch {
		case strings.HasPrefix(text[at:], "\r\r\n"):
			at += 3
		case strings.HasPrefix(text[at:], "\r\n"):
			at += 2
		default:
			at++
		}
	}
	return at
}
