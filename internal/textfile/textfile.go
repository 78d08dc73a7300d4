// Package textfile reads text files as people and their editors save them.
package textfile

import (
	"fmt"
	"strings"

	"lodestar/plan"
)

// Error says where and why a file cannot be read.
type Error struct {
	// Line counts from 1.
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// errorAfter reports a fault that follows the given part of a file.
func errorAfter(before, message string) *Error {
	return &Error{Line: 1 + strings.Count(unixLines(before), "\n"), Message: message}
}

const byteOrderMark = "\uFEFF"

// Decode returns a file's text as UTF-8 with LF line ends and no byte order mark. It reads Unicode, and takes any other
// text for Windows-1252: see EncodingWarning. It fails with an *Error, or with plan.ErrTooLarge past plan.MaxFileBytes.
func Decode(data []byte) (string, error) {
	if len(data) > plan.MaxFileBytes {
		const message = "the file is %w: %d bytes, and the limit is %d"
		return "", fmt.Errorf(message, plan.ErrTooLarge, len(data), plan.MaxFileBytes)
	}
	text, err := toUTF8(data, encodingOf(data))
	if err != nil {
		return "", err
	}
	return normalize(text), nil
}

// DecodeLossy is Decode for a file of any size that is only searched, so it replaces the bytes that it cannot decode.
// It reports false for a binary file, which as for git is one that holds a NUL.
func DecodeLossy(data []byte) (text string, ok bool) {
	text, err := encodingOf(data).NewDecoder().String(string(data))
	if err != nil || strings.Contains(text, "\x00") {
		return "", false
	}
	return normalize(text), true
}

// normalize gives text LF line ends, and removes the marks that editors put around it.
func normalize(text string) string {
	text = strings.TrimLeft(text, byteOrderMark)
	// DOS tools end a file with Ctrl-Z.
	text = strings.TrimSuffix(text, "\x1a")
	// Joining files leaves their marks at the start of lines.
	return strings.ReplaceAll(unixLines(text), "\n"+byteOrderMark, "\n")
}

func unixLines(text string) string {
	// CR CR LF is what converting a file twice leaves.
	for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
		text = strings.ReplaceAll(text, end, "\n")
	}
	return text
}
