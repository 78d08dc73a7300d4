package format

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"lodestar/plan"
)

const defaultTag = "master"

// taskMasterTag is one list of tasks in the tagged layout.
type taskMasterTag struct {
	name string
	line int
	body *yaml.Node
}

func taskMasterTags(top *yaml.Node) []taskMasterTag {
	var tags []taskMasterTag
	for key, value := range pairs(top) {
		if lookup(value, "tasks") != nil {
			tags = append(tags, taskMasterTag{strings.TrimSpace(key.Value), key.Line, value})
		}
	}
	return tags
}

func readTaskMaster(d *draft, src *source, wanted string) {
	top, err := src.jsonDocument()
	if err != nil {
		d.fail(err)
		return
	}
	tags := taskMasterTags(top)
	// The legacy layout is one unnamed tag, which Task Master itself calls master.
	legacy := len(tags) == 0 || isKind(lookup(top, "tasks"), yaml.SequenceNode)
	if legacy {
		tags = slices.Insert(tags, 0, taskMasterTag{defaultTag, 1, top})
	}
	tag, ok := pickTag(d, tags, strings.TrimSpace(wanted))
	if !ok {
		return
	}
	list := d.record(tag.body, "a Task Master file")
	about := list.node("metadata", "meta")
	d.Title, d.Purpose = flatten(lookup(about, "projectname")), flatten(lookup(about, "description"))
	tasks := elements(list.node("tasks"))
	d.expect(len(tasks))
	for _, node := range tasks {
		readTaskMasterTask(d, node, nil)
	}
	if d.err != nil {
		return
	}
	qualifyDependencies(d)
	for i := range d.Tasks {
		if tag.body != top {
			d.Tasks[i].Labels = []string{tag.name}
		}
	}
}

func pickTag(d *draft, tags []taskMasterTag, wanted string) (taskMasterTag, bool) {
	names := make([]string, len(tags))
	for i, tag := range tags {
		names[i] = tag.name
	}
	name := cmp.Or(wanted, defaultTag)
	at := slices.Index(names, name)
	if at < 0 {
		at = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	}
	switch {
	case at < 0 && wanted != "":
		d.fail(syntaxErrorf(1, "the file has no tag %q; its tags are %s", wanted, strings.Join(names, ", ")))
		return taskMasterTag{}, false
	case len(tags) == 1:
		return tags[0], true
	case at < 0:
		d.fail(syntaxErrorf(1, "the file has no tag %q; choose one of %s with --tag", name, strings.Join(names, ", ")))
		return taskMasterTag{}, false
	}
	for i, other := range tags {
		switch {
		case i == at:
		case other.name == names[at]:
			d.fail(syntaxErrorf(other.line,
				"the tag %q is given twice, first at line %d; join the two", other.name, tags[at].line))
		case wanted == "":
			d.warn(other.line, "", codeIgnoredTag,
				"the tag %q was not read; to read it, use --tag %s", other.name, other.name)
		}
	}
	return tags[at], true
}

func readTaskMasterTask(d *draft, node *yaml.Node, parent *plan.Task) {
	if d.err != nil {
		return
	}
	r := d.record(node, "a task")
	t := r.task(r.word("id"))
	if parent != nil {
		t.Parent, t.Priority = parent.ID, parent.Priority
		if !strings.Contains(t.ID, ".") {
			t.ID = parent.ID + "." + t.ID
		}
	}
	switch r.status() {
	case "done", "verified":
		t.Progress.Status = plan.Verified
	case "cancelled":
		t.Progress.Status = plan.Cancelled
	case "ready", "todo", "deferred", "blocked":
	default:
		r.warnStatus(&t)
	}
	r.priority(&t, aroundDefault())
	t.Description = paragraphs(r.text("description"), r.text("details"))
	t.Acceptance = distinct([]string{r.text("teststrategy"), r.text("acceptancecriteria")})
	t.DependsOn, t.DependsLine = r.words("dependencies", "dependson"), r.lineOf("dependencies", "dependson")
	d.add(t)
	for _, subtask := range elements(r.node("subtasks")) {
		readTaskMasterTask(d, subtask, &t)
	}
}

// qualifyDependencies turns the sibling numbers on subtasks into full ids.
func qualifyDependencies(d *draft) {
	ix := indexTasks(d.Tasks)
	for i := range d.Tasks {
		t := &d.Tasks[i]
		for j, dep := range t.DependsOn {
			if t.Parent == "" || strings.Contains(dep, ".") {
				continue
			}
			sibling := t.Parent + "." + dep
			at, isSibling := ix.find(sibling)
			if _, isTask := ix.find(dep); isTask && (!isSibling || at == i) {
				d.warn(t.DependsLine, t.ID, codeUnknownValue,
					"%s depends on %s, which is none of its siblings; it was read as task %s", t.ID, dep, dep)
				continue
			}
			t.DependsOn[j] = sibling
		}
	}
}
