package format

import (
	"strings"

	"lodestar/plan"
)

// kitTask is a line that defines a spec-kit task: "- [ ] T001 [P] [US1] Text", or the same as a heading.
type kitTask struct {
	id, title string
	state     plan.ItemState
	parallel  bool
	tags      []string
}

func parseKitTask(l *line) (kitTask, bool) {
	// Detection tries every line of every plan, and few hold a digit.
	if !strings.ContainsAny(l.text, "0123456789") {
		return kitTask{}, false
	}
	box, boxed := l.checkbox()
	if l.kind == headingLine {
		text, _ := cutAnchor(l.text)
		box, boxed = parseCheckbox(text)
		if !boxed {
			box.text, _ = cutPrefixFold(undecorated(text), "task ")
		}
	} else if !boxed {
		return kitTask{}, false
	}
	t := kitTask{state: box.state}
	rest := t.cutTags(box.text)
	plain := strings.TrimLeft(rest, "*_`[")
	t.id, rest = cutWord(plain)
	if !isKitID(t.id) {
		return kitTask{}, false
	}
	rest = strings.TrimLeft(rest, "*_`]:.")
	// "T001–T005: Setup" heads a group of tasks.
	after := tokenize(rest[:min(len(rest), 24)])
	if len(after) > 1 && after[0].kind == rangeToken && isKitID(after[1].text) && !boxed {
		return kitTask{}, false
	}
	rest = t.cutTags(rest)
	if title, ok := cutSeparator(rest); ok {
		rest = t.cutTags(title)
	}
	t.id, t.title = "T"+t.id[1:], rest
	return t, true
}

// cutTags takes the tags in brackets from the start of text.
func (t *kitTask) cutTags(text string) string {
	for {
		text = strings.TrimSpace(text)
		inside, opened := strings.CutPrefix(strings.TrimLeft(text, "*`"), "[")
		tag, rest, closed := strings.Cut(inside, "]")
		tag = strings.TrimSpace(tag)
		if !opened || !closed || strings.HasPrefix(rest, "(") || len(tag) > 40 || isKitID(tag) {
			return text
		}
		for _, tag := range splitCommas(tag) {
			switch number, story := cutPrefixFold(tag, "US"); {
			case strings.EqualFold(tag, "P"):
				t.parallel = true
			case story && number != "" && isDigit(number[0]):
				t.tags = append(t.tags, "US"+number)
			default:
				t.tags = append(t.tags, tag)
			}
		}
		text = strings.TrimLeft(rest, "*`")
	}
}

// isKitID reports whether a word is such as T001, T-001, T007b or T012.1.
func isKitID(word string) bool {
	rest, ok := cutPrefixFold(word, "T")
	rest = strings.TrimPrefix(rest, "-")
	_, _, ranged := cutKitRange(word)
	return ok && rest != "" && isDigit(rest[0]) && !ranged && !strings.ContainsAny(rest, "/:")
}

// cutKitRange splits "T009-T014" or "T009-014" into its ends.
func cutKitRange(word string) (first, last string, ok bool) {
	const shortest = len("T1")
	at := strings.IndexByte(word[min(len(word), shortest):], '-') + shortest
	if at < shortest {
		return "", "", false
	}
	first, last = word[:at], word[at+1:]
	prefix := first[:len(first)-len(strings.TrimLeft(first, "Tt-"))]
	if len(last) == len(first)-len(prefix) && strings.Trim(last, "0123456789") == "" {
		last = prefix + last
	}
	end := strings.TrimLeft(last, "Tt-")
	return first, last, prefix != "" && end != last && end != "" && isDigit(end[0])
}

// statedDependencies returns the text of each "(depends on ...)" in a line.
func statedDependencies(text string) []string {
	var stated []string
	for _, bracket := range strings.Split(text, "(")[1:] {
		bracket, _, _ = strings.Cut(bracket, ")")
		for clause := range strings.SplitSeq(bracket, ";") {
			if _, rest, ok := strings.Cut(strings.ToLower(clause), "depends on"); ok {
				stated = append(stated, rest)
			} else if rest, ok := cutDependsOn(clause); ok {
				stated = append(stated, rest)
			}
		}
	}
	return stated
}

// cutDependsOn returns what follows a leading "Depends on", however it is marked up.
func cutDependsOn(text string) (string, bool) {
	if name, ok := parseLabel(strings.TrimSpace(text)); ok && fieldNamed(name.name) == dependsField {
		return name.value, true
	}
	return cutPrefixFold(undecorated(text), "depends on")
}
