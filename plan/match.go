package plan

import (
	"slices"
	"strings"
	"unicode"
)

// Basis says what showed that a step of a file is a stored task.
type Basis string

// The bases of a match.
const (
	ByID       Basis = "id"
	ByAnchor   Basis = "anchor"
	ByTitle    Basis = "title"
	ByContent  Basis = "content"
	ByPosition Basis = "position"
)

// Pair says that a step of a file is a stored task. Both are given by their index.
type Pair struct {
	Stored, File int
	By           Basis
}

// Doubt is a stored task with progress that may be one of some steps, or none of them. All are given by their index.
type Doubt struct {
	Stored     int
	Candidates []int
}

// Matching says which steps of a file are which stored tasks. A step in no pair is new, and a task in none is gone.
type Matching struct {
	// Pairs are in the order of the file.
	Pairs  []Pair
	Doubts []Doubt
}

// Match finds the stored tasks among the steps of an edited file: by anchor, then by title and content, and then by
// their place between steps that are known. A task for which hasProgress is true is never matched by its place or its
// number alone; it is a Doubt instead. A task that no file defines is only matched with a step that has its id.
func Match(stored, file []Task, hasProgress func(*Task) bool) Matching {
	m := &matcher{stored: newSteps(stored), file: newSteps(file), hasProgress: hasProgress}
	m.pairByID(ByAnchor, func(_, f *step) bool { return f.Anchored && !numbered(f.ID) })
	m.pairUnique(ByTitle, func(s *step) string { return key(s.title, s.content, s.parent) })
	m.pairUnique(ByTitle, func(s *step) string { return key(s.title, s.content) })
	m.pairByID(ByAnchor, func(s, f *step) bool { return f.Anchored && s.title == f.title })
	m.pairUnique(ByTitle, func(s *step) string { return key(s.title, s.parent) })
	m.pairUnique(ByTitle, func(s *step) string { return s.title })
	// An anchor such as step-2 may have been renumbered with its step. It counts unless others were.
	if !slices.ContainsFunc(m.file, anchorChanged) {
		m.pairByID(ByAnchor, func(_, f *step) bool { return f.Anchored })
	}
	m.pairUnique(ByContent, func(s *step) string { return s.content })
	m.pairInOrder(ByTitle, func(s *step) string { return s.title })
	m.pairInOrder(ByPosition, func(*step) string { return "" })
	// Doubts come before the last resort, which could hide one by giving its step to another task.
	matching := Matching{Doubts: m.doubts()}
	m.pairByID(ByID, func(s, f *step) bool {
		if s.Origin == "" {
			return f.Anchored || s.title == f.title
		}
		return !hasProgress(s.Task)
	})
	for _, f := range m.file {
		if f.match != nil {
			matching.Pairs = append(matching.Pairs, Pair{Stored: f.match.index, File: f.index, By: f.by})
		}
	}
	return matching
}

// step is a stored task or a step of the file, with its texts in the form that is compared.
type step struct {
	*Task
	index                  int
	title, content, parent string
	// sharesContent is set if another step on the same side has the same content.
	sharesContent bool
	match         *step
	by            Basis
}

func newSteps(tasks []Task) []*step {
	steps := make([]*step, len(tasks))
	titles := make(map[string]string, len(tasks))
	contents := map[string]int{}
	for i := range tasks {
		t := &tasks[i]
		texts := append([]string{t.Description, t.CommitMessage}, t.Acceptance...)
		for _, item := range t.Checklist {
			texts = append(texts, item.Text)
		}
		s := &step{Task: t, index: i, title: fold(t.Title), content: fold(strings.Join(texts, " "))}
		// A step without a title is called by its number, which says nothing of what it is.
		if numbered(t.ID) && strings.Join(words(s.title), "-") == t.ID {
			s.title = ""
		}
		steps[i] = s
		titles[t.ID] = s.title
		contents[s.content]++
	}
	for _, s := range steps {
		s.parent = titles[s.Parent]
		s.sharesContent = contents[s.content] > 1
	}
	return steps
}

