package format

import (
	"slices"
	"strings"
)

// The units that are not a word of the file, as "phase" is.
const (
	unitHeading    = "heading"
	unitSubheading = "subheading"
	unitItem       = "item"
	unitSubitem    = "subitem"
	unitTodo       = "todo"
)

// series is one way of dividing an outline into tasks.
type series struct {
	unit  string
	parts []*part
	// unordered is set for a to-do list, whose order means nothing.
	unordered bool
}

func (s series) announced() bool { return len(s.parts) > 0 && s.parts[0].topic == workTopic }

// divisions returns the ways to divide the outline, one for each unit. The best is first, and has no parts if nothing
// in the outline looks like work.
func (o *outline) divisions() []series {
	worded, plain := o.wordedSeries(), o.plainSeries()
	best := o.choose(worded, plain)
	all := append([]series{best}, worded...)
	all = append(all, plain...)
	for _, s := range slices.Clone(all) {
		all = append(all, o.subdivided(s))
	}
	headings := o.find(func(p *part) bool {
		return p.kind == headingPart && p.topic != backgroundTopic && topicOf(p.title) != backgroundTopic
	})
	all = append(all, series{unit: unitItem, parts: o.find((*part).isTopItem)}, series{unit: unitHeading, parts: headings})
	kept := []series{best}
	for _, s := range all {
		if len(s.parts) > 0 && !slices.ContainsFunc(kept, func(k series) bool { return k.unit == s.unit }) {
			kept = append(kept, s)
		}
	}
	return kept
}

// wordedSeries returns the parts that each word numbers, with the words that make the best tasks first.
func (o *outline) wordedSeries() []series {
	const mostWords = 16
	words, uses := workWords(), map[string]int{}
	for _, p := range o.parts {
		if p.word != "" && p.kind == headingPart && p.topic != backgroundTopic {
			uses[p.word]++
			if uses[p.word] == 2 && len(words) < mostWords && !slices.Contains(words, p.word) {
				words = append(words, p.word)
			}
		}
	}
	var all []series
	for _, word := range words {
		// A list that repeats the headings only sums them up.
		for _, kind := range []partKind{headingPart, linePart, itemPart} {
			parts := o.find(func(p *part) bool { return p.word == word && p.kind == kind })
			parts = withoutBackground(parts)
			if len(parts) > 0 {
				all = append(all, series{unit: word, parts: o.withPeers(parts)})
				break
			}
		}
	}
	slices.SortStableFunc(all, func(a, b series) int { return int(a.parts[0].kind) - int(b.parts[0].kind) })
	return all
}

// withoutBackground leaves out the parts under a heading such as "Success criteria". A heading there stays, unless it
// only repeats the number of another.
func withoutBackground(parts []*part) []*part {
	numbers := map[string]bool{}
	for _, p := range parts {
		numbers[p.number] = numbers[p.number] || p.topic != backgroundTopic
	}
	return slices.DeleteFunc(parts, func(p *part) bool {
		return p.topic == backgroundTopic && (p.kind != headingPart || numbers[p.number])
	})
}

// withPeers adds the parts that stand among these under another word, as a "Task 3" among steps does.
func (o *outline) withPeers(parts []*part) []*part {
	members, parents, numbers := map[*part]bool{}, map[*part]bool{}, map[string]bool{}
	for _, p := range parts {
		members[p], parents[p.parent], numbers[p.number] = true, true, true
	}
	return o.find(func(p *part) bool {
		isPeer := p.kind == parts[0].kind && parents[p.parent] && len(within(p, parts)) == 0
		if p.kind == itemPart {
			return members[p] || isPeer && (p.boxed || p.number != "")
		}
		return members[p] || isPeer && p.number != "" && (isSmallWord(p.word) || !numbers[p.number])
	})
}

