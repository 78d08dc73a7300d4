package hosts

import (
	"errors"
	"fmt"
	"strings"
)

// errEdited says that a piece is there, in a form that setup did not write.
var errEdited = errors.New("edited")

// FileError refuses a file that cannot be edited safely.
type FileError struct {
	Path string
	// Line counts from 1, and is 0 where the fault is not in the text.
	Line    int
	Message string
}

func (e *FileError) Error() string {
	if e.Line == 0 {
		return e.Path + ": " + e.Message
	}
	return fmt.Sprintf("%s, line %d: %s", e.Path, e.Line, e.Message)
}

func faultAt(text string, offset int, message string, args ...any) *FileError {
	return &FileError{Line: 1 + strings.Count(text[:offset], "\n"), Message: fmt.Sprintf(message, args...)}
}

// lineEnd returns the line end that most of the text's lines have.
func lineEnd(text string) string {
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return "\r\n"
	}
	return "\n"
}

// inStyleOf gives new lines the line ends of a text.
func inStyleOf(text, lines string) string { return strings.ReplaceAll(lines, "\n", lineEnd(text)) }

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func trimLineEnd(text string) string {
	if rest, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(rest, "\r")
	}
	return text
}

// appendBlock adds lines after a blank one. A text without a final line end stays so, which is how cutBlock knows.
func appendBlock(text, block string) string {
	switch {
	case text == "":
		return block + "\n"
	case strings.HasSuffix(text, "\n"):
		return text + inStyleOf(text, "\n"+block+"\n")
	}
	return text + inStyleOf(text, "\n\n"+block)
}

// cutBlock undoes appendBlock for the lines from start up to the line end at end, wherever they now are.
func cutBlock(text string, start, end int) string {
	before, after := text[:start], text[end:]
	if after == "" {
		return trimLineEnd(trimLineEnd(before))
	}
	_, after, _ = strings.Cut(after, "\n")
	// The blank line stays where it is all that parts two paragraphs.
	next, _, _ := strings.Cut(after, "\n")
	shorter := trimLineEnd(before)
	if strings.TrimSpace(next) == "" && (shorter == "" || strings.HasSuffix(shorter, "\n")) {
		before = shorter
	}
	return before + after
}
