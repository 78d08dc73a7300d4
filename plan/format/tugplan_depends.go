package format

import (
	"cmp"
	"slices"
	"strings"
)

// linker turns dependency lines into dependencies, once every step is known.
type linker struct {
	*tugplanReader
	ids    index
	family family
}

func (r *tugplanReader) link() {
	if r.err != nil {
		return
	}
	k := linker{tugplanReader: r, ids: indexTasks(r.Tasks)}
	k.family = newFamily(r.Tasks, k.ids)
	for i, s := range slices.Backward(r.steps) {
		r.numbers[strings.ToLower(s.number)] = i
	}
	for i, s := range r.steps {
		var kept []string
		for _, l := range s.depends {
			if text := strings.Join(l.parts, " "); !k.linkLine(i, l.number, text) {
				kept = append(kept, "**Depends on:** "+text)
			}
		}
		if len(kept) > 0 {
			r.Tasks[i].Description = paragraphs(append(kept, r.Tasks[i].Description)...)
		}
	}
}

// linkLine adds the dependencies on one line to a task, and reports whether they are all that the line says.
func (k *linker) linkLine(task, number int, text string) bool {
	t := &k.Tasks[task]
	t.DependsLine = cmp.Or(t.DependsLine, number)
	stated, remarks := splitRemarks(tokenize(text))
	// Among other words, "Step 4" may well be a step of another plan.
	isProse := func(t token) bool { return t.kind == wordToken && !isFiller(t.text) && !k.isReference(t.text) }
	prose := slices.ContainsFunc(stated, isProse)
	before := len(t.DependsOn)
	if !k.addReferences(task, stated, !prose) || prose {
		read := "no dependency was taken from it; name steps by anchor, as in #step-1"
		if added := t.DependsOn[before:]; len(added) > 0 {
			read = "it was read as " + strings.Join(added[:min(len(added), 12)], ", ")
		}
		k.warn(number, t.ID, codeDependencyProse, "the dependency line of %s holds prose, %.80q: %s", t.ID, text, read)
		return false
	}
	linked := map[string]bool{}
	for _, id := range t.DependsOn[before:] {
		linked[strings.ToLower(id)] = true
	}
	var mentioned []string
	for _, remark := range remarks {
		if _, ok := k.ids.find(remark.text); ok && remark.kind == anchorToken && !linked[strings.ToLower(remark.text)] {
			mentioned = append(mentioned, "#"+remark.text)
		}
	}
	if len(mentioned) > 0 {
		k.warn(number, t.ID, codeDependencyProse,
			"%s does not depend on %s, which its dependency line mentions only in a remark",
			t.ID, strings.Join(distinct(mentioned), ", "))
	}
	return len(remarks) == 0
}

// splitRemarks separates the statement on a line from what is in brackets or follows a "none".
func splitRemarks(tokens []token) (stated, remarks []token) {
	if len(tokens) > 0 && tokens[0].kind == wordToken && isNone(tokens[0].text) {
		return nil, tokens[1:]
	}
	for _, t := range tokens {
		if t.remark {
			remarks = append(remarks, t)
		} else {
			stated = append(stated, t)
		}
	}
	// With nothing outside them, the brackets are only punctuation.
	if len(stated) == 0 {
		return remarks, nil
	}
	return stated, remarks
}

func isFiller(word string) bool {
	rest, step := cutStepWord(word)
	return step && (rest == "" || strings.EqualFold(rest, "s")) || strings.EqualFold(word, "and")
}

// isReference reports whether a word names a step without a "#", as "step-2", "2" and "1-3" do.
func (k *linker) isReference(word string) bool {
	_, isID := k.ids.find(word)
	_, isNumber := k.numbers.find(word)
	number, _ := cutPrefixFold(word, "step-")
	return isID || isNumber || number != "" && isDigit(number[0])
}

// addReferences adds the anchors and ranges among tokens, and the bare references too if asked. It reports false if a
// range could not be followed.
func (k *linker) addReferences(task int, tokens []token, bare bool) bool {
	t := &k.Tasks[task]
	previous, ranging, ok := "", false, true
	for _, next := range tokens {
		var first, last string
		switch {
		case next.kind == rangeToken:
			ranging = previous != ""
			continue
		case next.kind == wordToken && isFiller(next.text) && !strings.EqualFold(next.text, "and"):
			continue
		case next.kind == anchorToken:
			first = k.anchored(next.text)
		case next.kind == wordToken && bare && !isFiller(next.text):
			first, last = k.named(next.text)
		default:
			previous, ranging = "", false
			continue
		}
		if ranging {
			ok = k.addBetween(task, previous, first) && ok
		}
		t.DependsOn, previous, ranging = append(t.DependsOn, first), first, false
		if last != "" {
			ok = k.addBetween(task, first, last) && ok
			t.DependsOn = append(t.DependsOn, last)
		}
	}
	return ok
}

// anchored returns the id that an anchor stands for, forgiving "#step-2.1" for "#step-2-1".
func (k *linker) anchored(anchor string) string {
	for _, id := range []string{anchor, strings.ReplaceAll(anchor, ".", "-")} {
		if _, ok := k.ids.find(id); ok {
			return id
		}
	}
	return anchor
}

// named returns the id that a bare reference stands for, or the two ends of a range such as "1-3".
func (k *linker) named(word string) (first, last string) {
	if at, ok := k.numbers.find(word); ok {
		return k.Tasks[at].ID, ""
	}
	if _, isID := k.ids.find(word); isID || !isDigit(word[0]) {
		return k.anchored(word), ""
	}
	if from, to, ok := strings.Cut(word, "-"); ok && !strings.Contains(to, "-") && to != "" {
		first, _ = k.named(from)
		last, _ = k.named(to)
		return first, last
	}
	return stepID(word), ""
}

// addBetween adds the steps strictly between two others in the file. It leaves out substeps that their parent stands
// for, and the task's own family.
func (k *linker) addBetween(task int, first, last string) bool {
	from, knownFrom := k.ids.find(first)
	to, knownTo := k.ids.find(last)
	if !knownFrom || !knownTo || !k.fitsLinks(max(to-from, 0)) {
		return true // reported as an unknown dependency, or as too large
	}
	depth := max(k.steps[from].depth, k.steps[to].depth)
	for at := from + 1; at < to; at++ {
		related := at == task || k.family.isAncestor(at, task) || k.family.isAncestor(task, at)
		if !related && k.steps[at].depth <= depth && !k.family.isAncestor(at, to) {
			k.Tasks[task].DependsOn = append(k.Tasks[task].DependsOn, k.Tasks[at].ID)
		}
	}
	return from <= to
}
