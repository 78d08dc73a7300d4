package format

import (
	"fmt"
	"strconv"
	"strings"

	"lodestar/plan"
)

// WriteSpec writes tasks, in the order given, as a spec.yaml that Read gives back. Leases, commits, times and uids are
// not part of a spec. It fails if an id is invalid or repeated.
func WriteSpec(project, defaultBranch string, tasks []plan.Task) ([]byte, error) {
	var w specWriter
	w.line("project:")
	w.line("  name: ", quote(project))
	w.text("  default_branch", defaultBranch)
	if len(tasks) == 0 {
		w.line("tasks: {}")
		return w, nil
	}
	w.line("tasks:")
	ix := indexTasks(tasks)
	for i := range tasks {
		if err := plan.CheckID(tasks[i].ID); err != nil {
			return nil, fmt.Errorf("write spec: %w", err)
		}
		if first, _ := ix.find(tasks[i].ID); first != i {
			return nil, fmt.Errorf("write spec: two tasks have the id %q", tasks[i].ID)
		}
		w.task(&tasks[i])
	}
	return w, nil
}

// quote writes a YAML string. Go's escapes are all YAML's too, and unlike yaml.v3 they cover the non-breaking space,
// which the reader would tidy away.
func quote(text string) string { return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD")) }

type specWriter []byte

func (w *specWriter) line(parts ...string) {
	for _, part := range parts {
		*w = append(*w, part...)
	}
	*w = append(*w, '\n')
}

func (w *specWriter) text(key, value string) {
	if value != "" {
		w.line(key, ": ", quote(value))
	}
}

func (w *specWriter) list(key string, values []string) {
	if len(values) > 0 {
		w.line(key, ":")
	}
	for _, value := range values {
		w.line("      - ", quote(value))
	}
}

func (w *specWriter) task(t *plan.Task) {
	w.line("  ", quote(t.ID), ":")
	w.text("    title", t.Title)
	w.text("    source_id", t.SourceID)
	w.text("    description", t.Description)
	w.list("    acceptance_criteria", t.Acceptance)
	w.text("    parent", t.Parent)
	w.list("    depends_on", t.DependsOn)
	w.list("    labels", t.Labels)
	w.list("    locks", t.Locks)
	w.line("    priority: ", strconv.Itoa(t.Priority))
	w.line("    status: ", string(t.Progress.Status))
	w.text("    reason", t.Progress.Reason)
	w.text("    commit_message", t.CommitMessage)
	w.text("    references", t.References)
	w.text("    artifacts", t.Artifacts)
	w.text("    rollback", t.Rollback)
	if len(t.Checklist) > 0 {
		w.line("    checklist:")
	}
	for _, item := range t.Checklist {
		w.line("      - text: ", quote(item.Text))
		w.line("        kind: ", string(item.Kind))
		w.line("        state: ", string(item.State))
		w.text("        reason", item.Reason)
	}
}
