// Package textfile reads text files as people and their editors save them.
package textfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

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

// Decode returns a file's text as UTF-8 with LF line ends and no byte order mark. It reads UTF-8, UTF-16 with or
// without a mark, and Windows-1252. It fails with an *Error, or with plan.ErrTooLarge past plan.MaxFileBytes.
func Decode(data []byte) (string, error) {
	if len(data) > plan.MaxFileBytes {
		return "", fmt.Errorf("the file is %w: %d bytes, and the limit is %d", plan.ErrTooLarge, len(data), plan.MaxFileBytes)
	}
	text, err := toUTF8(data)
	if err != nil {
		return "", err
	}
	// DOS tools end a file with Ctrl-Z.
	text = strings.TrimSuffix(strings.TrimLeft(text, byteOrderMark), "\x1a")
	if at := strings.IndexByte(text, 0); at >= 0 {
		return "", errorAfter(text[:at], notText)
	}
	// Joining files leaves their marks at the start of lines.
	return strings.ReplaceAll(unixLines(text), "\n"+byteOrderMark, "\n"), nil
}

const notText = "the file is binary, not text"

func unixLines(text string) string {
	// CR CR LF is what converting a file twice leaves.
	for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
		text = strings.ReplaceAll(text, end, "\n")
	}
	return text
}

func toUTF8(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")) {
		return "", &Error{1, "the file is UTF-32; save it as UTF-8"}
	}
	if order := utf16Order(data); order != nil {
		return fromUTF16(data, order)
	}
	if utf8.Valid(data) {
		return string(data), nil
	}
	return fromWindows1252(data)
}

// utf16Order returns the byte order of UTF-16 text, or nil for anything else. Without a mark it is known by the zero
// halves of its ASCII characters, which all fall on one side.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return binary.BigEndian
	}
	sample := data[:min(len(data), 4096)]
	var zeros [2]int
	for i, b := range sample {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch enough := max(len(sample)/16, 2); {
	case zeros[1] >= enough && zeros[1] > 8*zeros[0]:
		return binary.LittleEndian
	case zeros[0] >= enough && zeros[0] > 8*zeros[1]:
		return binary.BigEndian
	}
	return nil
}

func fromUTF16(data []byte, order binary.ByteOrder) (string, error) {
	var text strings.Builder
	text.Grow(len(data) / 2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			data = data[2:]
			if len(data) >= 2 {
				r = utf16.DecodeRune(r, rune(order.Uint16(data)))
			}
			if r <= 0xFFFF {
				return "", errorAfter(text.String(), "the UTF-16 text holds half a character")
			}
		}
		text.WriteRune(r)
	}
	if len(data) > 0 {
		return "", errorAfter(text.String(), "the UTF-16 text is cut off in the middle of a character")
	}
	return text.String(), nil
}

// fromWindows1252 decodes text that is not valid UTF-8. It refuses a file that is mostly UTF-8, since reading that as
// Windows-1252 would garble every other letter beyond ASCII.
func fromWindows1252(data []byte) (string, error) {
	var text strings.Builder
	text.Grow(len(data))
	var wide, invalid, firstInvalid int
	for at := 0; at < len(data); {
		r, size := utf8.DecodeRune(data[at:])
		switch {
		case r < ' ' && !strings.ContainsRune("\t\n\v\f\r\x1a\x1b", r):
			return "", errorAfter(text.String(), notText)
		case size > 1:
			wide++
		case r == utf8.RuneError:
			invalid++
			if invalid == 1 {
				firstInvalid = at
			}
		}
		for _, b := range data[at : at+size] {
			text.WriteRune(charmap.Windows1252.DecodeByte(b))
		}
		at += size
	}
	if wide >= invalid || bytes.HasPrefix(data, []byte(byteOrderMark)) || strings.ContainsRune(text.String(), utf8.RuneError) {
		message := fmt.Sprintf("byte 0x%02X is not valid UTF-8; save the file as UTF-8", data[firstInvalid])
		return "", errorAfter(string(data[:firstInvalid]), message)
	}
	return text.String(), nil
}
