package format

import (
	"cmp"
	"strings"
	"unicode"
)

// stepHeading is a heading that starts with "Step", whether or not it makes one.
type stepHeading struct {
	// number is such as "2", "7.4b" or "gallery".
	number, title, anchor string
	// numbered is set if number looks like one, and separated if a colon or a dash follows it.
	numbered, separated bool
	// summary is set for a heading that closes a group, such as "Step 2 Summary".
	summary bool
}

func (h stepHeading) wellFormed() bool { return h.numbered && h.separated }

func (h stepHeading) id() string { return cmp.Or(h.anchor, stepID(h.number)) }

func stepID(number string) string {
	return "step-" + strings.ReplaceAll(strings.ReplaceAll(number, ".", "-"), " ", "-")
}

// cutStepWord removes "Step", "Substep" or "Sub-step" from the start of text.
func cutStepWord(text string) (string, bool) {
	if rest, ok := cutPrefixFold(text, "sub"); ok {
		text = strings.TrimLeft(rest, "- ")
	}
	return cutPrefixFold(text, "step")
}

func parseStepHeading(heading string) (stepHeading, bool) {
	text, anchor := cutAnchor(heading)
	h, plain := stepHeading{anchor: anchor}, undecorated(text)
	rest, ok := cutStepWord(plain)
	if !ok {
		return h, false
	}
	if strings.Contains(text[:len(text)-len(plain)], "**") {
		rest = strings.Replace(rest, "**", "", 1)
	}
	rest, plural := cutPrefixFold(rest, "s")
	if rest == "" || rest[0] != ' ' && rest[0] != '\t' && !isDigit(rest[0]) {
		return h, false
	}
	whole := rest
	h.number, rest, h.numbered = cutStepNumber(strings.TrimSpace(rest))
	h.title, h.separated = cutSeparator(rest)
	h.numbered = h.numbered && !plural
	if !h.wellFormed() {
		before, _, _ := strings.Cut(whole, ":")
		h.summary = strings.Contains(strings.ToLower(before), " summary")
		return h, !plural || h.summary
	}
	h.title = cmp.Or(h.title, "Step "+h.number)
	return h, true
}

func cutStepNumber(text string) (number, rest string, valid bool) {
	if inside, ok := strings.CutPrefix(text, "("); ok {
		number, rest, valid = strings.Cut(inside, ")")
		return strings.TrimSpace(number), rest, valid && number != ""
	}
	end := 0
	for end < len(text) && (isAlphanumeric(text[end]) ||
		end > 0 && (text[end] == '.' || text[end] == '-') && end+1 < len(text) && isAlphanumeric(text[end+1])) {
		end++
	}
	number = text[:end]
	return number, text[end:], len(number) == 1 || strings.ContainsFunc(number, unicode.IsDigit)
}

// cutSeparator returns the title after a colon or a spaced dash. A remark before them, as in "Step 3 (optional): Tidy",
// moves to the end of the title.
func cutSeparator(text string) (title string, ok bool) {
	var remark string
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "(") {
		if inside, after, closed := strings.Cut(trimmed, ")"); closed {
			remark, text = " "+inside+")", after
		}
	}
	trimmed := strings.TrimSpace(text) + " "
	for _, separator := range []string{":", "：", "—", "–", "--- ", "-- ", "- "} {
		title, ok = strings.CutPrefix(trimmed, separator)
		if ok && (separator != "–" || title == "" || !isDigit(title[0])) {
			return strings.TrimSpace(strings.TrimSpace(title) + remark), true
		}
	}
	return "", false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }

// findSteps returns the headings that make steps, by position among the lines. Steps are of level 3 or deeper. Level 2
// counts too where it is clearly the plan's habit, and not its title or one heading with too few marks.
func findSteps(lines []line) map[int]stepHeading {
	steps, shallow := map[int]stepHeading{}, map[int]stepHeading{}
	for i := range lines {
		if lines[i].kind != headingLine || lines[i].level < 2 {
			continue
		}
		switch h, _ := parseStepHeading(lines[i].text); {
		case !h.wellFormed():
		case lines[i].level == 2:
			shallow[i] = h
		default:
			steps[i] = h
		}
	}
	if len(shallow) > 1 || len(steps) == 0 {
		for i, h := range shallow {
			steps[i] = h
		}
	}
	return steps
}
