package format

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"lodestar/plan"
)

// phase is a level-2 section of a task list.
type phase struct {
	label, goal string
	priority    int
}

// kitEntry is what is gathered for one task until the file ends.
type kitEntry struct {
	phase *phase
	// level is that of the task's heading, or 0 if it is a checkbox.
	level   uint8
	boxed   bool
	details passage
	depends []dependsLine
}

type specKitReader struct {
	*draft
	entries []*kitEntry
	// current is the entry that may take the next line, or nil.
	current *kitEntry
	phase   *phase
	// group holds the latest tasks, which may run side by side, and before the group that they follow.
	group, before []string
	// joinable is set while a [P] task would join the group.
	joinable bool
	strays   strays
	context  sections
}

func readSpecKit(d *draft, doc *markdown) {
	r := specKitReader{draft: d, phase: &phase{priority: plan.DefaultPriority}}
	tasks := findKitTasks(doc.lines)
	if !d.fits(len(tasks)) {
		return
	}
	for i := 0; i < len(doc.lines) && d.err == nil; i++ {
		l := &doc.lines[i]
		if t, ok := tasks[i]; ok {
			if len(r.entries) == 0 {
				d.Title, d.Purpose = introduction(doc.lines[:firstSection(doc.lines[:i])])
			}
			r.start(l, t)
		} else if l.kind == headingLine && (r.current == nil || r.current.level == 0 || l.level <= r.current.level) {
			r.heading(l)
		} else {
			r.body(doc.lines[i:])
		}
		if r.current == nil {
			r.context.add(l)
		}
	}
	d.Sections = r.context.finish()
	r.strays.report(d)
	doc.warnUnclosed(d)
	if d.err != nil {
		return
	}
	d.Title, _ = cutPrefixFold(d.Title, "tasks:")
	d.Title = strings.TrimSpace(d.Title)
	ix := indexTasks(d.Tasks)
	for i, entry := range r.entries {
		d.Tasks[i].Description = paragraphs(entry.details.String(), entry.phase.goal)
		if !entry.boxed && saysDone(&d.Tasks[i]) {
			d.Tasks[i].Progress.Status = plan.Verified
		}
		for _, stated := range entry.depends {
			r.link(i, stated, ix)
		}
	}
}

// firstSection returns the position of the second heading, which ends what is said of the whole list.
func firstSection(lines []line) int {
	for i := range lines {
		if lines[i].kind == headingLine && lines[i].level > 1 && i > 0 {
			return i
		}
	}
	return len(lines)
}

// findKitTasks returns the tasks by position among the lines. A heading that repeats a checkbox's id only discusses it.
func findKitTasks(lines []line) map[int]kitTask {
	tasks, boxed := map[int]kitTask{}, map[string]bool{}
	for i := range lines {
		if t, ok := parseKitTask(&lines[i]); ok && lines[i].depth <= 1 {
			tasks[i] = t
			boxed[t.id] = boxed[t.id] || lines[i].kind != headingLine
		}
	}
	for i, t := range tasks {
		if lines[i].kind == headingLine && boxed[t.id] {
			delete(tasks, i)
		}
	}
	return tasks
}

func (r *specKitReader) heading(l *line) {
	r.current, r.joinable, r.strays.heading = nil, false, l.text
	text, _ := cutAnchor(l.text)
	text = strings.ToLower(undecorated(text))
	if l.level <= 2 || strings.HasPrefix(text, "phase ") {
		r.phase = &phase{priority: plan.DefaultPriority}
		if name, _, _ := strings.Cut(strings.ReplaceAll(text, "：", ":"), ":"); l.level > 1 {
			isSeparator := func(r rune) bool { return !isWordRune(r) && r != '.' }
			r.phase.label = strings.Join(strings.FieldsFunc(name, isSeparator), "-")
		}
	}
	for _, marker := range []string{"priority:", "("} {
		_, rest, _ := strings.Cut(text, marker)
		word, _ := cutWord(strings.TrimSpace(rest))
		if priority, err := strconv.Atoi(strings.TrimPrefix(word, "p")); err == nil && word[0] == 'p' {
			r.phase.priority = priority
		}
	}
}

