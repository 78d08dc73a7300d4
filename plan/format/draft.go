package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lodestar/plan"
)

// The codes of the warnings.
const (
	codeNearStep        = "near_step"
	codeDependencyProse = "dependency_prose"
	codeStrayCheckboxes = "stray_checkboxes"
	codeStrayDependency = "stray_dependency"
	codeNoDependencies  = "no_dependencies"
	codeUnclosedBlock   = "unclosed_block"
	codeDroppedLink     = "dropped_link"
	codeIgnoredTag      = "ignored_tag"
	codeUnknownKey      = "unknown_key"
	codeUnknownValue    = "unknown_value"
	codeDuplicateKey    = "duplicate_key"
	codeMissingTitle    = "missing_title"
	codeAssumedEncoding = "assumed_encoding"
	codeNotWork         = "not_work"
)

// maxLinks bounds the dependencies that ranges and groups expand to, which can grow with the square of a file.
const maxLinks = 10 * plan.MaxTasks

// maxItems bounds a checklist. Past it the short ids have long run out, and finding each item one is slow.
const maxItems = 100_000

// maxWarnings bounds the warnings, each of which can be far longer than its cause.
const maxWarnings = 2 * plan.MaxTasks

// draft is a document being read. Until finish, tasks have the ids and links that the file gave them.
type draft struct {
	Document
	// implied holds, by task position, the dependencies that follow from order and are not stated.
	implied map[int][]string
	links   int
	// err is the first failure. Readers carry on cheaply past it, so that they need not check every step.
	err error
}

func (d *draft) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *draft) warn(line int, task, code, format string, args ...any) {
	if len(d.Diagnostics) >= maxWarnings {
		d.fail(fmt.Errorf("the plan is %w: it has more than %d warnings", plan.ErrTooLarge, maxWarnings))
		return
	}
	if task != "" {
		task = plan.MapID(task)
	}
	d.Diagnostics = append(d.Diagnostics, plan.Diagnostic{
		Severity: plan.Warning, Code: code, Line: line, Task: task, Message: fmt.Sprintf(format, args...),
	})
}

func newTask(id string, line int) plan.Task {
	return plan.Task{ID: id, Line: line, Priority: plan.DefaultPriority, Progress: plan.Progress{Status: plan.Ready}}
}

// fits reports whether reading may go on to a plan of this many tasks.
func (d *draft) fits(tasks int) bool {
	if tasks > plan.MaxTasks {
		d.fail(fmt.Errorf("the plan is %w: it has more than %d tasks", plan.ErrTooLarge, plan.MaxTasks))
	}
	return d.err == nil
}

// expect makes room for this many tasks, since growing the list would hold it twice.
func (d *draft) expect(tasks int) {
	d.Tasks = slices.Grow(d.Tasks, min(tasks, plan.MaxTasks))
}

// fitsLinks reports whether reading may go on with this many more expanded dependencies.
func (d *draft) fitsLinks(links int) bool {
	d.links += links
	if d.links > maxLinks {
		d.fail(fmt.Errorf("the plan is %w: it has more than %d dependencies", plan.ErrTooLarge, maxLinks))
	}
	return d.err == nil
}

func (d *draft) add(t plan.Task) {
	if len(t.ID) > plan.MaxIDBytes {
		d.fail(fmt.Errorf("line %d: %w", t.Line, plan.CheckID(t.ID)))
	}
	if len(t.DependsOn) > plan.MaxTasks {
		d.fail(fmt.Errorf("line %d: the task is %w: it has more than %d dependencies",
			t.Line, plan.ErrTooLarge, plan.MaxTasks))
	}
	if len(t.Checklist) > maxItems {
		d.fail(fmt.Errorf("line %d: the task is %w: it has more than %d checklist items",
			t.Line, plan.ErrTooLarge, maxItems))
	}
	if d.fits(len(d.Tasks) + 1) {
		d.Tasks = append(d.Tasks, t)
	}
}

func (d *draft) finish(opts Options) (*Document, error) {
	if d.err != nil {
		return nil, d.err
	}
	d.dropDeadlocks(d.resolveLinks())
	if opts.Sequential {
		d.followSiblings()
	}
	for i := range d.Tasks {
		t := &d.Tasks[i]
		if singleLine(t.Title) == "" {
			d.supplyTitle(t)
		}
		dropControls(t)
		t.Order, t.Labels, t.Locks = i+1, distinct(t.Labels), distinct(t.Locks)
		t.Checklist.Identify()
	}
	d.Title = singleLine(d.Title)
	d.addImplied()
	d.mapIDs()
	d.Diagnostics = append(d.Diagnostics, plan.Check(d.Tasks)...)
	plan.SortDiagnostics(d.Diagnostics)
	return &d.Document, nil
}

// supplyTitle takes a missing title from the description, which is all that some tools write for a subtask.
func (d *draft) supplyTitle(t *plan.Task) {
	first, rest, _ := strings.Cut(strings.TrimSpace(t.Description), "\n")
	t.Title, t.Description = strings.TrimSpace(singleLine(first)), strings.TrimSpace(rest)
	if t.Title == "" {
		d.warn(t.Line, t.ID, codeMissingTitle, "%s has no title, so its id stands for one", t.ID)
		t.Title = cmp.Or(singleLine(t.ID), plan.MapID(t.ID))
	}
}

func (d *draft) mapIDs() {
	for i := range d.Tasks {
		t := &d.Tasks[i]
		if id := plan.MapID(t.ID); id != t.ID {
			t.ID, t.SourceID = id, singleLine(t.ID)
		}
		if t.Parent != "" {
			t.Parent = plan.MapID(t.Parent)
		}
		for j, dep := range t.DependsOn {
			t.DependsOn[j] = plan.MapID(dep)
		}
	}
}

// distinct removes empty and repeated values in place, and returns nil if none is left.
func distinct(values []string) []string {
	seen := map[string]bool{"": true}
	kept := values[:0]
	for _, value := range values {
		if !seen[value] {
			seen[value] = true
			kept = append(kept, value)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string { return strings.Join(distinct(texts), "\n\n") }

// count words a number of things, such as "2 checkboxes".
func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
