package textfile

import (
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Verbatim is Decode for a file that is to be changed. The text keeps its line ends, and encode gives a text the file's
// encoding and byte order mark, so that what was not changed keeps its bytes.
func Verbatim(data []byte) (text string, encode func(string) ([]byte, error), err error) {
	text, err = toUTF8(data)
	if err != nil {
		return "", nil, err
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		return "", nil, errorAfter(text[:at], notText)
	}
	var mark string
	if rest, marked := strings.CutPrefix(text, byteOrderMark); marked {
		mark, text = byteOrderMark, rest
	}
	order := utf16Order(data)
	return text, func(text string) ([]byte, error) {
		text = mark + strings.TrimPrefix(text, mark)
		switch {
		case order != nil:
			units := utf16.Encode([]rune(text))
			encoded := make([]byte, 2*len(units))
			for i, unit := range units {
				order.PutUint16(encoded[2*i:], unit)
			}
			return encoded, nil
		case utf8.Valid(data):
			return []byte(text), nil
		}
		encoded, err := charmap.Windows1252.NewEncoder().String(text)
		if err != nil {
			return nil, errors.New("the file is in Windows-1252, which lacks a character of the new text")
		}
		return []byte(encoded), nil
	}, nil
}

// WithLineEnds gives text the line ends that are the most common in a sample, if that has any.
func WithLineEnds(text, sample string) string {
	crlf := strings.Count(sample, "\r\n")
	lf, cr := strings.Count(sample, "\n")-crlf, strings.Count(sample, "\r")-crlf
	switch {
	case crlf > lf:
		return strings.ReplaceAll(unixLines(text), "\n", "\r\n")
	case lf > 0:
		return strings.ReplaceAll(text, "\r\n", "\n")
	case cr > 0:
		return strings.ReplaceAll(unixLines(text), "\n", "\r")
	}
	return text
}
