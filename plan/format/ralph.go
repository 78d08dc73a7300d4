package format

import (
	"cmp"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"lodestar/plan"
)

// ralphStories returns the list of stories in a prd.json, or nil if the value is not one.
func ralphStories(top *yaml.Node) *yaml.Node {
	if stories := cmp.Or(lookup(top, "userstories"), lookup(top, "stories")); stories != nil {
		return stories
	}
	// Other tools' lists have these names too, so the first entry has to look like a story.
	for _, list := range []*yaml.Node{top, lookup(top, "tasks"), lookup(top, "features"), lookup(top, "items")} {
		if !isKind(list, yaml.SequenceNode) || len(list.Content) == 0 {
			continue
		}
		first := list.Content[0]
		hasSteps := lookup(first, "steps") != nil && lookup(first, "status") == nil
		if lookup(first, "subtasks") == nil && (lookup(first, "passes") != nil || hasSteps) {
			return list
		}
	}
	return nil
}

func readRalph(d *draft, src *source) {
	top, err := src.jsonDocument()
	if err != nil {
		d.fail(err)
		return
	}
	stories := ralphStories(top)
	if stories == nil && isKind(top, yaml.SequenceNode) {
		stories = top
	}
	if stories == nil {
		d.fail(syntaxErrorf(1, `a prd.json needs a list of "userStories"`))
		return
	}
	name := cmp.Or(lookup(top, "project"), lookup(top, "projectname"), lookup(top, "name"), lookup(top, "title"))
	d.Title, d.Purpose = flatten(cmp.Or(lookup(name, "name"), name)), flatten(lookup(top, "description"))
	for _, story := range elements(stories) {
		if d.err != nil {
			return
		}
		readStory(d, d.record(story, "a story"))
	}
	slices.SortStableFunc(d.Tasks, func(a, b plan.Task) int { return cmp.Compare(a.Priority, b.Priority) })
	statesDependencies := slices.ContainsFunc(d.Tasks, func(t plan.Task) bool { return len(t.DependsOn) > 0 })
	if !statesDependencies {
		chainStories(d)
	}
}

func readStory(d *draft, r record) {
	id := r.word("id")
	t := r.task(cmp.Or(id, "story-"+strconv.Itoa(len(d.Tasks)+1)))
	t.Anchored = id != ""
	if storyPasses(r, &t) {
		t.Progress.Status = plan.Verified
	}
	r.priority(&t, aroundDefault())
	t.Description = paragraphs(r.text("description", "story"), r.text("technicalnotes"), r.text("notes"))
	t.Acceptance = append(r.texts("acceptancecriteria", "acceptance", "criteria"), r.texts("steps")...)
	t.Labels = append(r.words("labels", "tags"), r.word("category"))
	links := []string{"dependson", "dependencies", "blockedby"}
	t.DependsOn, t.DependsLine = r.words(links...), r.lineOf(links...)
	d.add(t)
}

// storyPasses reports whether a story is finished, by its flag or else by its status.
func storyPasses(r record, t *plan.Task) bool {
	flags := []string{"passes", "passed", "complete", "completed", "done"}
	switch word := r.word(flags...); {
	case r.flag(flags...):
		return true
	case word == "":
		return r.status() == "done" || r.status() == "verified"
	case !slices.Contains([]string{"false", "no", "0"}, fold(word)):
		r.draft.warn(r.lineOf(flags...), t.ID, codeUnknownValue,
			"%s passes %.40q, which is neither true nor false; it was read as false", t.ID, word)
	}
	return false
}

// chainStories makes each story follow the one before, as Ralph works on one at a time. A story that already passes
// holds nothing back, so the one after it also follows the last that is open.
func chainStories(d *draft) {
	var previous, lastOpen string
	for i := range d.Tasks {
		t := &d.Tasks[i]
		follows := []string{previous}
		if !t.Progress.Status.Closed() {
			follows = append(follows, lastOpen)
			lastOpen = t.ID
		}
		d.imply(i, distinct(follows)...)
		previous = t.ID
	}
}
