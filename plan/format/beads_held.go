package format

import (
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"lodestar/plan"
)

// takeRecordType removes the key with which an export says what a line holds, and returns its value: "issue" if there
// is none. The key is matched as written, since folded it is an issue's own "type".
func takeRecordType(node *yaml.Node) string {
	for i := 0; isKind(node, yaml.MappingNode) && i < len(node.Content); i += 2 {
		if strings.EqualFold(node.Content[i].Value, "_type") && !isNull(node.Content[i+1]) {
			kind := fold(node.Content[i+1].Value)
			node.Content = slices.Delete(node.Content, i, i+2)
			return kind
		}
	}
	if hasExportMark(node) && lookup(node, "id") == nil {
		return "header"
	}
	return "issue"
}

// hasExportMark reports whether a record has a key that beads' export adds to its lines.
func hasExportMark(node *yaml.Node) bool {
	for key := range pairs(node) {
		if strings.EqualFold(key.Value, "_type") || strings.EqualFold(key.Value, "_schema") {
			return true
		}
	}
	return false
}

// holdUnoffered holds an issue that beads would not offer as ready work, whatever its status says.
func (b *beadsReader) holdUnoffered(t *plan.Task, r record) {
	switch {
	case r.flag("istemplate"):
		hold(t, "a template in beads")
		b.holdsChildren[strings.ToLower(t.ID)] = true
	case isDeferred(r):
		hold(t, strings.TrimSuffix("deferred in beads until "+r.word("deferuntil"), " until "))
		b.holdsChildren[strings.ToLower(t.ID)] = true
	case r.flag("pinned"):
		hold(t, "pinned in beads")
	}
}

// isDeferred reports whether an issue is put off, for good or until a time that has not come.
func isDeferred(r record) bool {
	until := r.word("deferuntil")
	if until == "" {
		return r.status() == "deferred"
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if at, err := time.Parse(layout, until); err == nil {
			return at.After(time.Now())
		}
	}
	r.draft.warn(r.lineOf("deferuntil"), r.word("id"), codeUnknownValue,
		"%s is deferred until %.40q, which is not a time; it is held as todo", r.word("id"), until)
	return true
}

func (b *beadsReader) holdChildren() {
	for i := range b.Tasks {
		if t := &b.Tasks[i]; b.holdsChildren[strings.ToLower(t.Parent)] {
			hold(t, "part of "+t.Parent+", which is deferred or a template in beads")
		}
	}
}

// hold keeps an open task from being claimed until someone makes it ready.
func hold(t *plan.Task, reason string) {
	if !t.Progress.Status.Closed() {
		t.Progress.Status, t.Progress.Reason = plan.Todo, reason
	}
}
