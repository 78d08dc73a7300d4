package format

import (
	"cmp"
	"slices"
	"strings"

	"lodestar/plan"
)

var (
	dependencyLabel = pattern(`(?i)^[*_]*(?:depends(?: on)?|dependenc(?:y|ies)|blocked by|requires|prerequisites?|` +
		`after)[*_]*:[*_]*|^[*_]*(?:depends on|blocked by)\b`)
	parallelWith = pattern(`(?i)\bparallel (?:with|to):?\** ([^;)]*)`)
)

// outlineLinker finds the tasks that an outline's dependency lines name.
type outlineLinker struct {
	*outlineReader
	byID index
	// numbered finds parts by their word and number, and by their number alone.
	numbered map[string][]*part
	words    map[string]bool
}

// link gives each task the dependencies that it states. If the tasks are ordered, any other follows those before it.
func (r *outlineReader) link(ordered bool) {
	k := outlineLinker{r, indexTasks(r.Tasks), map[string][]*part{}, map[string]bool{"task": true, "step": true}}
	for _, p := range r.parts {
		at := r.taskAround(p)
		isTask := at >= 0 && r.taken[at] == p
		if p.number == "" || !isTask && (p.counted || at < 0 && len(within(p, r.taken)) == 0) {
			continue
		}
		number := strings.ToLower(p.number)
		if p.word != "" {
			k.words[p.word], k.numbered[p.word+number] = true, append(k.numbered[p.word+number], p)
		}
		if isTask || p.word == "" {
			k.numbered[number] = append(k.numbered[number], p)
		}
	}
	stated := make([]bool, len(r.Tasks))
	for i := range r.Tasks {
		for _, statement := range r.statements[i] {
			stated[i] = k.linkLine(i, statement) || stated[i]
		}
		k.markParallel(i)
		if ordered && i > 0 && !stated[i] && !r.taken[i].parallel {
			r.warnPartlyFree(i)
		}
	}
	if ordered {
		r.followFileOrder(stated)
	}
}

// markParallel marks both sides of a remark such as "in parallel with Task 2" at the start of a task.
func (k *outlineLinker) markParallel(task int) {
	p := k.taken[task]
	for _, l := range k.lines[p.from:min(p.to, p.from+linesOfFields)] {
		match := parallelWith().FindStringSubmatch(l.text)
		if match == nil || l.kind == codeLine || strings.Contains(strings.ToLower(l.text), "not ") {
			continue
		}
		others, _, _ := k.references(task, tokenize(match[1]))
		for _, other := range others {
			p.parallel, k.taken[other].parallel = true, true
		}
	}
}

// linkLine adds what one statement names, and reports whether that settles what the task waits for.
func (k *outlineLinker) linkLine(task int, statement dependsLine) bool {
	t, text := &k.Tasks[task], strings.Join(statement.parts, ", ")
	t.DependsLine = cmp.Or(t.DependsLine, statement.number)
	if statement.inSentence && k.isVague(tokenize(text)) {
		k.warnProse(t, statement.number, text)
		return false
	}
	tokens, _ := splitRemarks(tokenize(text))
	if !slices.ContainsFunc(tokens, func(t token) bool { return t.kind <= wordToken && !isNone(t.text) }) {
		return strings.Trim(text, "*_ ") != ""
	}
	found, unknown, prose := k.references(task, tokens)
	for _, at := range found {
		t.DependsOn = append(t.DependsOn, k.Tasks[at].ID)
	}
	if !prose {
		t.DependsOn = append(t.DependsOn, unknown...)
	} else if !strings.Contains(t.Description, strings.TrimSpace(text)) {
		t.Description = paragraphs("**Depends on:** "+text, t.Description)
	}
	if prose && (len(found) == 0 || len(unknown) > 0) {
		k.warnProse(t, statement.number, text)
	}
	return len(found) > 0 || !prose && len(unknown) > 0
}

func (k *outlineLinker) warnProse(t *plan.Task, number int, text string) {
	k.warn(number, t.ID, codeDependencyProse,
		"%s depends on %.80q, which is not a task of this plan", t.ID, strings.TrimSpace(text))
}

