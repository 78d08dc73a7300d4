package judge

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"lodestar/internal/textfile"
)

// patternText returns what patterns are matched against. Text becomes UTF-8 with LF line ends, in which whatever
// cannot be decoded is replaced, so that one bad byte does not hide the rest. A binary file, which as for git is one
// that holds a NUL, is returned as it is.
func patternText(content []byte) (text []byte, binary bool) {
	if decoded, err := textfile.Decode(content); err == nil {
		return []byte(decoded), false
	}
	text, err := likelyEncoding(content).NewDecoder().Bytes(content)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return content, true
	}
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), false
}

// likelyEncoding goes by a byte order mark, or by the zero halves of the first two characters.
func likelyEncoding(content []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(content, []byte(mark)) }
	zeroAt := func(i, j int) bool { return len(content) > j && content[i] == 0 && content[j] == 0 }
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM)
	case starts("\xff\xfe"), starts("\xfe\xff"), zeroAt(1, 3):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case zeroAt(0, 2):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return unicode.UTF8BOM
}
