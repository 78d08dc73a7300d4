package format

import (
	"strings"

	"lodestar/internal/textfile"
)

// checkBlocks refuses a text of which Markdown's parser would make too many blocks: one for each line, and one for
// each list or quotation mark that starts it. An empty line, which a fence keeps, costs about half a block.
func checkBlocks(text string) error {
	blocks, empty := 0, 0
	for l := range strings.Lines(text) {
		l = strings.TrimSpace(l)
		if l == "" {
			empty++
			continue
		}
		marks := l[:len(l)-len(strings.TrimLeft(l, ">-*+.)0123456789 \t"))]
		blocks += 1 + strings.Count(marks, ">") + strings.Count(marks, " ") + strings.Count(marks, "\t")
	}
	return textfile.CheckValues(text, blocks+empty/2, "lines and list items")
}

// measureJSON returns how deeply a series of JSON values nests, and the keys and values in the largest of them.
func measureJSON(text string) (deepest, most int) {
	depth, values := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = endOfString(text, i)
		case '/':
			i = endOfComment(text, i)
		case '[', '{':
			depth++
			values++
		case ']', '}':
			depth = max(depth-1, 0)
		case ',', ':':
			values++
		}
		deepest, most = max(deepest, depth), max(most, values)
		if depth == 0 {
			values = 0
		}
	}
	return deepest, most
}

// endOfString returns the offset of the quote that closes the string which opens at start.
func endOfString(text string, start int) int {
	i := start + 1
	for i < len(text) && text[i] != '"' {
		if text[i] == '\\' {
			i++
		}
		i++
	}
	return i
}

// endOfComment returns the last offset of the comment that opens at start, or start if none does.
func endOfComment(text string, start int) int {
	var end string
	switch {
	case strings.HasPrefix(text[start:], "//"):
		end = "\n"
	case strings.HasPrefix(text[start:], "/*"):
		end = "*/"
	default:
		return start
	}
	inside, _, _ := strings.Cut(text[start+2:], end)
	return start + 1 + len(inside) + len(end)
}