// plainSeries returns the series that need no word, with the likeliest first.
func (o *outline) plainSeries() []series {
	todoList := o.isTodoList()
	numbered := o.find(func(p *part) bool {
		return p.kind != itemPart && p.number != "" && p.word == "" && !p.version && isWork(p) && !isChapter(p)
	})
	topics := o.find(func(p *part) bool {
		if p.kind != headingPart || topicOf(p.title) == backgroundTopic || p.topic == backgroundTopic {
			return false
		}
		return slices.ContainsFunc(p.children, func(child *part) bool { return child.boxed }) ||
			p.topic == workTopic && topicOf(p.title) != workTopic
	})
	if todoList || len(topics) < 2 {
		topics = nil
	}
	listed := preferAnnounced(o.find(func(p *part) bool { return p.isTopItem() && p.number != "" && isWork(p) }))
	boxes := o.find(func(p *part) bool {
		// A to-do list has work under headings such as "Features" too.
		isTodo := todoList && !strings.Contains(strings.ToLower(p.parent.title), "criteria")
		return p.kind == itemPart && p.boxed && (p.topic != backgroundTopic || isTodo)
	})
	headings, list := series{unit: unitHeading, parts: topics}, series{unit: unitItem, parts: listed}
	checklist, bullets := series{unit: unitItem, parts: boxes, unordered: todoList}, o.bullets(todoList)
	all := []series{{unit: unitHeading, parts: preferAnnounced(numbered)}}
	prose := series{unit: unitHeading, parts: o.proseHeadings()}
	onlyChecks := !slices.ContainsFunc(boxes, func(p *part) bool { return p.topic != checkTopic })
	if len(numbered) > 0 || onlyChecks && len(prose.parts) == 0 {
		all[0].parts = o.withFileHeadings(all[0].parts)
	}
	versions := o.find(func(p *part) bool { return p.version && !todoList })
	if len(versions) > 1 {
		all = append(all, series{unit: unitHeading, parts: versions})
	}
	progress := o.progress()
	switch {
	case len(progress) > 1:
		all = append(all, series{unit: unitItem, parts: progress}, headings)
	case list.announced() && !todoList && holding(topics, listed) == 0, isPartlyBoxed(listed, boxes):
		all = append(all, list, headings, checklist, bullets)
	case len(boxes) > 0 && onlyChecks:
		// The boxes only test work that is listed elsewhere.
		headings.parts = slices.DeleteFunc(topics, func(p *part) bool { return p.topic != workTopic })
		all = append(all, headings, list, bullets, checklist)
	case list.announced() && !todoList || holding(listed, boxes) > 0:
		all = append(all, headings, list, checklist, bullets)
	default:
		all = append(all, headings, checklist, list, bullets)
	}
	// Beside headings, a table only sums them up.
	if len(numbered)+len(versions)+len(headings.parts)+len(prose.parts) == 0 {
		all = append(all, o.tableSeries())
	}
	// Where nothing else looks like work, boxes are work wherever they stand.
	all = append(all, series{unit: unitItem, parts: o.find(func(p *part) bool { return p.boxed })})
	all = append(all, prose)
	return slices.DeleteFunc(all, func(s series) bool { return len(s.parts) == 0 })
}

// withFileHeadings returns the headings under those such as "Files to modify", unless some of the numbered parts
// stand elsewhere. Then it returns those parts.
func (o *outline) withFileHeadings(numbered []*part) []*part {
	isFile := func(p *part) bool {
		return p.kind == headingPart && isWork(p) && filesHeading().MatchString(labelName(p.parent.title))
	}
	if slices.ContainsFunc(numbered, func(p *part) bool { return !isFile(p) }) {
		return numbered
	}
	return o.find(isFile)
}

// progress returns the boxes under Progress in a plan that also keeps a decision log, as Codex's do. They track all
// the work there, which the other lists only retell.
func (o *outline) progress() []*part {
	if !slices.ContainsFunc(o.parts, func(p *part) bool { return strings.EqualFold(p.title, "decision log") }) {
		return nil
	}
	return o.find(func(p *part) bool { return p.boxed && strings.EqualFold(p.parent.title, "progress") })
}

// isPartlyBoxed reports whether the only boxes are those of some items of a numbered list.
func isPartlyBoxed(listed, boxes []*part) bool {
	isUnlisted := func(p *part) bool {
		return !p.counted || !p.isTopItem() || len(within(p.parent, listed)) == len(within(p.parent, boxes))
	}
	return len(boxes) > 0 && !slices.ContainsFunc(boxes, isUnlisted)
}

// proseHeadings returns the unnumbered headings of a plan that has nothing else to make tasks of. It takes those that
// begin with an order such as "Add" and their peers, so that a document which only describes something gives no task.
func (o *outline) proseHeadings() []*part {
	orders := map[*part]int{}
	for _, p := range o.parts {
		if isWorkHeading(p) && orderHeading().MatchString(p.title) {
			orders[p.parent]++
		}
	}
	return o.find(func(p *part) bool { return isWorkHeading(p) && orders[p.parent] > 1 })
}

// isWorkHeading reports whether a part is a heading that is neither background nor about testing.
func isWorkHeading(p *part) bool {
	own := topicOf(p.title)
	return p.kind == headingPart && isWork(p) && own != backgroundTopic && own != checkTopic
}

// isWork reports whether a part may be work, by what stands above it.
func isWork(p *part) bool {
	return p.topic != backgroundTopic && (p.topic != checkTopic || p.boxed || p.hasBoxes())
}

// isChapter reports whether a numbered heading divides a document and not the work, as "1. Overview" and its peers do.
func isChapter(p *part) bool {
	const opening = 4
	peers := p.parent.children
	return p.topic != workTopic && slices.ContainsFunc(peers[:min(len(peers), opening)], func(peer *part) bool {
		return peer.kind == p.kind && peer.number != "" && !peer.hasBoxes() && topicOf(peer.title) == backgroundTopic
	})
}

