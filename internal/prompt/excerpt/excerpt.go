// Package excerpt chooses the shared sections of a plan that the agent on one task should read.
package excerpt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lodestar/internal/search"
	"lodestar/plan"
	"lodestar/plan/format"
)

// Excerpt is the part of a plan's shared sections that fits a budget.
type Excerpt struct {
	Text string
	// LeftOut has the headings of the sections that are missing from Text, or cut short there.
	LeftOut []string
}

// rank says how much a section matters to a task. The lowest matters most.
type rank int

const (
	cited rank = iota
	named
	constraint
	decision
	background
	other
)

type candidate struct {
	heading, text string
	rank          rank
}

// Choose quotes the sections that the tasks refer to, and then constraints, decisions and context, as far as the
// tokens go. Any other sections are quoted only if together they are short.
func Choose(sections []format.Section, tasks []*plan.Task, tokens int) Excerpt {
	const shortRest, leastWorthQuoting = 500, 60
	candidates := rankSections(sections, referencesOf(tasks))
	var restTokens int
	for _, c := range candidates {
		if c.rank == other {
			restTokens += search.Tokens(c.text)
		}
	}
	// Whole sections go in first, so that one long section cannot crowd out the short ones of its rank or below.
	quoted := make([]string, len(candidates))
	fill := func(last rank) {
		for _, mayCut := range []bool{false, true} {
			for i, c := range candidates {
				cost := search.Tokens(c.text) + 1
				switch {
				case quoted[i] != "" || c.rank > last:
				case cost <= tokens:
					quoted[i] = c.text
					tokens -= cost
				case mayCut && tokens >= leastWorthQuoting:
					quoted[i] = search.Shorten(c.text, max(tokens*2/3, leastWorthQuoting)-1)
					tokens -= search.Tokens(quoted[i]) + 1
				}
			}
		}
	}
	fill(named)
	fill(background)
	if restTokens <= min(shortRest, tokens) {
		fill(other)
	}
	var e Excerpt
	for i, c := range candidates {
		if quoted[i] != c.text {
			e.LeftOut = append(e.LeftOut, cmp.Or(c.heading, "the opening"))
		}
	}
	e.Text = strings.Join(slices.DeleteFunc(quoted, func(text string) bool { return text == "" }), "\n\n")
	return e
}

// rankSections returns the sections that have text, the most important first. A section matters at least as much as
// the one that it lies in, unless that is the title.
func rankSections(sections []format.Section, refs references) (candidates []candidate) {
	type enclosing struct {
		level int
		rank  rank
	}
	var within []enclosing
	for i, s := range sections {
		within = slices.DeleteFunc(within, func(e enclosing) bool { return e.level >= s.Level })
		r := min(refs.rank(s), rankOfHeading(s.Heading))
		for _, e := range within {
			r = min(r, e.rank)
		}
		if s.Level == 0 || i == 0 && s.Level == 1 {
			r = min(r, background)
		} else {
			within = append(within, enclosing{s.Level, r})
		}
		text := strings.TrimSpace(s.Body)
		if strings.Trim(text, "-*_ \n") == "" {
			continue
		}
		if s.Heading != "" {
			text = "**" + s.Heading + "**\n" + text
		}
		candidates = append(candidates, candidate{s.Heading, text, r})
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	return candidates
}

func rankOfHeading(heading string) rank {
	heading = strings.ToLower(heading)
	mentions := func(stems ...string) bool {
		return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(heading, stem) })
	}
	switch {
	case mentions("constraint", "requirement", "rule", "convention", "guideline", "invariant", "non-goal", "scope",
		"must", "not doing", "do not", "don't", "important", "assumption"):
		return constraint
	case mentions("decision", "design", "architecture", "approach", "strategy", "stack"):
		return decision
	case mentions("context", "background", "overview", "summary", "purpose", "goal", "problem", "motivation", "note"):
		return background
	}
	return other
}

// references is what tasks say that could point at a section.
type references struct {
	text string
	// stated is the part of the text that is given as references, in lower case.
	stated string
	// keys holds anchors with their #, and labels such as D01 or FR-3.
	keys map[string]bool
}

func referencesOf(tasks []*plan.Task) references {
	var texts, stated []string
	for _, t := range tasks {
		stated = append(stated, t.References)
		texts = append(texts, t.Title, t.Description, t.References, t.Artifacts)
		texts = append(texts, t.Acceptance...)
		for _, item := range t.Checklist {
			texts = append(texts, item.Text)
		}
	}
	refs := references{
		text: strings.Join(texts, "\n"), stated: strings.ToLower(strings.Join(stated, "\n")), keys: map[string]bool{},
	}
	for _, key := range regexp.MustCompile(`#[\pL\pN_-]+|\b[A-Z]{1,4}-?\d+\b`).FindAllString(refs.text, -1) {
		refs.keys[key] = true
	}
	return refs
}

func (refs references) rank(s format.Section) rank {
	const longestSlug, shortestName = 200, 4
	if refs.keys["#"+s.Anchor] || refs.keys["#"+plan.Slug(s.Heading, longestSlug)] {
		return cited
	}
	for line := range strings.Lines(s.Heading + "\n" + s.Body) {
		if refs.definedBy(line) {
			return cited
		}
	}
	isNamed := strings.Contains(refs.text, s.Heading) || strings.Contains(refs.stated, strings.ToLower(s.Heading))
	if isNamed && len(s.Heading) >= shortestName {
		return named
	}
	return other
}

// definedBy reports whether a line starts with one of the labels, or carries one of the anchors.
func (refs references) definedBy(line string) bool {
	_, anchor, _ := strings.Cut(line, "{#")
	anchor, _, _ = strings.Cut(anchor, "}")
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n*[]():.|`", r) })
	if len(words) > 0 && words[0] == "-" {
		words = words[1:]
	}
	return refs.keys["#"+anchor] || len(words) > 0 && refs.keys[words[0]]
}
