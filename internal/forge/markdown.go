package forge

import (
	"regexp"
	"strings"
)

// Literal returns Markdown that a forge shows as the text that it is. A forge acts on a description: @NAME notifies,
// "fixes #1" closes an issue, and on GitLab a line that starts with a slash is a command. A backslash does not stop
// that, so every word that could mean something becomes a code span. The dashes and stars of lists stay.
func Literal(text string) string {
	const letter = `\pL\pN\x{80}-\x{10FFFF}`
	plain := regexp.MustCompile(`^([-*]|[("']?[` + letter + `]([` + letter + `'./_-]*[` + letter + `])?[)"',.;:?!]*)$`)
	// GH-1 is an issue on GitHub, and a key such as ABC-1 is one in a tracker that the forge may be linked to.
	issueKey := regexp.MustCompile(`(?i:\bgh)-\d|[A-Z]{2}-\d`)
	return regexp.MustCompile(`\S+`).ReplaceAllStringFunc(text, func(word string) string {
		if plain.MatchString(word) && !issueKey.MatchString(word) {
			return word
		}
		return codeSpan(word)
	})
}

func codeSpan(word string) string {
	fence := "`"
	for strings.Contains(word, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		word = " " + word + " "
	}
	return fence + word + fence
}
