package textfile

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// encodingOf returns the encoding that a file's first bytes announce: by a byte order mark, or by the zero halves of
// two characters in UTF-16. Any other file is UTF-8 if it can be, and otherwise Windows-1252. A mark stays in the text.
func encodingOf(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	zeroAt := func(i, j int) bool { return len(data) > j && data[i] == 0 && data[j] == 0 }
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), zeroAt(1, 3):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), zeroAt(0, 2):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case starts(byteOrderMark), utf8.Valid(data):
		return unicode.UTF8
	}
	return charmap.Windows1252
}

// EncodingWarning returns what to tell the user if Decode has to assume a file's encoding, and otherwise "".
func EncodingWarning(data []byte) string {
	if encodingOf(data) != charmap.Windows1252 {
		return ""
	}
	return "the text is not UTF-8, so Windows-1252 was assumed; if its letters come out wrong, save it as UTF-8"
}

// toUTF8 decodes a file. It refuses a binary one, and one in which decoding had to replace bytes.
func toUTF8(data []byte, from encoding.Encoding) (string, error) {
	text, err := from.NewDecoder().Bytes(data)
	if err != nil {
		return "", fmt.Errorf("decode the file: %w", err)
	}
	if before, _, binary := bytes.Cut(text, []byte{0}); binary {
		return "", errorAfter(string(before), "the file is binary, not text")
	}
	before, _, replaced := bytes.Cut(text, []byte("\uFFFD"))
	if !replaced {
		return string(text), nil
	}
	// The file may itself hold the replacement character, and then it encodes to the same bytes.
	encoded, err := from.NewEncoder().Bytes(text)
	if err != nil || !bytes.Equal(encoded, data) {
		return "", errorAfter(string(before), "the text is damaged or in an unknown encoding; save the file as UTF-8")
	}
	return string(text), nil
}
