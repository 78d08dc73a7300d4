package textfile

import (
	"errors"
	"strings"
)

// Verbatim is Decode for a file that is to be changed. The text keeps its line ends, and encode gives a text the file's
// encoding and byte order mark, so that what was not changed keeps its bytes.
func Verbatim(data []byte) (text string, encode func(string) ([]byte, error), err error) {
	original := encodingOf(data)
	text, err = toUTF8(data, original)
	if err != nil {
		return "", nil, err
	}
	var mark string
	if strings.HasPrefix(text, byteOrderMark) {
		mark = byteOrderMark
	}
	encode = func(changed string) ([]byte, error) {
		marked := mark + strings.TrimPrefix(changed, mark)
		encoded, err := original.NewEncoder().Bytes([]byte(marked))
		if err != nil { // The other encodings have every character.
			return nil, errors.New("the file is in Windows-1252, which lacks a character of the new text")
		}
		return encoded, nil
	}
	return strings.TrimPrefix(text, mark), encode, nil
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
