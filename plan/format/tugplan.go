package format

import (
	"slices"
	"strconv"
	"strings"

	"lodestar/plan"
)

// manySteps is the size from which a plan without any dependency is more likely a sequence than a set.
const manySteps = 3

// tugplanReader divides a Markdown plan among its steps.
type tugplanReader struct {
	*draft
	steps []*step
	// numbers finds a step by the number in its heading.
	numbers index
	// open holds the steps that enclose the current line, outermost first.
	open []*step
	// summary is the level of the Summary heading above the current line, or 0.
	summary uint8
	// section is the heading above the current line, while that is outside steps and might have been meant as one.
	section *line
	titled  bool
	strays  strays
	context sections
	// hasInnerTasks is set once a step has numbered tasks of its own.
	hasInnerTasks bool
}

func readTugplan(d *draft, doc *markdown, opts Options) {
	headings := findSteps(doc.lines)
	if !d.fits(len(headings)) {
		return
	}
	r := tugplanReader{draft: d, numbers: make(index, len(headings))}
	first := len(doc.lines)
	for at, h := range headings {
		first, r.numbers[strings.ToLower(h.number)] = min(first, at), 0
	}
	d.Title, d.Purpose = introduction(doc.lines[:first])
	for i := range doc.lines {
		l := &doc.lines[i]
		if l.kind != headingLine {
			r.body(l)
		} else if h, ok := headings[i]; ok {
			r.startStep(l, h)
		} else {
			r.heading(l)
			r.checkPeer(doc.lines, i, headings)
		}
		if s := r.current(); s != nil {
			r.checkSuccessor(s, l)
		} else {
			r.context.add(l)
		}
	}
	d.Sections = r.context.finish()
	r.strays.report(d)
	doc.warnUnclosed(d)
	d.Tasks = make([]plan.Task, 0, len(r.steps))
	for _, s := range r.steps {
		d.add(s.finish(d))
	}
	r.markDone()
	r.link()
	if !opts.Sequential {
		r.warnUnordered()
	}
}

// current returns the step that owns the current line, or nil.
func (r *tugplanReader) current() *step {
	if len(r.open) == 0 || r.summary > 0 {
		return nil
	}
	return r.open[len(r.open)-1]
}

// closeTo ends what a heading of this level ends.
func (r *tugplanReader) closeTo(level uint8) {
	for len(r.open) > 0 && r.open[len(r.open)-1].level >= level {
		r.open = r.open[:len(r.open)-1]
	}
	if level <= r.summary {
		r.summary = 0
	}
	r.section = nil
}

func (r *tugplanReader) startStep(l *line, h stepHeading) {
	r.closeTo(l.level)
	r.strays.report(r.draft)
	r.summary, r.titled = 0, true
	s := &step{task: newTask(h.id(), l.number), number: h.number, level: l.level, depth: len(r.open),
		kind: plan.KindTask}
	s.task.Title, s.task.Anchored = h.title, h.anchor != ""
	if parent := r.current(); parent != nil {
		s.task.Parent = parent.task.ID
	}
	r.steps, r.open = append(r.steps, s), append(r.open, s)
}

func (r *tugplanReader) heading(l *line) {
	r.closeTo(l.level)
	r.strays.heading = l.text
	h, stepLike := parseStepHeading(l.text)
	_, known := r.numbers.find(h.number)
	number, stepAnchor := cutPrefixFold(h.anchor, "step-")
	stepAnchor = stepAnchor && number != "" && isDigit(number[0]) && len(strings.Trim(number, "0123456789-")) <= 1
	switch {
	case h.summary:
		if r.summary == 0 {
			r.summary = l.level
		}
	case !r.titled && l.level <= 2 && !stepAnchor:
	case h.wellFormed():
		r.nearStep(l, `its level is too shallow; start it with "###" or "####"`)
	case stepAnchor, stepLike && (h.separated || h.numbered && !known):
		r.nearStep(l, stepForm)
	case len(r.open) == 0 && r.summary == 0:
		r.section = l
	}
	r.titled = true
	if s := r.current(); s != nil {
		s.subheading(l)
	}
}

