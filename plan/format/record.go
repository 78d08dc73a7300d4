package format

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"lodestar/plan"
)

// record is a JSON object or a YAML mapping, read leniently. Its methods take folded keys, with any synonyms. A value
// that makes no sense fails the draft.
type record struct {
	draft  *draft
	line   int
	fields map[string]*recordField
}

type recordField struct {
	key, value *yaml.Node
	read       bool
}

// record reads a node as a record; what names it in a message. A null is an empty record.
func (d *draft) record(node *yaml.Node, what string) record {
	r := record{draft: d, line: 1, fields: map[string]*recordField{}}
	if node != nil {
		r.line = node.Line
	}
	if !isNull(node) && node.Kind != yaml.MappingNode {
		d.fail(syntaxErrorf(r.line,
			"%s must have keys and values, such as a title, but is %s", what, describeNode(node)))
	}
	r.collect(node, false)
	return r
}

func (r record) collect(node *yaml.Node, merged bool) {
	var merges []*yaml.Node
	for key, value := range pairs(node) {
		name := fold(key.Value)
		switch earlier := r.fields[name]; {
		case key.Tag == "!!merge":
			merges = append(merges, elements(value)...)
		case earlier == nil:
			r.fields[name] = &recordField{key: key, value: value}
		case merged || sameValue(earlier.value, value):
		case name == "tasks" || name == "subtasks":
			r.draft.fail(syntaxErrorf(key.Line,
				"%q is given twice, first at line %d; join the two", key.Value, earlier.key.Line))
		default:
			r.draft.warn(key.Line, "", codeDuplicateKey,
				"%q is given twice; the value at line %d was dropped", key.Value, earlier.key.Line)
			earlier.key, earlier.value = key, value
		}
	}
	for _, base := range merges {
		r.collect(base, true)
	}
}

// find returns the first of the fields that has a value, or an empty field at the record's line.
func (r record) find(names ...string) recordField {
	for _, name := range names {
		if f := r.fields[name]; f != nil {
			f.read = true
			if !isNull(f.value) || f.value.Style == yaml.DoubleQuotedStyle {
				return *f
			}
		}
	}
	return recordField{key: &yaml.Node{Line: r.line}}
}

func (r record) node(names ...string) *yaml.Node { return r.find(names...).value }

func (r record) lineOf(names ...string) int { return r.find(names...).key.Line }

// text returns free text. Only double quotes in YAML keep the spaces around it.
func (r record) text(names ...string) string { return flatten(r.node(names...)) }

// texts returns a list of free texts.
func (r record) texts(names ...string) []string {
	var texts []string
	for _, element := range elements(r.node(names...)) {
		texts = append(texts, flatten(element))
	}
	return texts
}

func (r record) scalar(key string, node *yaml.Node) string {
	if isNull(node) {
		return ""
	}
	if node.Kind != yaml.ScalarNode {
		r.draft.fail(syntaxErrorf(node.Line, "%q needs a plain value here, not %s", key, describeNode(node)))
	}
	return strings.TrimSpace(flatten(node))
}

// word returns a single value, such as an id or a status.
func (r record) word(names ...string) string {
	f := r.find(names...)
	if members := elements(f.value); len(members) <= 1 && isKind(f.value, yaml.SequenceNode) {
		f.value = append(members, nil)[0]
	}
	return r.scalar(f.key.Value, f.value)
}

// words returns a list of ids or labels. A single value may hold several, between commas.
func (r record) words(names ...string) []string {
	f := r.find(names...)
	var words []string
	for _, element := range elements(f.value) {
		words = append(words, r.scalar(f.key.Value, element))
	}
	if isKind(f.value, yaml.ScalarNode) && len(words) == 1 {
		words = splitCommas(words[0])
	}
	return words
}

func splitCommas(text string) []string {
	words := strings.Split(text, ",")
	for i := range words {
		words[i] = strings.TrimSpace(words[i])
	}
	return distinct(words)
}

func (r record) flag(names ...string) bool {
	return slices.Contains([]string{"true", "yes", "1"}, fold(r.word(names...)))
}

// task starts a task with the record's title. It fails the draft if there is no id.
func (r record) task(id string) plan.Task {
	if id == "" {
		r.draft.fail(syntaxErrorf(r.line, "the task has no id"))
	}
	t := newTask(id, r.line)
	t.Title, t.Anchored = r.text("title", "name"), true
	return t
}

// priority sets a task's priority from a number, "P1" or a word, if the record has one. The words map to levels, from
// critical to low.
func (r record) priority(t *plan.Task, levels [4]int) {
	word := r.word("priority")
	digits := strings.TrimLeft(word, "Pp")
	level := slices.Index([]string{"critical", "high", "medium", "low"}, fold(word))
	if whole, err := strconv.Atoi(digits); err == nil {
		t.Priority = whole
	} else if number, err := strconv.ParseFloat(digits, 64); err == nil && isInt32(number) {
		t.Priority = int(number)
	} else if level >= 0 {
		t.Priority = levels[level]
	} else if word != "" {
		r.draft.warn(r.lineOf("priority"), t.ID, codeUnknownValue,
			"the priority of %s is %.40q, which is neither a whole number nor critical, high, medium or low; "+
				"it was read as %d", t.ID, word, t.Priority)
	}
}

// aroundDefault gives the named priorities their numbers, with medium as the default.
func aroundDefault() [4]int { return [4]int{25, 50, plan.DefaultPriority, 150} }

// status returns the record's folded status, under one spelling for each meaning.
func (r record) status() string {
	switch status := fold(r.word("status")); status {
	case "", "open", "pending", "inprogress", "claimed", "hooked", "review", "inreview":
		return string(plan.Ready)
	case "closed", "completed", "complete":
		return string(plan.Verified)
	case "canceled":
		return string(plan.Cancelled)
	case "tombstone":
		return statusDeleted
	default:
		return status
	}
}

const statusDeleted = "deleted"

func (r record) warnStatus(t *plan.Task) {
	r.draft.warn(r.lineOf("status"), t.ID, codeUnknownValue,
		"the status of %s is %.40q, which is unknown; it was read as ready", t.ID, r.word("status"))
}

// warnUnread reports the keys that nothing asked for, other than the ignored ones.
func (r record) warnUnread(task string, ignored ...string) {
	var unread []*yaml.Node
	for name, f := range r.fields {
		if !f.read && !slices.Contains(ignored, name) && !isNull(f.value) && f.value.Anchor == "" {
			unread = append(unread, f.key)
		}
	}
	slices.SortFunc(unread, func(a, b *yaml.Node) int { return strings.Compare(a.Value, b.Value) })
	for _, key := range unread {
		r.draft.warn(key.Line, task, codeUnknownKey, "the key %.40q is unknown, and was ignored", key.Value)
	}
}

func isInt32(number float64) bool {
	return number == math.Trunc(number) && math.Abs(number) <= math.MaxInt32
}
