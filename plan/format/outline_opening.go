package format

import "strings"

// This file reads a task's opening: its first line, with the lines that continue that sentence.

// dependencySentence finds a statement of dependencies after another sentence, as in "Add it. Depends on: 1".
var dependencySentence = pattern(`(?i)(?:[.;,]| [-–—]) +[*_]*depends on\b[*_]*:?[*_]*(.*?)(?:\. |\.?$)`)

// continuesSentence reports whether a line is the wrapped remainder of the line before it.
func continuesSentence(l *line) bool {
	goesOn := startsLower(l.text) || strings.HasPrefix(l.text, "(")
	return l.wrapped && goesOn && dependencyLabel().FindString(l.text) == ""
}

// dependenciesInOpening returns the text of each statement of dependencies in an opening.
func dependenciesInOpening(opening string) []string {
	if stated := statedDependencies(opening); len(stated) > 0 {
		return stated
	}
	if match := dependencySentence().FindStringSubmatch(opening); match != nil {
		return []string{match[1]}
	}
	return nil
}

// shortTitle splits an opening into a title and the rest. The title is a bold lead-in that is a sentence or a label,
// or else the first sentence of an opening that is a whole paragraph.
func shortTitle(text string) (title, rest string) {
	const longest = 120
	if inside, bold := strings.CutPrefix(text, "**"); bold {
		title, rest, _ = strings.Cut(inside, "**")
		if len(text) > longest || strings.HasSuffix(title, ".") {
			return strings.TrimRight(title, ":. "), withoutSeparator(rest)
		}
	}
	if len(text) <= longest {
		return withoutDependencySentence(text)
	}
	title, rest, _ = strings.Cut(text, ". ")
	if startsLower(rest) || strings.Count(title, "`")%2 == 1 || strings.HasSuffix(title, "e.g") {
		return withoutDependencySentence(text)
	}
	return title, rest
}

// withoutDependencySentence splits a text where a statement of dependencies begins, if it has one.
func withoutDependencySentence(text string) (title, rest string) {
	at := dependencySentence().FindStringIndex(text)
	if at == nil || strings.Count(text[:at[0]], "(") > strings.Count(text[:at[0]], ")") {
		return text, ""
	}
	return text[:at[0]], strings.TrimLeft(text[at[0]:], ".;, -–—")
}
