package textfile

import "strings"

// Unfenced removes a code fence around a whole file, as copying from a chat leaves. Lines keep their numbers.
func Unfenced(text string) string {
	trimmed := strings.TrimSpace(text)
	opening, body, _ := strings.Cut(trimmed, "\n")
	language := strings.TrimLeft(opening, "`")
	fence := opening[:len(opening)-len(language)]
	body, closed := strings.CutSuffix(body, "\n"+fence)
	// With other fences inside, the first and the last may not be a pair.
	if len(fence) < 3 || !closed || strings.Contains(body, "\n"+fence) && language != "markdown" && language != "md" {
		return text
	}
	before, _, _ := strings.Cut(text, fence)
	return before + "\n" + body
}

// Uncoloured removes the colour codes that saving a terminal's output leaves.
func Uncoloured(text string) string {
	parts := strings.Split(text, "\x1b[")
	for i := 1; i < len(parts); i++ {
		if rest, isColour := strings.CutPrefix(strings.TrimLeft(parts[i], "0123456789;:"), "m"); isColour {
			parts[i] = rest
		} else {
			parts[i] = "\x1b[" + parts[i]
		}
	}
	return strings.Join(parts, "")
}
