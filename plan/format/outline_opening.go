package format

import "strings"

// This file reads a task's opening: its first line, with the lines that continue that sentence.

var (
	// dependencySentence finds where a statement of dependencies follows other words, as in "Add it. Depends on: 1".
	dependencySentence = pattern(`(?i)(?:[.;,][*_]*| [-–—]) +[*_]*depends on\b[*_]*:?[*_]*`)
	// dependencyRemark is such as "(after 2)". These words have other uses, so only numbers of tasks may follow them.
	dependencyRemark = pattern(`(?i)\((?:after|needs|requires|blocked by):? ` +
		`((?:(?:(?:task|step|milestone|phase|stage)s? \d[\d.]*|\d\d?)(?:, | and |-)?\b)+)\)`)
	codeSpan = pattern("`[^`]*`")
	// openEnding is the end of a line that cannot be the end of its sentence.
	openEnding = pattern(`(?:,| (?:a|an|the|and|or|of|to|for|from|with|into|by|that|as)|(?i:depends on)[*_:]*)$`)
)

// continuesSentence reports whether a line is the wrapped remainder of the line before it.
func continuesSentence(before, l *line) bool {
	goesOn := startsLower(l.text) || strings.HasPrefix(l.text, "(") || openEnding().MatchString(before.text)
	return continuesParagraph(l) && goesOn
}

func continuesParagraph(l *line) bool {
	_, boxed := l.checkbox()
	return l.wrapped && !boxed && !dependencyLabel().MatchString(l.text)
}

// wrappedLines counts the lines after the first that continue its sentence.
func wrappedLines(lines []line) int {
	n := 1
	for n < len(lines) && continuesSentence(&lines[n-1], &lines[n]) {
		n++
	}
	return n - 1
}

// unwrapped joins the first line and the n lines after it.
func unwrapped(first string, lines []line, n int) string {
	parts := []string{first}
	for _, l := range lines[1 : n+1] {
		parts = append(parts, l.text)
	}
	return strings.Join(parts, " ")
}

// dependenciesInOpening returns the statements of dependencies in a task's first line, and within the sentences of its
// first paragraph.
func dependenciesInOpening(lines []line) []dependsLine {
	n := 0
	for n+1 < len(lines) && continuesParagraph(&lines[n+1]) {
		n++
	}
	text := unwrapped(lines[0].text, lines, n)
	found := statedDependencies(text)
	for _, match := range dependencyRemark().FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	for _, at := range dependencySentences(text) {
		sentence, _, _ := strings.Cut(strings.ReplaceAll(text[at[1]:], "**", ""), ". ")
		found = append(found, strings.TrimRight(sentence, ".*_"))
	}
	var stated []dependsLine
	for _, text := range found {
		stated = append(stated, dependsLine{number: lines[0].number, parts: []string{text}, inSentence: true})
	}
	if n == 0 && len(lines) > 1 && lines[0].kind == headingLine && isPlainProse(&lines[1]) {
		stated = append(stated, dependenciesInOpening(lines[1:])...)
	}
	return stated
}

func isPlainProse(l *line) bool {
	return l.kind == proseLine && l.depth == 0 && !dependencyLabel().MatchString(l.text)
}

// dependencySentences returns the bounds of the words that begin each statement, outside code and brackets.
func dependencySentences(text string) [][]int {
	const most = 8
	text = withoutCode(text)
	var found [][]int
	for _, at := range dependencySentence().FindAllStringIndex(text, most) {
		if strings.Count(text[:at[0]], "(") <= strings.Count(text[:at[0]], ")") {
			found = append(found, at)
		}
	}
	return found
}

// withoutCode blots out code spans, and keeps the positions of all else.
func withoutCode(text string) string {
	return codeSpan().ReplaceAllStringFunc(text, func(code string) string { return strings.Repeat("x", len(code)) })
}

// shortTitle splits an opening into a title and the rest, which takes any statement of dependencies.
func shortTitle(text string) (title, rest string) {
	title, rest = cutLeadIn(text)
	if found := dependencySentences(title); len(found) > 0 {
		at := found[0][0]
		title, rest = title[:at], paragraphs(strings.TrimLeft(title[at:], ".;, -–—"), rest)
	}
	for _, s := range firstSentences(title) {
		if _, ok := s.dependencies(); s.from > 0 && (ok || partlyFreeSentence().MatchString(s.text)) {
			return strings.TrimRight(title[:s.from], ". "), paragraphs(title[s.from:], rest)
		}
	}
	return title, rest
}

// cutLeadIn takes a bold lead-in that is a sentence or a label, or else the first sentence of a whole paragraph.
func cutLeadIn(text string) (title, rest string) {
	const longest = 120
	if inside, bold := strings.CutPrefix(text, "**"); bold {
		title, rest, _ = strings.Cut(inside, "**")
		// In "**Do not** drop it", the bold words are only stressed.
		stressed := !strings.HasSuffix(title, ":") && startsLower(strings.TrimSpace(rest))
		if len(text) > longest && !stressed || strings.HasSuffix(title, ".") {
			return strings.TrimRight(title, ":. "), withoutSeparator(rest)
		}
	}
	if len(text) <= longest {
		return text, ""
	}
	title, rest, _ = strings.Cut(text, ". ")
	if startsLower(rest) || strings.Count(title, "`")%2 == 1 || strings.HasSuffix(title, "e.g") {
		return text, ""
	}
	return title, rest
}
