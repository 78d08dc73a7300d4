package format

import (
	"strings"
	"unicode"

	"lodestar/plan"
)

// withoutComments removes the HTML comments in a line, unless they are quoted as code.
func withoutComments(text string) string {
	if !strings.Contains(text, "<!--") {
		return strings.TrimSpace(text)
	}
	var kept strings.Builder
	for ticks := 0; ; {
		before, rest, opened := strings.Cut(text, "<!--")
		_, after, closed := strings.Cut(rest, "-->")
		if !opened || !closed {
			return strings.TrimSpace(kept.String() + text)
		}
		ticks += strings.Count(before, "`")
		if ticks%2 == 1 {
			before = text[:len(text)-len(after)]
		}
		kept.WriteString(before)
		text = after
	}
}

// cutAnchor splits a heading into its text and the name in its {#anchor}.
func cutAnchor(heading string) (text, anchor string) {
	for end, ticks := len(heading), 0; ; {
		open := strings.LastIndexByte(heading[:end], '{')
		if open < 0 {
			return heading, ""
		}
		ticks += strings.Count(heading[open:end], "`")
		inside, _, closed := strings.Cut(heading[open+1:end], "}")
		if name, ok := strings.CutPrefix(strings.TrimSpace(inside), "#"); ok && closed && ticks%2 == 0 {
			name, _, _ = strings.Cut(strings.TrimSpace(name), " .")
			return strings.TrimSpace(strings.TrimSpace(heading[:open]) + heading[open+len(inside)+2:]), name
		}
		end = open
	}
}

// withoutBullet removes a list marker, such as "-" or "2.", from the start of a line.
func withoutBullet(text string) (string, bool) {
	rest := strings.TrimLeft(text, "0123456789")
	markers := []string{".", ")"}
	if rest == text {
		markers = []string{"-", "*", "+", "•", "–"}
	}
	for _, marker := range markers {
		if after, ok := strings.CutPrefix(rest, marker); ok && after != "" && strings.IndexByte(" \t[", after[0]) >= 0 {
			return strings.TrimSpace(after), true
		}
	}
	return text, false
}

// checkbox is a box, such as "[x]", with the text after it.
type checkbox struct {
	state plan.ItemState
	text  string
}

// parseCheckbox reads a box at the start of text, with or without a list marker before it.
func parseCheckbox(text string) (checkbox, bool) {
	if !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "**") {
		text, _ = withoutBullet(text)
	}
	inside, ok := strings.CutPrefix(text, "[")
	if !ok {
		return checkbox{}, false
	}
	mark, rest, ok := strings.Cut(inside, "]")
	if !ok || strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, ":") {
		return checkbox{}, false
	}
	box := checkbox{text: withoutComments(rest)}
	switch strings.TrimSpace(mark) {
	case "", "/", ">", "?", "!":
		box.state = plan.Open
	case "x", "X", "✓", "✔", "✅":
		box.state = plan.Completed
	case "~", "-":
		box.state = plan.Deferred
	}
	return box, box.state != ""
}

func (l *line) checkbox() (checkbox, bool) {
	// Wrapped prose may begin with brackets by chance.
	if l.kind != proseLine || !l.bullet && strings.HasPrefix(l.text, "[]") {
		return checkbox{}, false
	}
	return parseCheckbox(l.text)
}

const deferredInFile = "marked as deferred in the file"

func (c checkbox) item(kind plan.Kind) plan.Item {
	item := plan.Item{Kind: kind, State: c.state, Text: c.text}
	if c.state == plan.Deferred {
		item.Reason = deferredInFile
	}
	return item
}

// label is the name of a field at the start of a line, such as "**Depends on:**".
type label struct {
	// name is in lower case, without punctuation or a remark in brackets.
	name, value string
	bold, colon bool
}

func parseLabel(text string) (label, bool) {
	const longest = 80
	var l label
	var name, rest string
	var ok bool
	if strings.HasPrefix(text, "**") || strings.HasPrefix(text, "__") {
		name, rest, ok = strings.Cut(text[2:], text[:2])
		if strings.HasPrefix(name, "*") {
			rest = strings.TrimPrefix(rest, "*")
		}
		name, rest, l.bold = strings.Trim(name, "*_ "), strings.TrimSpace(rest), true
		_, after, remark := strings.Cut(rest, "):")
		if remark && strings.HasPrefix(rest, "(") && !strings.Contains(name, ":") {
			rest = ":" + after
		}
		if before, inside, found := strings.Cut(name, ":"); found {
			name, l.colon = before, true
			if inside != "" {
				rest = inside + " " + rest
			}
		} else {
			rest, l.colon = strings.CutPrefix(rest, ":")
		}
	} else {
		name, _, ok = strings.Cut(text[:min(len(text), longest)], ":")
		if ok {
			rest, l.colon = text[len(name)+1:], true
		}
	}
	if !ok {
		return label{}, false
	}
	l.name, l.value = labelName(name), strings.TrimSpace(rest)
	return l, true
}

func labelName(name string) string {
	name, _, _ = strings.Cut(name, "(")
	name = strings.ToLower(strings.TrimRight(name, " \t.:"))
	if strings.Contains(name, "  ") {
		name = strings.Join(strings.Fields(name), " ")
	}
	return name
}

// namesFile reports whether the label is a file or a symbol, which subdivides a list and does not start a new one.
func (l label) namesFile() bool { return strings.ContainsAny(l.name, "`.") }

// undecorated removes the emoji and the emphasis at the start of a heading.
func undecorated(text string) string {
	return strings.TrimLeftFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("[(`\"", r)
	})
}

func cutPrefixFold(text, prefix string) (string, bool) {
	if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return text, false
	}
	return text[len(prefix):], true
}

// passage collects lines into a text, and keeps the blank lines between them.
type passage struct{ strings.Builder }

func (p *passage) add(text string, gap bool) {
	switch {
	case text == "":
		return
	case p.Len() > 0 && gap:
		p.WriteString("\n\n")
	case p.Len() > 0:
		p.WriteByte('\n')
	}
	p.WriteString(text)
}
