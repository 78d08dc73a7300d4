package format

import (
	"fmt"
	"strings"
)

// introduction returns the title and the purpose of a plan, given its lines up to the first task.
func introduction(lines []line) (title, purpose string) {
	sections, stated := 0, false
	for i := range lines {
		l := &lines[i]
		if l.kind == headingLine {
			text, _ := cutAnchor(l.text)
			sections++
			if sections == 1 {
				title = text
			}
			stated = isPurpose(labelName(text))
			continue
		}
		if l.kind != proseLine || l.depth > 0 {
			continue
		}
		field, labelled := parseLabel(l.text)
		switch {
		case labelled && isPurpose(field.name) && field.value == "":
			stated = true
		case labelled && isPurpose(field.name):
			return title, paragraphAt(lines[i:], field.value)
		case stated:
			return title, paragraphAt(lines[i:], l.text)
		case purpose == "" && sections <= 1 && !l.wrapped && (!field.bold || !field.colon) &&
			!strings.ContainsAny(l.text[:min(len(l.text), 1)], "|<!#"):
			purpose = paragraphAt(lines[i:], l.text)
		}
	}
	return title, purpose
}

func isPurpose(name string) bool {
	return name == "purpose" || name == "goal" || name == "motivation" || name == "objective"
}

// paragraphAt unwraps the paragraph that starts with first, the text of lines[0], up to the next label.
func paragraphAt(lines []line, first string) string {
	parts := []string{first}
	for _, l := range lines[1:] {
		if field, _ := parseLabel(l.text); !l.wrapped || field.bold && field.colon {
			break
		}
		parts = append(parts, l.text)
	}
	return withoutComments(strings.Join(parts, " "))
}

// strays counts what stands between two tasks and so goes to neither. It makes one warning of them, since a closing
// section may hold dozens of checkboxes.
type strays struct {
	boxes, dependencies int
	first, last         int
	// heading is the latest heading, and under the one above the first stray.
	heading, under string
}

func (s *strays) note(l *line, counter *int) {
	if s.first == 0 {
		s.first, s.under = l.number, s.heading
	}
	s.last = l.number
	*counter++
}

func (s *strays) report(d *draft) {
	if s.first == 0 {
		return
	}
	code, what := codeStrayDependency, []string(nil)
	if s.boxes > 0 {
		code, what = codeStrayCheckboxes, []string{count(s.boxes, "checkbox", "checkboxes")}
	}
	if s.dependencies > 0 {
		what = append(what, count(s.dependencies, "dependency line", "dependency lines"))
	}
	var where string
	if under, _ := cutAnchor(s.under); under != "" {
		where = fmt.Sprintf(", from %.60q", under)
	}
	if s.last > s.first {
		where += fmt.Sprintf(" up to line %d", s.last)
	}
	d.warn(s.first, "", code, "%s went to no task%s", strings.Join(what, " and "), where)
	*s = strays{heading: s.heading}
}
