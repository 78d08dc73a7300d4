package format

import "strings"

// This file reads whole sentences about order, such as "Needs 1 and 2." Their words have other uses, so a sentence
// counts only if it says nothing else.

const (
	taskNumber  = `(?:(?:task|step|milestone|phase|stage)s? \d+(?:\.\d+)*|#?\d\d?)`
	taskNumbers = taskNumber + `(?:(?:,? and |, | & |[-–])` + taskNumber + `)*`
	besideTasks = `(?:can|may) (?:be done|run|go|happen) (?:alongside|in parallel with|at the same time as) ` + taskNumbers
)

var (
	sentenceEnd   = pattern(`\.[*_]*(?: +|$)`)
	needsSentence = pattern(`(?i)^(?:after|needs|requires|blocked by|waits for) (` + taskNumbers + `)` +
		`(?:[,;]? (?:but |and )?` + besideTasks + `)?$`)
	freeSentence = pattern(`(?i)^(?:no dependencies|independent(?: of (?:the )?(?:others|rest|other (?:tasks|steps)))?)$`)
	// partlyFreeSentence says what a task need not wait for, which leaves open what it must.
	partlyFreeSentence = pattern(`(?i)^(?:(?:does(?: not|n['’]t) (?:need|depend on)|independent of) ` + taskNumbers +
		`(?:[,;].*)?|(?:can|may) (?:be done|run|go|happen) (?:alongside|at the same time as) ` + taskNumbers + `)$`)
)

// sentence is one sentence without its full stop, and where it starts in its text.
type sentence struct {
	text string
	from int
}

// firstSentences returns the sentences at the start of a text. A stop in code or before a small letter begins none.
func firstSentences(text string) []sentence {
	const most = 16
	var found []sentence
	from := 0
	for _, end := range sentenceEnd().FindAllStringIndex(withoutCode(text)+".", most) {
		if words := strings.Trim(text[from:end[0]], ".*_ "); !startsLower(words) {
			found = append(found, sentence{text: words, from: from})
		}
		from = end[1]
	}
	return found
}

// dependencies returns what the sentence says that its task waits for, in the words of a dependency line.
func (s sentence) dependencies() (names string, ok bool) {
	if match := needsSentence().FindStringSubmatch(s.text); match != nil {
		return strings.ReplaceAll(match[1], "#", ""), true
	}
	return "none", freeSentence().MatchString(s.text)
}

// openingSentences returns the sentences of a task's first line and of its first paragraph.
func openingSentences(lines []line) []sentence {
	parts := []string{lines[0].text}
	for i := 1; i < len(lines); i++ {
		l := &lines[i]
		underHeading := i == 1 && lines[0].kind == headingLine && isPlainProse(l)
		if !underHeading && !continuesParagraph(l) {
			break
		}
		if !continuesSentence(&lines[i-1], l) {
			parts = append(parts, ".")
		}
		parts = append(parts, l.text)
	}
	return firstSentences(strings.Join(parts, " "))
}

// dependenciesInSentences returns the statements of dependencies that are whole sentences of a task's opening.
func dependenciesInSentences(lines []line) []dependsLine {
	var stated []dependsLine
	for _, s := range openingSentences(lines) {
		if names, ok := s.dependencies(); ok {
			stated = append(stated, dependsLine{number: lines[0].number, parts: []string{names}})
		}
	}
	return stated
}

// warnPartlyFree warns if a task that states no dependencies names one that it does not need.
func (r *outlineReader) warnPartlyFree(task int) {
	p, id := r.taken[task], r.Tasks[task].ID
	for _, s := range openingSentences(r.lines[p.from:p.to]) {
		if partlyFreeSentence().MatchString(s.text) {
			r.warn(r.lines[p.from].number, id, codeDependencyProse,
				`%s follows the tasks before it, in spite of %.60q; write what it needs, as in "Needs 1." or "No dependencies."`,
				id, s.text)
			return
		}
	}
}
