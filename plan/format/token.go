package format

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	// anchorToken is "#step-1", or a link to it.
	anchorToken tokenKind = iota
	wordToken
	// rangeToken is "through" or a dash, and commaToken any other punctuation.
	rangeToken
	commaToken
)

type token struct {
	kind tokenKind
	text string
	// remark is set inside round brackets.
	remark bool
}

func isRangeWord(word string) bool {
	switch strings.ToLower(word) {
	case "through", "thru", "to", "-", "--", "–", "—", "..", "...", "…", "~":
		return true
	}
	return false
}

func isNone(word string) bool {
	switch strings.ToLower(word) {
	case "none", "nothing", "n/a", "na", "nil", "null", "no":
		return true
	}
	return false
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func startsWord(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return isWordRune(r)
}

// cutWord takes a word or an id from the start of text. Punctuation belongs to it only between letters or digits.
func cutWord(text string) (word, rest string) {
	for at, r := range text {
		if isWordRune(r) {
			continue
		}
		if !strings.ContainsRune("-_./:", r) || !startsWord(strings.TrimLeft(text[at+1:min(len(text), at+8)], "-_")) {
			return text[:at], text[at:]
		}
	}
	return text, ""
}

// tokenize splits a line of dependencies.
func tokenize(text string) []token {
	var tokens []token
	// brackets holds, for each open square bracket, the number of tokens before it.
	var brackets []int
	depth := 0
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		next, rest := token{kind: commaToken, text: text[:size], remark: depth > 0}, text[size:]
		switch {
		case r == '#' && startsWord(rest):
			next.kind = anchorToken
			next.text, rest = cutWord(rest)
		case isWordRune(r):
			next.kind = wordToken
			next.text, rest = cutWord(text)
		case r == '.' || r == '-':
			rest = strings.TrimLeft(text, next.text)
			next.text = text[:len(text)-len(rest)]
		case r == '(':
			depth++
		case r == ')':
			depth = max(depth-1, 0)
		case r == '[':
			brackets = append(brackets, len(tokens))
		case r == ']' && len(brackets) > 0:
			open := brackets[len(brackets)-1]
			brackets = brackets[:len(brackets)-1]
			tokens, rest = closeBracket(tokens, min(open, len(tokens)), rest, depth > 0)
		}
		if next.kind != anchorToken && isRangeWord(next.text) {
			next.kind = rangeToken
		}
		text = rest
		if next.kind != commaToken || r == ',' || r == ';' {
			tokens = append(tokens, next)
		}
	}
	return tokens
}

// closeBracket settles what square brackets held, which is tokens[open:]: a link's text, references, or a remark.
func closeBracket(tokens []token, open int, rest string, remark bool) ([]token, string) {
	const longestTarget, longestRemark = 512, 64
	target, _, closed := strings.Cut(rest[:min(len(rest), longestTarget)], ")")
	if closed && strings.HasPrefix(target, "(") {
		link := token{kind: wordToken, text: strings.TrimSpace(target[1:]), remark: remark}
		// A link into another file is no step of this plan, whatever its anchor.
		if anchor, ok := strings.CutPrefix(link.text, "#"); ok {
			link.kind = anchorToken
			link.text, _, _ = strings.Cut(anchor, " ")
		}
		return append(tokens[:open], link), rest[len(target)+1:]
	}
	inside := tokens[open:min(len(tokens), open+longestRemark)]
	if slices.ContainsFunc(inside, func(t token) bool { return t.kind == wordToken }) {
		for i := range inside {
			inside[i].remark = true
		}
	}
	return tokens, rest
}