func fold(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

// key joins texts, or is empty if the first is.
func key(texts ...string) string {
	if texts[0] == "" {
		return ""
	}
	return strings.Join(texts, "\n")
}

// numbered reports whether an id is a number after at most one word, as 3, T003 and step-2-1 are.
func numbered(id string) bool {
	word := strings.TrimRight(id, "0123456789.-")
	return word != id && !strings.ContainsAny(word, "-._")
}

type matcher struct {
	stored, file []*step
	hasProgress  func(*Task) bool
}

func pair(s, f *step, by Basis) {
	if s.match == nil && f.match == nil {
		s.match, f.match, f.by = f, s, by
	}
}

func anchorChanged(f *step) bool {
	return f.Anchored && numbered(f.ID) && f.match != nil && f.match.ID != f.ID
}

// fromFiles returns the stored tasks that a file defines.
func (m *matcher) fromFiles() []*step {
	return slices.DeleteFunc(slices.Clone(m.stored), func(s *step) bool { return s.Origin == "" })
}

func groupBy(steps []*step, keyOf func(*step) string) map[string][]*step {
	groups := make(map[string][]*step, len(steps))
	for _, s := range steps {
		k := keyOf(s)
		groups[k] = append(groups[k], s)
	}
	return groups
}

func stepID(s *step) string { return s.ID }

// pairByID pairs the tasks and steps that share an id and are accepted.
func (m *matcher) pairByID(by Basis, accept func(s, f *step) bool) {
	inFile := groupBy(m.file, stepID)
	for _, s := range m.stored {
		if same := inFile[s.ID]; s.match == nil && len(same) > 0 && accept(s, same[0]) {
			pair(s, same[0], by)
		}
	}
}

// pairUnique pairs a task with a step where nothing else on either side has their key.
func (m *matcher) pairUnique(by Basis, keyOf func(*step) string) {
	inFile := groupBy(m.file, keyOf)
	for k, stored := range groupBy(m.fromFiles(), keyOf) {
		if k != "" && len(stored) == 1 && len(inFile[k]) == 1 {
			pair(stored[0], inFile[k][0], by)
		}
	}
}

// gap holds the tasks and the steps without a match that follow one pair.
type gap struct{ stored, file []*step }

func (m *matcher) gaps() []gap {
	gaps := make([]gap, len(m.stored)+1)
	at := 0
	for _, s := range m.fromFiles() {
		if s.match != nil {
			at = s.index + 1
		} else {
			gaps[at].stored = append(gaps[at].stored, s)
		}
	}
	at = 0
	for _, f := range m.file {
		if f.match == nil {
			gaps[at].file = append(gaps[at].file, f)
		} else if f.match.Origin != "" {
			at = f.match.index + 1
		}
	}
	return slices.DeleteFunc(gaps, func(g gap) bool { return len(g.stored) == 0 })
}

// pairInOrder pairs, in each gap, the tasks and the steps of one key if there are equally many.
func (m *matcher) pairInOrder(by Basis, keyOf func(*step) string) {
	for _, g := range m.gaps() {
		inFile := groupBy(g.file, keyOf)
		for k, stored := range groupBy(g.stored, keyOf) {
			if len(stored) != len(inFile[k]) {
				continue
			}
			for i, s := range stored {
				f := inFile[k][i]
				// A step that brings a name of its own is new, unless its words say otherwise.
				named := f.Anchored && !numbered(f.ID)
				if resembles(s, f) || !named && !m.hasProgress(s.Task) {
					pair(s, f, by)
				}
			}
		}
	}
}

// resembles reports whether words were only added to a title or only taken from it, or most of the content is left.
func resembles(s, f *step) bool {
	if s.title == f.title && (s.title != "" || s.content == f.content) {
		return true
	}
	shared, fewer, _ := sharedWords(s.title, f.title)
	if shared > 0 && shared == fewer {
		return true
	}
	shared, _, all := sharedWords(s.content, f.content)
	return !s.sharesContent && shared > 0 && 4*shared >= 3*all
}

// sharedWords counts the different words that both texts have, that the one with fewer has, and that either has.
func sharedWords(a, b string) (shared, fewer, all int) {
	inA := slices.Compact(slices.Sorted(slices.Values(words(a))))
	inB := slices.Compact(slices.Sorted(slices.Values(words(b))))
	for _, word := range inA {
		if _, found := slices.BinarySearch(inB, word); found {
			shared++
		}
	}
	return shared, min(len(inA), len(inB)), len(inA) + len(inB) - shared
}

// doubts finds the tasks with progress and no match for which a new step has the title, the id or the place.
func (m *matcher) doubts() (doubts []Doubt) {
	const most = 5
	fresh := slices.DeleteFunc(slices.Clone(m.file), func(f *step) bool { return f.match != nil })
	byID := groupBy(fresh, stepID)
	byTitle := groupBy(fresh, func(f *step) string { return f.title })
	for _, g := range m.gaps() {
		for _, s := range g.stored {
			doubt := Doubt{Stored: s.index}
			for _, group := range [][]*step{byTitle[s.title], byID[s.ID], g.file} {
				for _, f := range group[:min(len(group), most)] {
					if !slices.Contains(doubt.Candidates, f.index) {
						doubt.Candidates = append(doubt.Candidates, f.index)
					}
				}
			}
			if len(doubt.Candidates) > 0 && m.hasProgress(s.Task) {
				doubts = append(doubts, doubt)
			}
		}
	}
	return doubts
}
