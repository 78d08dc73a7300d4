package format

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"lodestar/internal/textfile"
	"lodestar/plan"
)

func readSpec(d *draft, src *source) {
	parse := func() (*yaml.Node, error) { return textfile.ParseYAML(src.text) }
	if looksLikeJSON(src.text) {
		parse = src.jsonDocument
	}
	top, err := parse()
	if err != nil {
		d.fail(err)
		return
	}
	spec := d.record(top, "a spec")
	if project := spec.node("project"); isKind(project, yaml.MappingNode) {
		about := d.record(project, "the project")
		d.Title, d.Purpose = about.text("name"), about.text("description", "purpose")
	} else {
		d.Title = flatten(project)
	}
	if tasks := spec.node("tasks"); isKind(tasks, yaml.MappingNode) {
		d.fits(len(tasks.Content) / 2)
		d.expect(len(tasks.Content) / 2)
		for key, value := range pairs(tasks) {
			readSpecTask(d, key, value)
		}
	} else {
		for _, value := range elements(tasks) {
			readSpecTask(d, nil, value)
		}
	}
	labelFeatures(d, spec.node("features"))
	spec.warnUnread("", "version")
	d.dropDangling(false)
	d.unblockWaiting()
}

// readSpecTask reads one task. Its key is nil where the tasks are a list.
func readSpecTask(d *draft, key, value *yaml.Node) {
	if d.err != nil {
		return
	}
	r := d.record(value, "a task")
	id := r.word("id")
	if key != nil {
		inner := id
		id, r.line = r.scalar("tasks", key), key.Line
		if inner != "" && !strings.EqualFold(inner, id) {
			d.warn(r.lineOf("id"), id, codeUnknownValue, "the id %.40q was ignored: the task's key is %q", inner, id)
		}
	}
	t := r.task(id)
	switch status := r.status(); {
	case status == statusDeleted:
		d.Skipped = append(d.Skipped, id)
		return
	case slices.Contains(plan.Statuses(), plan.Status(status)):
		t.Progress.Status = plan.Status(status)
	default:
		r.warnStatus(&t)
	}
	r.priority(&t, aroundDefault())
	t.SourceID, t.Parent, t.Progress.Reason = r.text("sourceid"), r.word("parent"), r.text("reason")
	t.DependsOn, t.DependsLine = r.words("dependson", "dependencies"), r.lineOf("dependson", "dependencies")
	t.Labels, t.Acceptance = r.words("labels", "tags"), r.texts("acceptancecriteria", "acceptance")
	for _, lock := range r.texts("locks") {
		t.Locks = append(t.Locks, strings.TrimSpace(lock))
	}
	t.Description, t.CommitMessage = r.text("description"), r.text("commitmessage")
	t.References = cmp.Or(r.text("references"), requirements(r.node("prd")))
	t.Artifacts, t.Rollback = r.text("artifacts"), r.text("rollback")
	for _, item := range elements(r.node("checklist")) {
		t.Checklist = append(t.Checklist, readSpecItem(d, id, item))
	}
	r.warnUnread(id, "createdat", "updatedat", "completedby", "completedat", "verifiedby", "verifiedat")
	d.add(t)
}

// requirements words a "prd" block, which points at the requirements that a task came from.
func requirements(prd *yaml.Node) string {
	places := []string{flatten(lookup(prd, "source"))}
	for _, ref := range elements(lookup(prd, "refs")) {
		places = append(places, flatten(cmp.Or(lookup(ref, "anchor"), ref)))
	}
	return paragraphs(strings.Join(distinct(places), " "), flatten(lookup(prd, "excerpt")))
}

func readSpecItem(d *draft, task string, node *yaml.Node) plan.Item {
	item := plan.Item{Kind: plan.KindTask, State: plan.Open}
	if lookup(node, "text") == nil {
		item.Text = flatten(node)
		return item
	}
	r := d.record(node, "a checklist item")
	item.Text, item.Reason = r.text("text"), r.text("reason")
	item.Kind = oneOf(r, task, "kind", plan.KindTask, plan.KindTest, plan.KindCheckpoint)
	item.State = oneOf(r, task, "state", plan.ItemStates()...)
	if item.State == plan.Deferred {
		item.Reason = cmp.Or(item.Reason, deferredInFile)
	}
	r.warnUnread(task, "id")
	return item
}

// oneOf returns the choice that a record's field names. The first is the default.
func oneOf[T ~string](r record, task, name string, choices ...T) T {
	word := r.word(name)
	at := slices.IndexFunc(choices, func(choice T) bool { return fold(string(choice)) == fold(word) })
	if at < 0 && word != "" {
		r.draft.warn(r.lineOf(name), task, codeUnknownValue,
			"the %s %.40q is not one of %v; it was read as %s", name, word, choices, choices[0])
	}
	return choices[max(at, 0)]
}

// labelFeatures makes each feature a label on its tasks.
func labelFeatures(d *draft, features *yaml.Node) {
	r := d.record(features, `"features"`)
	ix, deleted := indexTasks(d.Tasks), d.deleted()
	for name := range pairs(features) {
		for _, id := range r.words(fold(name.Value)) {
			if at, ok := ix.find(id); ok {
				d.Tasks[at].Labels = append(d.Tasks[at].Labels, strings.TrimSpace(name.Value))
			} else if !deleted[strings.ToLower(id)] {
				d.warn(name.Line, "", codeDroppedLink, "the feature %q lists %q, which is not a task", name.Value, id)
			}
		}
	}
}