// isVague reports whether tokens have other words and nothing that surely names a task, as in "2 things".
func (k *outlineLinker) isVague(tokens []token) bool {
	vague := false
	for _, t := range tokens {
		text := strings.ToLower(t.text)
		_, isID := k.byID.find(text)
		if isID || t.kind == anchorToken || k.words[strings.TrimSuffix(text, "s")] {
			return false
		}
		isNumber := strings.ContainsAny(text, "0123456789") || len(k.numbered[text]) > 0
		vague = vague || t.kind == wordToken && !t.remark && !isNumber && !isNone(text) && text != "and"
	}
	return vague
}

// references returns the other tasks that tokens name, the names that fit no task, and whether there are other words.
func (k *outlineLinker) references(task int, tokens []token) (found []int, unknown []string, prose bool) {
	// counting is set while a number would be that of a task, which it is not in "React 18".
	word, counting, ranging := "", true, false
	for _, next := range splitRanges(tokens) {
		text := strings.ToLower(next.text)
		at, isID := k.byID.find(text)
		named := []int{at}
		switch singular := strings.TrimSuffix(text, "s"); {
		case next.kind == rangeToken:
			ranging = len(found) > 0
			continue
		case next.kind == commaToken || text == "and":
			continue
		case k.words[singular]:
			word, counting = singular, true
			continue
		case isID:
		case counting && (isDigit(text[0]) || len(k.numbered[word+text]) > 0):
			named = k.tasksNumbered(task, word, text)
			if len(named) == 0 {
				unknown = append(unknown, cmp.Or(word, "task")+"-"+strings.ReplaceAll(text, ".", "-"))
			}
		case next.kind == anchorToken:
			named, unknown = nil, append(unknown, next.text)
		default:
			prose, counting, ranging = true, false, false
			continue
		}
		if ranging && len(named) > 0 {
			for between := found[len(found)-1] + 1; between < named[0] && k.fitsLinks(1); between++ {
				found = append(found, between)
			}
		}
		if k.fitsLinks(len(named)) {
			found = append(found, named...)
		}
		ranging = false
	}
	return slices.DeleteFunc(found, func(at int) bool { return at == task }), unknown, prose
}

// splitRanges makes three tokens of a word such as "1-3".
func splitRanges(tokens []token) []token {
	var split []token
	for _, t := range tokens {
		first, last, _ := strings.Cut(t.text, "-")
		if t.kind == wordToken && last != "" && isDigit(first[0]) && isDigit(last[0]) {
			split = append(split, token{kind: wordToken, text: first}, token{kind: rangeToken})
			t.text = last
		}
		split = append(split, t)
	}
	return split
}

// tasksNumbered returns the tasks that make up the part with this number, or the one that holds it. Of several such
// parts it takes the last that starts before the task that asks.
func (k *outlineLinker) tasksNumbered(task int, word, number string) []int {
	parts := k.numbered[word+number]
	if len(parts) == 0 {
		parts = k.numbered[number]
	}
	if len(parts) == 0 {
		return nil
	}
	after, _ := slices.BinarySearchFunc(parts, k.taken[task].from, func(p *part, from int) int { return p.from - from })
	p := parts[max(after-1, 0)]
	if at := k.taskAround(p); at >= 0 {
		return []int{at}
	}
	var tasks []int
	for _, inner := range within(p, k.taken) {
		tasks = append(tasks, k.taskAround(inner))
	}
	return tasks
}

// followFileOrder makes each task that states nothing wait for all the tasks before it. Neighbours that are marked
// parallel wait for the same tasks, and not for each other.
func (r *outlineReader) followFileOrder(stated []bool) {
	// ends holds the tasks so far that none waits for, and before those that the latest task could follow.
	var ends, before []string
	closed := map[string]bool{}
	for i := range r.Tasks {
		t, p := &r.Tasks[i], r.taken[i]
		if i == 0 || !p.parallel || !r.taken[i-1].parallel || r.taken[i-1].parent != p.parent {
			before = ends
		}
		waitsFor := t.DependsOn
		if stated[i] {
			r.imply(i)
		} else {
			waitsFor = before
			r.imply(i, before...)
		}
		if !r.fitsLinks(len(waitsFor)) {
			return
		}
		covered := map[string]bool{}
		for _, id := range waitsFor {
			// A finished task holds nothing back, so the next must wait for the unfinished ones itself.
			covered[id] = !t.Progress.Status.Closed() || closed[id]
		}
		if len(covered) > 0 {
			ends = slices.DeleteFunc(slices.Clone(ends), func(id string) bool { return covered[id] })
		}
		ends, closed[t.ID] = append(ends, t.ID), t.Progress.Status.Closed()
	}
}