func (r *specKitReader) start(l *line, found kitTask) {
	r.strays.report(r.draft)
	t := newTask(found.id, l.number)
	t.Title, t.Priority, t.Labels = found.title, r.phase.priority, append([]string{r.phase.label}, found.tags...)
	t.Anchored = true
	switch found.state {
	case plan.Completed:
		t.Progress.Status = plan.Verified
	case plan.Deferred:
		t.Progress.Status = plan.Todo
	}
	if found.parallel {
		t.Labels = append(t.Labels, "parallel")
	}
	if !found.parallel || !r.joinable {
		r.before, r.group = r.group, nil
	}
	r.group, r.joinable = append(r.group, t.ID), found.parallel
	if r.fitsLinks(len(r.before)) {
		r.imply(len(r.Tasks), r.before...)
	}
	r.add(t)
	r.current = &kitEntry{phase: r.phase, level: l.level, boxed: found.state != ""}
	r.entries = append(r.entries, r.current)
	r.current.state(l, statedDependencies(found.title)...)
}

func (e *kitEntry) state(l *line, dependencies ...string) {
	for _, text := range dependencies {
		e.depends = append(e.depends, dependsLine{number: l.number, parts: []string{text}})
	}
}

// body reads lines[0], which is neither a task nor a heading between tasks.
func (r *specKitReader) body(lines []line) {
	l := &lines[0]
	box, boxed := l.checkbox()
	name, _ := parseLabel(l.text)
	if e := r.current; e != nil && e.level == 0 && !l.nested() && (!l.wrapped || name.bold || boxed) {
		r.current = nil
	}
	switch {
	case boxed && strings.HasPrefix(strings.ToUpper(box.text), "TXX"):
		r.warn(l.number, "", codeNearStep, "%.80q is not a task: it has the template's placeholder for an id", box.text)
	case r.current != nil:
		r.continuation(l, box, boxed)
	case boxed:
		r.strays.note(l, &r.strays.boxes)
	case l.kind == proseLine && isPurpose(name.name) && r.phase.goal == "":
		r.phase.goal = paragraphAt(lines, name.value)
	}
}

func (r *specKitReader) continuation(l *line, box checkbox, boxed bool) {
	e, t := r.current, &r.Tasks[len(r.Tasks)-1]
	if boxed && e.level > 0 && box.text != "" {
		t.Checklist = append(t.Checklist, box.item(plan.KindTask))
		return
	}
	if nested, ok := parseKitTask(l); ok && boxed {
		r.warn(l.number, t.ID, codeNearStep,
			"%s is not a task: it is indented, so it went to the description of %s", nested.id, t.ID)
	}
	if l.kind == proseLine {
		if stated, ok := cutDependsOn(l.text); ok {
			e.state(l, stated)
		} else if l.wrapped && l.depth == 1 {
			e.state(l, statedDependencies(l.text)...)
		}
	}
	switch {
	case l.kind == ruleLine:
	case e.level > 0:
		e.details.add(l.raw, l.gap)
	case l.wrapped && l.depth == 1:
		e.details.add(l.text, l.gap)
	default:
		e.details.add(strings.TrimPrefix(strings.TrimPrefix(l.raw, "\t"), "  "), l.gap)
	}
}

// link adds the ids and the ranges in a statement to a task's dependencies. Other words there are common, and harmless.
func (r *specKitReader) link(task int, stated dependsLine, ix index) {
	t := &r.Tasks[task]
	t.DependsLine = cmp.Or(t.DependsLine, stated.number)
	text := strings.ReplaceAll(stated.parts[0], "/T", ", T")
	tokens, before := tokenize(strings.ReplaceAll(text, "/t", ", t")), len(t.DependsOn)
	for i, next := range tokens {
		first, last, ranged := cutKitRange(next.text)
		switch {
		case ranged && isKitID(first):
		case !isKitID(next.text):
			continue
		case i >= 2 && tokens[i-1].kind == rangeToken && isKitID(tokens[i-2].text):
			first, last = tokens[i-2].text, next.text
		default:
			t.DependsOn = append(t.DependsOn, "T"+next.text[1:])
			continue
		}
		from, knownFrom := ix.find(first)
		to, knownTo := ix.find(last)
		if !knownFrom || !knownTo {
			t.DependsOn = append(t.DependsOn, "T"+first[1:], "T"+last[1:])
			continue
		}
		for at := min(from, to); at <= max(from, to) && r.fitsLinks(1); at++ {
			if at != task {
				t.DependsOn = append(t.DependsOn, r.Tasks[at].ID)
			}
		}
	}
	words := slices.DeleteFunc(tokens, func(t token) bool { return t.kind != wordToken })
	if len(t.DependsOn) == before && len(words) > 0 && !isNone(words[0].text) {
		r.warn(stated.number, t.ID, codeDependencyProse,
			"%s depends on %.80q, which names no task; it follows the tasks before it",
			t.ID, strings.TrimSpace(stated.parts[0]))
	}
}
