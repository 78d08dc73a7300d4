package judge

import (
	"bytes"
	"regexp"

	"lodestar/internal/textfile"
)

// firstMatch returns the line on which a pattern first matches a file, or 0. Text is matched as UTF-8 with LF line
// ends, and a binary file as it is.
func firstMatch(pattern *regexp.Regexp, file []byte) (line int, binary bool) {
	text, isText := textfile.DecodeLossy(file)
	if !isText {
		return matchingLine(pattern, file), true
	}
	line = matchingLine(pattern, []byte(text))
	if line == 0 && textfile.EncodingWarning(file) != "" {
		// One bad byte makes UTF-8 pass for Windows-1252, which garbles its other letters.
		line = matchingLine(pattern, bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n")))
	}
	return line, false
}

func matchingLine(pattern *regexp.Regexp, content []byte) int {
	at := pattern.FindIndex(content)
	if at == nil {
		return 0
	}
	return 1 + bytes.Count(content[:at[0]], []byte("\n"))
}
