package format

import (
	"cmp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"lodestar/internal/textfile"
	"lodestar/plan"
)

// planFront is the YAML at the top of a Markdown file.
type planFront struct {
	text string
	node *yaml.Node
	err  error
}

func parsePlanFront(text string) planFront {
	text = plainSpaces(text)
	f := planFront{text: text[:len(text)-len(withoutFrontMatter(text))]}
	if f.text != "" {
		f.node, f.err = textfile.ParseYAML(strings.TrimSuffix(strings.TrimRight(f.text, " \t\n"), "---"))
	}
	return f
}

// hasTodos reports whether the front matter lists the tasks, as Cursor's does, or is broken and seems meant to.
func (f planFront) hasTodos() bool {
	if f.err != nil {
		return strings.Contains(f.text, "\ntodos:\n")
	}
	return len(elements(lookup(f.node, "todos"))) > 0
}

func readTodos(d *draft, f planFront) {
	if f.err != nil {
		d.fail(f.err)
		return
	}
	for i, node := range elements(lookup(f.node, "todos")) {
		t := newTask("task-"+strconv.Itoa(i+1), node.Line)
		if node.Kind == yaml.ScalarNode {
			t.Description = flatten(node)
		} else {
			readTodo(d.record(node, "a todo"), &t)
		}
		d.supplyTitle(&t)
		d.imply(i)
		if i > 0 && len(t.DependsOn) == 0 && d.err == nil {
			d.imply(i, d.Tasks[i-1].ID)
		}
		d.add(t)
	}
}

func readTodo(todo record, t *plan.Task) {
	if id := todo.word("id"); id != "" {
		t.ID, t.Anchored = id, true
	}
	t.Description = todo.text("content", "title")
	t.DependsOn = todo.words("dependencies", "dependson")
	if len(t.DependsOn) > 0 {
		t.DependsLine = todo.lineOf("dependencies", "dependson")
	}
	switch plan.Status(todo.status()) {
	case plan.Verified, plan.Done:
		t.Progress.Status = plan.Verified
	case plan.Cancelled:
		t.Progress.Status = plan.Cancelled
	case plan.Ready, plan.Todo:
	default:
		todo.warnStatus(t)
	}
}

// readPlanFront takes what the front matter says of the whole plan.
func readPlanFront(d *draft, f planFront) {
	text := func(key string) string { return flatten(lookup(f.node, key)) }
	d.Title = cmp.Or(text("name"), text("title"), d.Title)
	d.Purpose = cmp.Or(text("overview"), d.Purpose)
	if stateNamed(text("status")) != plan.Completed || d.Reading.Unit == unitTodo {
		return
	}
	for i := range d.Tasks {
		if t := &d.Tasks[i]; len(t.Checklist.Unfinished()) == 0 {
			t.Progress.Status = plan.Verified
		}
	}
}