// preferAnnounced keeps the parts that are announced as work, if there are any, and those that hold boxes.
func preferAnnounced(parts []*part) []*part {
	if !slices.ContainsFunc(parts, func(p *part) bool { return p.topic == workTopic }) {
		return parts
	}
	return slices.DeleteFunc(parts, func(p *part) bool { return p.topic != workTopic && !p.boxed && !p.hasBoxes() })
}

// bullets returns plain bullets, where they are announced as work or are most of the file.
func (o *outline) bullets(todoList bool) series {
	parts := o.find(func(p *part) bool { return p.isTopItem() && isWork(p) })
	listed := 0
	for _, p := range parts {
		listed += p.to - p.from
	}
	sectioned := slices.ContainsFunc(o.parts, func(p *part) bool { return p.kind == headingPart })
	if todoList || !sectioned && 2*listed > len(o.lines) {
		return series{unit: unitItem, parts: parts, unordered: todoList || o.title == nil}
	}
	return series{unit: unitItem, parts: slices.DeleteFunc(parts, func(p *part) bool { return p.topic != workTopic })}
}

// isTodoList reports whether the file calls itself a to-do list, or has the columns of a board.
func (o *outline) isTodoList() bool {
	if o.title != nil && strings.Contains(strings.ToLower(o.title.title), "plan") {
		return false
	}
	columns := o.find(func(p *part) bool { return p.kind == headingPart && columnHeading().MatchString(p.title) })
	return len(columns) > 1 || o.title != nil && todoHeading().MatchString(o.title.title)
}

// choose returns the smallest parts that are whole pieces of work and together cover all of it.
func (o *outline) choose(worded, plain []series) series {
	// Boxes that are numbered through the whole file are its tasks, whatever groups them.
	boxes := o.find(func(p *part) bool {
		return p.isTopItem() && p.boxed && !p.counted && p.word == "" && p.number != "" && !strings.Contains(p.number, ".")
	})
	hasTaskHeadings := len(worded) > 0 && isSmallWord(worded[0].unit) && worded[0].parts[0].kind == headingPart
	if len(boxes) > 1 && !hasTaskHeadings && !repeatsNumbers(boxes) {
		return series{unit: unitItem, parts: o.withPeers(boxes)}
	}
	var best series
	for _, s := range plain {
		if best.parts == nil || s.announced() && !best.announced() && !best.parts[0].boxed &&
			!best.parts[0].hasBoxes() && holding(best.parts, s.parts) == 0 {
			best = s
		}
	}
	for _, s := range worded {
		isDetail := s.parts[0].kind != headingPart &&
			(holding(best.parts, s.parts) > 1 || len(s.parts) == 1 && len(best.parts) > 1)
		if isDetail || slices.ContainsFunc(worded, func(outer series) bool { return isBetterWhole(outer, s) }) {
			continue
		}
		deeper := o.find(func(p *part) bool { return p.kind == headingPart && p.word == "" && p.number != "" })
		if !isSmallWord(s.unit) && holding(s.parts, deeper) == len(s.parts) {
			return o.subdivided(s)
		}
		return s
	}
	return best
}

// isBetterWhole reports whether the outer parts make better tasks than the inner ones inside them, because those
// leave some of the work out or are only lines.
func isBetterWhole(outer, inner series) bool {
	n := holding(outer.parts, inner.parts)
	if n == 0 || outer.unit == inner.unit {
		return false
	}
	return n < len(outer.parts) || n > 1 && outer.parts[0].kind < inner.parts[0].kind
}

func repeatsNumbers(parts []*part) bool {
	seen := map[string]bool{}
	for _, p := range parts {
		if p.number != "" && seen[p.word+p.number] {
			return true
		}
		seen[p.word+p.number] = true
	}
	return false
}

// subdivided returns the parts one level below those of a series. A part with none below it stays.
func (o *outline) subdivided(s series) series {
	sub, divided := series{unit: unitSubheading, unordered: s.unordered}, false
	for _, p := range s.parts {
		if p.kind == itemPart {
			sub.unit = unitSubitem
		}
		children := slices.DeleteFunc(slices.Clone(p.children), func(child *part) bool {
			return child.kind != p.kind || child.number == "" && !child.boxed
		})
		divided = divided || len(children) > 0
		if len(children) == 0 {
			children = []*part{p}
		}
		sub.parts = append(sub.parts, children...)
	}
	if !divided {
		return series{}
	}
	return sub
}

// outgrowsSteps reports whether a plan's Step headings are only details of larger parts: they start again in each, or
// some of those have none.
func (o *outline) outgrowsSteps() bool {
	steps := o.find(func(p *part) bool { return p.kind == headingPart && p.word == "step" })
	for _, word := range workWords() {
		groups := o.find(func(p *part) bool {
			return p.word == word && word != "step" && p.topic != backgroundTopic
		})
		n := holding(groups, steps)
		if n > 0 && n < len(groups) || n > 1 && repeatsNumbers(steps) {
			return true
		}
	}
	return false
}
