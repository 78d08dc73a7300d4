package format

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lodestar/plan"
)

// markdownFormat returns Outline in place of the detected format where the file, or the unit asked for, calls for it.
func markdownFormat(detected Name, src *source, unit string) Name {
	unit = strings.ToLower(unit)
	switch {
	case detected == Tugplan && (unit != "" && unit != "step" || isOutline(src)):
		return Outline
	case detected == SpecKit && unit != "" && unit != "task":
		return Outline
	}
	return detected
}

// isOutline reports whether Markdown is better read as an outline than as a tugplan.
func isOutline(src *source) bool {
	lines := src.markdown().lines
	steps := findSteps(lines)
	for _, h := range steps {
		if h.anchor != "" {
			return false
		}
	}
	switch {
	case parsePlanFront(src.text).hasTodos():
		return true
	case len(steps) == 0:
		return len(newOutline(lines).divisions()[0].parts) > 0
	}
	headings := slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return l.kind != headingLine })
	return newOutline(headings).outgrowsSteps()
}

// outlineReader makes tasks of one series of an outline's parts.
type outlineReader struct {
	*draft
	*outline
	// taken holds the part of each task, and statements what each says of its dependencies.
	taken      []*part
	statements [][]dependsLine
	// ids counts the uses of each id, in lower case.
	ids map[string]int
	// ticked holds the word and the number of the parts that a summary shows as done.
	ticked map[string]bool
}

func readOutline(d *draft, src *source, opts Options) {
	doc := parseMarkdown(withLongerFences(src.text))
	if strings.Contains(src.text, "_Requirements:") {
		openBegunBoxes(doc.lines)
	}
	r := outlineReader{draft: d, outline: newOutline(doc.lines), ids: map[string]int{}, ticked: map[string]bool{}}
	front := parsePlanFront(src.text)
	divisions := r.divisions()
	if front.hasTodos() {
		divisions = slices.Insert(divisions, 0, series{unit: unitTodo})
	}
	chosen := r.pick(divisions, strings.ToLower(opts.Unit))
	if !d.fits(len(chosen.parts)) {
		return
	}
	if chosen.unit == unitTodo {
		readTodos(d, front)
	} else {
		r.readSeries(chosen)
	}
	r.readContext(chosen.unit != unitTodo)
	readPlanFront(d, front)
	doc.warnUnclosed(d)
}

// openBegunBoxes opens the boxes by which Kiro marks work in progress and queued work. Elsewhere they defer it.
func openBegunBoxes(lines []line) {
	for i := range lines {
		if box, ok := lines[i].checkbox(); ok && box.state == plan.Deferred {
			_, rest, _ := strings.Cut(lines[i].text, "]")
			lines[i].text = "[ ]" + rest
		}
	}
}

// pick returns the series of the unit, or the best one if none is asked for, and records the choice.
func (r *outlineReader) pick(divisions []series, unit string) series {
	var chosen series
	unit = cmp.Or(unit, divisions[0].unit)
	for _, s := range divisions {
		switch s.unit {
		case "":
		case unit:
			chosen = s
		default:
			r.Reading.OtherUnits = append(r.Reading.OtherUnits, s.unit)
		}
	}
	r.Reading.Unit = unit
	if chosen.unit == "" && unit != "" && len(r.Reading.OtherUnits) > 0 {
		r.fail(syntaxErrorf(1, "the file has no unit %q: its units are %s", unit, strings.Join(r.Reading.OtherUnits, ", ")))
	}
	return chosen
}

func (r *outlineReader) readSeries(s series) {
	r.taken = withoutRepeats(s.parts)
	qualify := repeatsNumbers(r.taken)
	if !qualify {
		r.readSummaries()
	}
	r.statements = make([][]dependsLine, len(r.taken))
	r.readRows()
	for _, p := range r.taken {
		r.readTask(p, r.newID(p, qualify))
	}
	if r.err == nil {
		r.link(!s.unordered)
	}
}

// readSummaries notes the tasks that are shown as done elsewhere in the file, and nowhere as open.
func (r *outlineReader) readSummaries() {
	open := map[string]bool{}
	for _, p := range r.parts {
		if p.word == "" || r.taskAround(p) >= 0 {
			continue
		}
		name := p.word + p.number
		done := p.state == plan.Completed
		open[name] = open[name] || p.boxed && !done
		r.ticked[name] = (r.ticked[name] || done) && !open[name]
	}
}

// withoutRepeats joins a heading that is written twice in a row into one part. It leaves out a bare "Milestone 1" that
// only refers to an earlier one.
func withoutRepeats(parts []*part) []*part {
	var kept []*part
	titled := map[string]bool{}
	for i, p := range parts {
		repeated := i+1 < len(parts) && p.kind == headingPart && p.to == p.from+1 && parts[i+1].caption == p.caption
		name := p.word + p.number
		titled[name] = titled[name] || p.title != ""
		isBare := p.word != "" && !isSmallWord(p.word) && p.title == "" && p.parent.number == "" && !p.hasBoxes()
		if !repeated && (!isBare || !titled[name]) {
			kept = append(kept, p)
		}
	}
	return kept
}

// taskAround returns the position of the task that is p or holds it, or -1.
func (r *outlineReader) taskAround(p *part) int {
	i, exact := slices.BinarySearchFunc(r.taken, p.from, func(t *part, from int) int { return t.from - from })
	switch {
	case exact:
		return i
	case i > 0 && r.taken[i-1].contains(p):
		return i - 1
	}
	return -1
}