// checkPeer reports a heading such as "Task 3" that stands among the steps, and neither holds one nor is part of one.
func (r *tugplanReader) checkPeer(lines []line, at int, steps map[int]stepHeading) {
	l := &lines[at]
	if len(steps) == 0 || r.current() != nil || r.summary > 0 || l.level == 1 {
		return
	}
	c := parseCaption(l.text)
	if c.number == "" || c.word == "step" {
		return
	}
	for next := at + 1; next < len(lines); next++ {
		if _, isStep := steps[next]; isStep && (lines[next].level > l.level || next == at+1 && c.word != "task") {
			return
		}
		if lines[next].kind == headingLine && lines[next].level <= l.level {
			break
		}
	}
	_, known := r.numbers.find(c.number)
	switch {
	case c.word == "task":
		r.reportLost(l, stepForm)
	case len(r.steps) > 0 && r.steps[len(r.steps)-1].level == l.level && !known && c.anchor == "":
		r.nearStep(l, stepForm)
	default:
		return
	}
	r.section = nil
}

// checkSuccessor reports a "Task 3" inside Step 2 that goes on counting the steps, and so is no part of that one.
func (r *tugplanReader) checkSuccessor(s *step, l *line) {
	prominent := l.kind == headingLine || l.kind == proseLine && l.depth == 0 && strings.HasPrefix(l.text, "**")
	if _, isTask := cutPrefixFold(undecorated(l.text), "task "); !isTask || !prominent || r.hasInnerTasks {
		return
	}
	number, err := strconv.Atoi(s.number)
	next := strconv.Itoa(number + 1)
	if _, known := r.numbers.find(next); err == nil && number > 0 && !known && parseCaption(l.text).number == next {
		r.reportLost(l, stepForm)
		return
	}
	r.hasInnerTasks = true
}

const stepForm = `a step's heading reads "#### Step 1: Title {#step-1}"`

func (r *tugplanReader) nearStep(l *line, why string) {
	r.warn(l.number, "", codeNearStep, "%.80q is not a step: %s", l.text, why)
}

func (r *tugplanReader) body(l *line) {
	if l.kind == proseLine && !l.bullet && (strings.HasPrefix(l.text, "#") || strings.HasPrefix(l.text, "**")) {
		if h, _ := parseStepHeading(l.text); h.wellFormed() {
			if _, known := r.numbers.find(h.number); !known || l.text[0] == '#' {
				r.nearStep(l, "it is not a heading; "+stepForm)
			}
		}
	}
	if s := r.current(); s != nil {
		s.read(l)
		return
	}
	if _, ok := l.checkbox(); ok {
		r.strays.note(l, &r.strays.boxes)
		return
	}
	if l.kind != proseLine {
		return
	}
	name, _ := parseLabel(l.text)
	switch field := fieldNamed(name.name); {
	case !name.bold:
	case field == dependsField && len(r.steps) > 0 && (r.summary > 0 || strings.Contains(name.value, "#")):
		r.strays.note(l, &r.strays.dependencies)
	case r.section != nil && !l.bullet && (field == tasksField || field == commitField):
		r.nearStep(r.section, "it has the fields of one, but "+stepForm)
		r.section = nil
	}
}

func (r *tugplanReader) warnUnordered() {
	linked := slices.ContainsFunc(r.Tasks, func(t plan.Task) bool { return len(t.DependsOn) > 0 })
	silent := slices.ContainsFunc(r.Tasks, func(t plan.Task) bool { return t.DependsLine == 0 })
	if len(r.Tasks) >= manySteps && !linked && silent {
		r.warn(r.Tasks[0].Line, "", codeNoDependencies,
			"none of the %d steps has a dependency, so all can start at once; to take them in order, use --sequential",
			len(r.Tasks))
	}
}
