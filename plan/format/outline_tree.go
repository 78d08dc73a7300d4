package format

import (
	"slices"
	"strings"
)

// partKind is how a part of an outline is written, from the most prominent.
type partKind uint8

const (
	headingPart partKind = iota
	// linePart is a numbered line that stands for a heading, such as "**Step 1: Title**".
	linePart
	itemPart
)

// part is a heading or a list item, with all that stands under it.
type part struct {
	caption
	kind partKind
	// from and to bound its lines, by position.
	from, to int
	// level is a heading's level, or an item's depth in lists.
	level uint8
	// counted is set if its number is a list's marker.
	counted bool
	// listedAsDone is set under a heading or a label such as "Done", and version on a roadmap's heading such as "v0.2".
	listedAsDone, version bool
	// topic is that of the nearest heading or label above it that has one.
	topic    topic
	parent   *part
	children []*part
}

func (p *part) contains(other *part) bool { return p.from < other.from && other.from < p.to }

func (p *part) hasBoxes() bool {
	return slices.ContainsFunc(p.children, func(child *part) bool { return child.boxed || child.hasBoxes() })
}

func (p *part) isTopItem() bool { return p.kind == itemPart && p.parent.kind != itemPart }

// outline is a Markdown document as a tree of parts.
type outline struct {
	lines []line
	// parts are in file order. They leave out root, and title, which is the heading of the whole file or nil.
	parts       []*part
	root, title *part
	// rows are those of the tables of work. They are not among the parts.
	rows []row
}

// outlineBuilder makes an outline line by line.
type outlineBuilder struct {
	outline
	// open is the innermost part around the current line, and topic that of a part that starts there.
	open  *part
	topic topic
	// doneLabel is set in a list under a label such as "Done:", and table is the current table.
	doneLabel bool
	table     table
}

func newOutline(lines []line) *outline {
	b := outlineBuilder{outline: outline{lines: lines, root: &part{from: -1, to: len(lines)}}}
	b.open = b.root
	for at := range lines {
		l := &lines[at]
		_, boxed := l.checkbox()
		switch {
		case l.kind == headingLine:
			b.heading(at)
		case l.kind == proseLine && (l.bullet || boxed && l.depth == 0):
			b.item(at)
		default:
			b.text(at)
		}
		b.tableRow(at)
	}
	return &b.outline
}

// closeWhile ends open parts before a line for as long as ends says so.
func (b *outlineBuilder) closeWhile(at int, ends func(*part) bool) {
	for b.open != b.root && ends(b.open) {
		b.open.to = at
		b.open = b.open.parent
	}
}

func (b *outlineBuilder) start(p *part) {
	p.parent, p.to, p.topic = b.open, len(b.lines), b.topic
	underDone := b.open.kind == headingPart && b.open.number == "" && doneHeading().MatchString(b.open.title)
	p.listedAsDone = b.open.listedAsDone || underDone || b.doneLabel && p.kind == itemPart
	b.open.children = append(b.open.children, p)
	b.parts, b.open = append(b.parts, p), p
}

// topicUnder returns the topic of what stands directly under a heading.
func (b *outlineBuilder) topicUnder(p *part) topic {
	if own := topicOf(p.title); own != unknownTopic && p != b.title && p.word == "" {
		return own
	}
	return p.topic
}

func (b *outlineBuilder) heading(at int) {
	l := &b.lines[at]
	b.closeWhile(at, func(p *part) bool { return p.kind != headingPart || p.level >= l.level })
	b.topic = b.topicUnder(b.open)
	first := len(b.parts) == 0 && b.title == nil
	p := &part{caption: parseCaption(l.text), kind: headingPart, from: at, level: l.level}
	b.doneLabel = false
	if b.listsVersions() && b.open.number == "" && versionHeading().MatchString(l.text) {
		p.version = true
		if p.title == "" || p.title[0] == '(' {
			p.title = strings.TrimSpace(p.number + " " + p.title)
		}
	}
	b.start(p)
	if first && b.isTitle(p) {
		b.title, b.parts = p, nil
	}
	b.topic = b.topicUnder(p)
}

// listsVersions reports whether the file's title makes it a place for versions that are still to come.
func (o *outline) listsVersions() bool {
	return o.title != nil && (strings.Contains(strings.ToLower(o.title.title), "roadmap") ||
		todoHeading().MatchString(o.title.title))
}

// isTitle reports whether the file's first heading names the whole file.
func (b *outlineBuilder) isTitle(p *part) bool {
	hasPeer := slices.ContainsFunc(b.lines[p.from+1:], func(l line) bool {
		return l.kind == headingLine && l.level <= p.level
	})
	if p.number != "" {
		return p.level == 1 && !hasPeer
	}
	return p.level == 1 || !hasPeer
}

func (b *outlineBuilder) item(at int) {
	l := &b.lines[at]
	p := &part{caption: parseCaption(l.text), kind: itemPart, from: at, level: max(l.depth, 1)}
	marked := strings.TrimLeft(l.raw, " \t>")
	if marker := marked[:len(marked)-len(strings.TrimLeft(marked, "0123456789"))]; marker != "" && p.number == "" {
		p.number, p.counted = marker, true
	}
	b.closeWhile(at, func(open *part) bool { return open.kind == itemPart && !open.takes(p) })
	b.start(p)
}

