// Package words turns prose and code into the same terms, so that "parsing configs" finds ParseConfig.
package words

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longest leaves out hashes and encoded data, which nobody asks for.
const longest = 64

// Tokens yields the words and identifiers of a text as they are written, each with its offset. An ideograph is a word
// by itself, since such scripts have no spaces.
func Tokens(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := -1
		for i, r := range text {
			alone := r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
			if !alone && (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)) {
				if start < 0 {
					start = i
				}
				continue
			}
			if start >= 0 && !yield(start, text[start:i]) || alone && !yield(i, string(r)) {
				return
			}
			start = -1
		}
		if start >= 0 {
			yield(start, text[start:])
		}
	}
}

// Parts splits an identifier at underscores and changes of case, into lower case: HTTPServer_v2 is http, server, v2.
func Parts(token string) (parts []string) {
	for piece := range strings.SplitSeq(token, "_") {
		start, before := 0, 'A'
		for i, r := range piece {
			if i > 0 && unicode.IsUpper(r) {
				rest := piece[i+utf8.RuneLen(r):]
				next, _ := utf8.DecodeRuneInString(rest)
				if !unicode.IsUpper(before) || unicode.IsLower(next) && rest != "s" { // URLs is one word
					parts = append(parts, strings.ToLower(piece[start:i]))
					start = i
				}
			}
			before = r
		}
		if start < len(piece) {
			parts = append(parts, strings.ToLower(piece[start:]))
		}
	}
	return parts
}

// Terms returns what a token is found by: its parts, each pair of neighbours, and the whole. A term holds only letters
// and digits.
func Terms(token string) (terms []string) {
	if len(token) > longest {
		return nil
	}
	parts := Parts(token)
	for i, part := range parts {
		if len(part) > 1 && !Common(part) {
			terms = append(terms, Stem(part))
		}
		if i > 0 {
			terms = append(terms, Stem(parts[i-1]+part))
		}
	}
	if len(parts) > 2 {
		terms = append(terms, Stem(strings.Join(parts, "")))
	}
	return terms
}

// Splitter is Terms with a memory, since code repeats its identifiers. It is not safe for concurrent use.
type Splitter map[string][]string

// Count returns how often each term occurs in a text.
func (s Splitter) Count(text string) map[string]int {
	counts := map[string]int{}
	for term := range s.All(text) {
		counts[term]++
	}
	return counts
}

// All yields the terms of a text.
func (s Splitter) All(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, token := range Tokens(text) {
			terms, known := s[token]
			if !known {
				terms = Terms(token)
				s[token] = terms
			}
			for _, term := range terms {
				if !yield(term) {
					return
				}
			}
		}
	}
}

// Stem takes the common English endings off a word in lower case: parse, parses, parsed and parsing give pars.
func Stem(word string) string {
	const shortest = 3
	cut := func(ending string) bool {
		rest, found := strings.CutSuffix(word, ending)
		found = found && len(rest) >= shortest && strings.ContainsAny(rest, "aeiouy")
		if found {
			word = rest
		}
		return found
	}
	switch {
	case cut("ies"), cut("ied"):
		return word + "y"
	case !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us"):
		cut("s")
	}
	if cut("ing") || cut("ed") {
		if n := len(word); n > shortest && word[n-1] == word[n-2] && strings.IndexByte("bdgmnprt", word[n-1]) >= 0 {
			word = word[:n-1]
		}
	} else if !cut("e") && len(word) > 7 && strings.HasSuffix(word, "tion") {
		cut("ion")
	}
	return word
}

// Common reports whether a word in lower case is too ordinary to tell files apart.
func Common(word string) bool {
	switch word {
	case "a", "about", "also", "an", "and", "any", "are", "as", "at", "be", "because", "been", "but", "by", "can",
		"could", "did", "do", "does", "each", "for", "from", "had", "has", "have", "if", "in", "instead", "into",
		"is", "it", "its", "may", "more", "must", "no", "not", "now", "of", "on", "only", "or", "our", "should",
		"so", "some", "such", "than", "that", "the", "their", "them", "then", "there", "these", "they", "this",
		"those", "to", "was", "we", "were", "what", "when", "where", "which", "while", "who",
		"why", "will", "with", "would", "you", "your":
		return true
	}
	return false
}

// Term is a term of a query, and how much it counts.
type Term struct {
	Text   string
	Weight float64
}

// Query returns the terms to search for, the weightiest first. The title counts double, repetition adds less and less,
// and neighbouring words are also joined, as an identifier would have them.
func Query(title, body string) []Term {
	const mostTerms, joined, saturation = 120, 0.5, 3
	var terms []Term
	place := map[string]int{}
	add := func(text string, weight float64) {
		if _, seen := place[text]; !seen {
			place[text] = len(terms)
			terms = append(terms, Term{Text: text})
		}
		terms[place[text]].Weight += weight
	}
	for i, text := range []string{title, body} {
		weight, before := float64(2-i), ""
		for _, token := range Tokens(text) {
			for _, term := range Terms(token) {
				add(term, weight)
			}
			word := strings.Join(Parts(token), "")
			if Common(word) {
				continue
			}
			if before != "" && len(before+word) <= longest {
				add(Stem(before+word), weight*joined)
			}
			before = word
		}
	}
	slices.SortStableFunc(terms, func(a, b Term) int { return int(2*b.Weight) - int(2*a.Weight) })
	for i, term := range terms {
		terms[i].Weight = term.Weight * (saturation + 1) / (term.Weight + saturation)
	}
	return terms[:min(len(terms), mostTerms)]
}
