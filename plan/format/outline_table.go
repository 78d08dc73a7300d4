package format

import (
	"cmp"
	"slices"
	"strings"

	"lodestar/plan"
)

// row is a line of a table of work. It is a task, or sums up a task that is written elsewhere.
type row struct {
	*part
	// names is the word in the table's header that says what the rows are, such as "phase".
	names     string
	dependsOn string
	// work is set if the row may be a task.
	work bool
}

var (
	tableRule   = pattern(`^\|? *:?-+:? *(?:\| *:?-+:? *)+\|?$`)
	onlyNumbers = pattern(`(?i)^` + taskNumbers + `$`)
	rowNumber   = pattern(`^(?:\pL{1,12}[ -]?)?\d{1,4}[a-z]?(?:\.\d{1,4})*$`)
)

func cellsOf(text string) []string {
	const pipe = "\x00"
	text = strings.ReplaceAll(text, `\|`, pipe)
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(text, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), pipe, "|")
	}
	return cells
}

// tableRow adds the line to the outline's rows if it is in a table with a column such as Task or Phase.
func (b *outlineBuilder) tableRow(at int) {
	l := &b.lines[at]
	switch {
	case l.kind != proseLine || !l.wrapped || !strings.Contains(l.text, "|"):
		b.table = table{}
	case tableRule().MatchString(l.text):
		b.table = newTable(b.lines[at-1].text, b.lines[min(at+1, len(b.lines)-1)].text)
	case b.table.word != "":
		r, ok := b.table.row(cellsOf(l.text))
		if !ok {
			return
		}
		r.kind, r.from, r.to, r.parent, r.topic = itemPart, at, at+1, b.open, b.topic
		// A table of stages may as well describe a program, unless it tracks them.
		tracked := b.table.status >= 0 || b.table.dependsOn >= 0
		r.work = r.topic == workTopic || r.topic == unknownTopic && (r.names == "task" || tracked)
		// Only a table that tracks or numbers tasks is likelier to be the work than a list beside it.
		if r.work && r.names == "task" && (tracked || r.number != "") {
			r.topic = workTopic
		}
		b.rows = append(b.rows, r)
	}
}

// table is what a table's header says.
type table struct {
	header []string
	// word is such as "task", or empty if the table is not one of work.
	word string
	// title, status and dependsOn are positions of columns, or -1.
	title, status, dependsOn int
}

// newTable looks for the word in the header, and then at the start of the first row, as in "Task 1".
func newTable(header, firstRow string) table {
	t := table{header: cellsOf(strings.ReplaceAll(header, "*", ""))}
	column := func(names ...string) int {
		return slices.IndexFunc(t.header, func(name string) bool { return slices.Contains(names, strings.ToLower(name)) })
	}
	t.status = column("status", "state", "done", "progress")
	t.dependsOn = column("depends on", "depends", "dependencies", "deps", "blocked by")
	for _, word := range workWords() {
		t.title = column(word)
		if t.title >= 0 {
			t.word = word
			return t
		}
	}
	if first := parseCaption(cellsOf(firstRow)[0]); slices.Contains(workWords(), first.word) {
		t.word, t.title = first.word, 0
	}
	return t
}

// row takes the number, the title, the status and the dependencies from their cells. The others describe the work.
// It reports false for a row about something else, such as a file or a requirement, that only names its task or phase.
func (t table) row(cells []string) (row, bool) {
	r := row{part: &part{}, names: t.word}
	var number, title, status string
	var others []int
	for i, cell := range cells[:min(len(cells), len(t.header))] {
		plain := strings.Trim(cell, "*`. ")
		namesGroup := i != t.title && slices.Contains(workWords(), strings.ToLower(t.header[i]))
		switch {
		case i == 0 && !namesGroup && rowNumber().MatchString(plain):
			number = plain
		case i == t.title:
			title = cell
		case i == t.status:
			status = cell
		case i == t.dependsOn:
			r.dependsOn = cell
		case cell != "":
			others = append(others, i)
		}
	}
	inGroup := number == "" && (t.word == "phase" || t.word == "stage")
	if t.title > 0 && t.status != 0 && (inGroup || onlyNumbers().MatchString(strings.Trim(title, "*`. "))) {
		return r, false
	}
	if title == "" && number != "" && len(others) > 0 {
		title, others = cells[others[0]], others[1:]
	}
	r.caption = parseCaption(title)
	if number != "" {
		numbered := parseCaption(number + ": " + t.word)
		r.word, r.number = numbered.word, numbered.number
	}
	if r.word == "" && r.number != "" {
		r.word = t.word
	}
	r.state = cmp.Or(stateNamed(status), r.state)
	for _, i := range others {
		r.rest = paragraphs(r.rest, t.header[i]+": "+cells[i])
	}
	return r, r.title != "" || r.number != ""
}

// tableSeries returns the rows that may be tasks.
func (o *outline) tableSeries() series {
	s := series{unit: unitItem, unordered: o.isTodoList()}
	for _, r := range o.rows {
		if r.work && r.title != "" {
			s.parts = append(s.parts, r.part)
		}
	}
	return s
}

// readRows gives each task the status and the dependencies in its row. It warns of a table of other work.
func (r *outlineReader) readRows() {
	named := map[string][]int{}
	for i, p := range r.taken {
		title := strings.ToLower(p.title)
		named[title] = append(named[title], i)
		if p.word != "" {
			named[p.word+p.number] = append(named[p.word+p.number], i)
		}
	}
	// done holds, for each task that has rows elsewhere, whether all of them say that it is done.
	previous, done := 0, map[*part]bool{}
	for _, row := range r.rows {
		at := r.taskAround(row.part)
		same := named[row.word+row.number]
		if row.number == "" || len(same) == 0 {
			same = named[strings.ToLower(row.title)]
		}
		l := &r.lines[row.from]
		switch {
		case at >= 0 && r.taken[at] == row.part:
			r.parts = append(r.parts, row.part)
		case at >= 0:
			continue
		case len(same) == 1:
			at = same[0]
			soFar, seen := done[r.taken[at]]
			done[r.taken[at]] = row.state == plan.Completed && (soFar || !seen)
		default:
			if row.names == "task" && row.work {
				if row.from != previous+1 {
					r.warnContext(l)
				}
				previous = row.from
			}
			continue
		}
		if row.dependsOn != "" {
			r.statements[at] = append(r.statements[at], dependsLine{number: l.number, parts: []string{row.dependsOn}})
		}
	}
	for p, isDone := range done {
		if isDone {
			p.state = cmp.Or(p.state, plan.Completed)
		}
	}
	slices.SortStableFunc(r.parts, func(a, b *part) int { return a.from - b.from })
}
