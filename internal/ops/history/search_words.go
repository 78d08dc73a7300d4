package history

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"lodestar/internal/lists"
	"lodestar/internal/phrase"
)

// searchWords are the words of a search, folded.
type searchWords []string

func wordsOf(text string) searchWords { return lists.Unique(strings.Fields(foldCase(text))) }

// foldCase gives all cases of a letter one form, and keeps the number of characters. Going through upper case joins
// the letters that have two lower cases, such as σ and ς.
func foldCase(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
		}
	}
	return strings.ToLower(text)
}

// match reports whether each word is in the title or the body, and how many are in the title.
func (w searchWords) match(title, body string) (inTitle int, ok bool) {
	title, body = foldCase(title), foldCase(body)
	for _, word := range w {
		if strings.Contains(title, word) {
			inTitle++
		} else if !strings.Contains(body, word) {
			return 0, false
		}
	}
	return inTitle, true
}

// excerpt returns the first of the lines that hold the most words, cut to the part around the first word in it.
func (w searchWords) excerpt(text string) string {
	const before, length = 40, 160
	var best string
	most := 0
	for line := range strings.Lines(text) {
		if count, _ := w.locate(line); count > most {
			best, most = line, count
		}
		if most == len(w) {
			break
		}
	}
	best = phrase.PlainLine(best)
	_, first := w.locate(best)
	characters := []rune(best)
	start := max(0, min(first-before, len(characters)-length))
	end := min(start+length, len(characters))
	excerpt := string(characters[start:end])
	if start > 0 {
		excerpt = "…" + excerpt
	}
	if end < len(characters) {
		excerpt += "…"
	}
	return excerpt
}

// locate returns how many of the words a line holds, and how many characters come before the first.
func (w searchWords) locate(line string) (count, first int) {
	line = foldCase(line)
	earliest := len(line)
	for _, word := range w {
		if at := strings.Index(line, word); at >= 0 {
			count++
			earliest = min(earliest, at)
		}
	}
	return count, utf8.RuneCountInString(line[:earliest])
}