// name makes an id of a part's number, or else of its title. It is empty if the title has no Latin letters.
func (p *part) name() string {
	const longest = 32
	if p.number == "" {
		return plan.Slug(p.title, longest)
	}
	return cmp.Or(plan.Slug(p.word, longest), "task") + "-" + strings.ReplaceAll(p.number, ".", "-")
}

// newID returns a task's id. Where numbers start again in each group, qualify puts the group's name first.
func (r *outlineReader) newID(p *part, qualify bool) string {
	if p.anchor != "" {
		return p.anchor
	}
	id := cmp.Or(p.name(), "task-"+strconv.Itoa(len(r.Tasks)+1))
	if group := p.parent.name(); qualify && p.number != "" && group != "" && p.parent != r.title {
		id = group + "-" + id
	}
	for base := id; r.ids[strings.ToLower(id)] > 0; {
		r.ids[strings.ToLower(base)]++
		id = fmt.Sprintf("%s_%d", base, r.ids[strings.ToLower(base)])
	}
	r.ids[strings.ToLower(id)] = 1
	return id
}

func (r *outlineReader) readTask(p *part, id string) {
	first := &r.lines[p.from]
	s := step{task: newTask(id, first.number), kind: plan.KindTask}
	lines, wrapped := r.lines[p.from:p.to], 0
	if p.kind == itemPart && p.rest == "" {
		wrapped = wrappedLines(lines)
	}
	title, rest := shortTitle(unwrapped(p.title, lines, wrapped))
	s.task.Title, s.task.Anchored = cmp.Or(title, strings.TrimSpace(p.word+" "+p.number)), p.anchor != ""
	s.describe(paragraphs(rest, p.rest), false)
	stated := slices.Concat(dependenciesInOpening(lines), dependenciesInSentences(lines))
	state, margin := p.state, ""
	for i, l := range lines[1+wrapped:] {
		if p.kind == itemPart {
			if i == 0 {
				margin = l.raw[:len(l.raw)-len(strings.TrimLeft(l.raw, " \t"))]
			}
			l.raw, l.depth = strings.TrimPrefix(l.raw, margin), l.depth-min(l.depth, p.level)
		}
		if l.kind == headingLine {
			s.subheading(&l)
			continue
		}
		known := len(s.depends)
		s.read(&l)
		if l.kind != proseLine {
			continue
		}
		if found := dependencyLabel().FindString(l.text); found != "" && len(s.depends) == known {
			stated = append(stated, dependsLine{number: l.number, parts: []string{l.text[len(found):]}})
		}
		name, _ := parseLabel(l.text)
		if name.name == "status" && state == "" && i < linesOfFields {
			state = stateNamed(name.value)
		}
		p.parallel = p.parallel || strings.HasPrefix(name.name, "parallel") && strings.EqualFold(name.value, "yes")
	}
	t := s.finish(r.draft)
	t.Progress.Status = r.status(p, state, t.Checklist)
	r.statements[len(r.Tasks)] = slices.Concat(r.statements[len(r.Tasks)], stated, s.depends)
	r.add(t)
}

// linesOfFields is how far into a task a status line is taken to be about the whole of it.
const linesOfFields = 12

func stateNamed(status string) plan.ItemState {
	if doneStatus().MatchString(status) && !notYetDone().MatchString(status) && !partlyDone().MatchString(status) {
		return plan.Completed
	}
	return ""
}

// status goes by a task's own mark, then by a summary or the heading above it, and then by its boxes.
func (r *outlineReader) status(p *part, own plan.ItemState, items plan.Checklist) plan.Status {
	switch own {
	case plan.Completed:
		return plan.Verified
	case plan.Deferred:
		return plan.Todo
	case plan.Open:
		return plan.Ready
	}
	inDoneGroup := p.parent.state == plan.Completed || p.listedAsDone
	allTicked := len(items) > 0 &&
		!slices.ContainsFunc(items, func(item plan.Item) bool { return item.State != plan.Completed })
	if r.ticked[p.word+p.number] || inDoneGroup || allTicked {
		return plan.Verified
	}
	return plan.Ready
}

// readContext keeps what no task took, and if asked warns of the boxes there.
func (r *outlineReader) readContext(warn bool) {
	var context sections
	var left strays
	// A box that names a task sums it up, and is no work of its own.
	names, summaries := map[string]bool{}, map[int]bool{}
	for _, p := range r.taken {
		names[p.word+p.number] = true
	}
	for _, p := range r.parts {
		summaries[p.from] = p.number != "" && names[p.word+p.number] && !p.counted || len(within(p, r.taken)) > 0
		if p.kind == headingPart && isSmallWord(p.word) && warn && !summaries[p.from] && r.taskAround(p) < 0 {
			r.reportLost(&r.lines[p.from], "put it at the level of the other tasks, or choose another --unit")
		}
	}
	if warn {
		r.warnLeftOut()
		r.warnOtherLists()
	}
	remaining := r.taken
	for at := 0; at < len(r.lines); at++ {
		if len(remaining) > 0 && remaining[0].from == at {
			at, remaining = remaining[0].to-1, remaining[1:]
			left.report(r.draft)
			continue
		}
		l := &r.lines[at]
		context.add(l)
		if l.kind == headingLine {
			left.heading = l.text
		}
		if _, boxed := l.checkbox(); boxed && warn && !summaries[at] {
			left.note(l, &left.boxes)
		}
	}
	left.report(r.draft)
	r.Sections = context.finish()
	opening := r.lines
	if len(r.taken) > 0 {
		opening = opening[:r.taken[0].from]
	}
	r.Title, r.Purpose = introduction(opening)
	if r.title == nil {
		r.Title = ""
	}
}