// takes reports whether a later item belongs to this one. Writers often leave out the indentation.
func (p *part) takes(next *part) bool {
	switch {
	case next.level != p.level:
		return next.level > p.level
	case p.number == "":
		return false
	case next.number == "":
		return p.level == 1 && (!p.boxed || !next.boxed)
	}
	return strings.HasPrefix(next.number, p.number+".")
}

func (b *outlineBuilder) text(at int) {
	l := &b.lines[at]
	var c caption
	unlisted := l.kind == proseLine && !l.nested()
	bold := strings.HasPrefix(l.text, "**")
	inTable := strings.HasPrefix(l.text, "|")
	if unlisted && !inTable && (bold || startsWithWorkWord(l.text)) {
		c = parseCaption(l.text)
	}
	if c.number != "" && (bold || slices.Contains(workWords(), c.word) && !startsLower(l.text)) {
		b.numberedLine(at, c)
		return
	}
	name, labelled := parseLabel(l.text)
	labelled = labelled && unlisted && name.value == ""
	if labelled || unlisted && !l.wrapped {
		b.doneLabel = labelled && doneHeading().MatchString(name.name)
	}
	b.closeWhile(at, func(p *part) bool {
		inside := l.depth >= p.level || l.wrapped && p.level == 1 && !labelled
		return p.kind == itemPart && !inside && (p.number == "" || p.level > 1 || !b.listGoesOn(at))
	})
	if labelled && b.open.kind == headingPart {
		b.topic = topicOf(name.name)
		if b.topic == unknownTopic || b.topicUnder(b.open) == backgroundTopic {
			b.topic = b.topicUnder(b.open)
		}
	}
}

// listGoesOn reports whether an unindented line after a numbered item is still about it: it is code, or the list soon
// goes on counting.
func (b *outlineBuilder) listGoesOn(at int) bool {
	const farthest = 60
	if b.lines[at].kind == codeLine {
		return true
	}
	for _, l := range b.lines[at:min(len(b.lines), at+farthest)] {
		if l.kind == headingLine {
			return false
		}
		if l.bullet && isDigit(l.raw[0]) {
			return !strings.HasPrefix(l.raw, "1.") && !strings.HasPrefix(l.raw, "1)")
		}
	}
	return false
}

func (b *outlineBuilder) numberedLine(at int, c caption) {
	b.closeWhile(at, func(p *part) bool { return p.kind == itemPart })
	for p := b.open; p.kind == linePart; p = p.parent {
		// Steps and tasks stand in phases, but not in each other.
		isPeer := p.word == c.word || isSmallWord(p.word) && isSmallWord(c.word)
		if isPeer && !strings.HasPrefix(c.number, p.number+".") && (p.word != "task" || c.number != "1") {
			b.closeWhile(at, func(open *part) bool { return open != p.parent })
			break
		}
	}
	b.start(&part{caption: c, kind: linePart, from: at})
}

func startsWithWorkWord(text string) bool {
	return slices.ContainsFunc(workWords(), func(word string) bool {
		_, ok := cutPrefixFold(undecorated(text), word)
		return ok
	})
}

func isSmallWord(word string) bool { return word == "task" || word == "step" }

// find returns the parts that match, without those inside another that does.
func (o *outline) find(matches func(*part) bool) []*part {
	var found []*part
	for _, p := range o.parts {
		if (len(found) == 0 || !found[len(found)-1].contains(p)) && matches(p) {
			found = append(found, p)
		}
	}
	return found
}

// within returns those of the parts, which are in file order, that are inside p.
func within(p *part, parts []*part) []*part {
	position := func(at int) int {
		i, _ := slices.BinarySearchFunc(parts, at, func(other *part, at int) int { return other.from - at })
		return i
	}
	return parts[position(p.from+1):position(p.to)]
}

// holding counts the outer parts that have one of the inner parts inside.
func holding(outer, inner []*part) int {
	n := 0
	for _, p := range outer {
		if len(within(p, inner)) > 0 {
			n++
		}
	}
	return n
}

// withLongerFences lengthens each fence of Markdown that has fences of its own length inside, as its writer should
// have. Otherwise its end would open a fence that hides the tasks after it.
func withLongerFences(text string) string {
	lines := strings.SplitAfter(text, "\n")
	opening, depth, nested := 0, 0, false
	for i, l := range lines {
		info, fence := strings.CutPrefix(strings.TrimSpace(l), "```")
		switch {
		case !fence || strings.Contains(info, "`"):
		case depth == 0:
			opening, depth, nested = i, 1, false
		case info != "":
			outer := strings.TrimSpace(lines[opening])
			if outer == "```markdown" || outer == "```md" {
				depth, nested = depth+1, true
			}
		default:
			depth--
			if depth == 0 && nested {
				lines[opening] = strings.Replace(lines[opening], "```", "````", 1)
				lines[i] = strings.Replace(l, "```", "````", 1)
			}
		}
	}
	return strings.Join(lines, "")
}
