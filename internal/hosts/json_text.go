package hosts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const jsonSpace = " \t\r\n"

func parseJSON(text string) (hujson.Value, error) {
	// The parser wants a line end after a last comment.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err == nil {
		return root, nil
	}
	fault := &FileError{Message: "not valid JSON: " + cmp.Or(errors.Unwrap(err), err).Error()}
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &fault.Line) // only the message has the position
	fault.Line = min(fault.Line, 1+strings.Count(strings.TrimRight(text, jsonSpace), "\n"))
	return root, fault
}

// sameJSON compares two values, whatever their layout and key order. One with a comment is like no other.
func sameJSON(a, b string) bool {
	var x, y any
	return json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil && reflect.DeepEqual(x, y)
}

func indentJSON(value, margin, step string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(value), margin, step) // the values are this package's own
	return out.String()
}

// container is an object or an array, with the offsets of its brackets in the text.
type container struct {
	text        string
	open, close int
	items       []item
}

// item is a member or an element.
type item struct {
	key   string
	start int
	value hujson.Value
}

func containerOf(text string, v hujson.Value) container {
	c := container{text: text, open: v.StartOffset, close: v.EndOffset - 1}
	switch composite := v.Value.(type) {
	case *hujson.Object:
		for _, m := range composite.Members {
			name, _ := m.Name.Value.(hujson.Literal)
			c.items = append(c.items, item{name.String(), m.Name.StartOffset, m.Value})
		}
	case *hujson.Array:
		for _, element := range composite.Elements {
			c.items = append(c.items, item{"", element.StartOffset, element})
		}
	}
	return c
}

// member returns the index of a key, or -1. Of two, the hosts read the last.
func (c container) member(key string) int {
	for i, it := range slices.Backward(c.items) {
		if it.key == key {
			return i
		}
	}
	return -1
}

func (c container) source(it item) string { return c.text[it.value.StartOffset:it.value.EndOffset] }

// comma returns the offset of the comma after an item, or -1.
func (c container) comma(it item) int {
	if at := it.value.EndOffset + len(it.value.AfterExtra); c.text[at] == ',' {
		return at
	}
	return -1
}

// containsOnly reports whether there is nothing besides one item, not even a comment.
func (c container) containsOnly(i int) bool {
	it := c.items[i]
	return strings.Trim(c.text[c.open+1:it.start]+c.text[it.value.EndOffset:c.close], jsonSpace+",") == ""
}

// margin returns the indentation of the line at an offset.
func (c container) margin(at int) string {
	line := c.text[strings.LastIndexByte(c.text[:at], '\n')+1 : at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// step returns one level of the root's indentation.
func (c container) step() string {
	if len(c.items) == 0 {
		return "  "
	}
	return cmp.Or(c.margin(c.items[len(c.items)-1].start), "  ")
}

// spaceBefore returns where the white space that ends at an offset begins, and its first line end or -1.
func (c container) spaceBefore(end int) (start, lineEnd int) {
	start = len(strings.TrimRight(c.text[:end], jsonSpace))
	if i := strings.IndexAny(c.text[start:end], "\r\n"); i >= 0 {
		return start, start + i
	}
	return start, -1
}

// with returns the text with a last item added, laid out like its neighbours.
func (c container) with(key, value, step string) string {
	if key != "" {
		key = `"` + key + `": `
	}
	at, lineEnd := c.spaceBefore(c.close)
	outer := c.margin(c.open)
	onLines := func(margin string) string {
		return inStyleOf(c.text, "\n"+margin+key+indentJSON(value, margin, step))
	}
	switch {
	case len(c.items) == 0 && lineEnd < 0:
		return c.text[:at] + onLines(outer+step) + inStyleOf(c.text, "\n"+outer) + c.text[c.close:]
	case len(c.items) == 0:
		return c.text[:lineEnd] + onLines(outer+step) + c.text[lineEnd:]
	}
	last := c.items[len(c.items)-1]
	added := " " + key + value
	if lineEnd >= 0 {
		at, added = lineEnd, onLines(c.margin(last.start))
	}
	if c.comma(last) >= 0 {
		return c.text[:at] + added + "," + c.text[at:]
	}
	return c.text[:last.value.EndOffset] + "," + c.text[last.value.EndOffset:at] + added + c.text[at:]
}

// without returns the text without an item and its comma. Comments around it stay.
func (c container) without(i int) string {
	it := c.items[i]
	before, after := c.text[:it.start], c.text[it.value.EndOffset:]
	comma := c.comma(it)
	if comma >= 0 {
		after = c.text[it.value.EndOffset:comma] + c.text[comma+1:]
	}
	next, _, _ := strings.Cut(after, "\n")
	switch start, lineEnd := c.spaceBefore(it.start); {
	case lineEnd < 0:
		before = c.text[:start]
	case strings.TrimSpace(next) == "":
		// The line goes only if nothing follows on it, which a comment on the line above would swallow.
		before = trimLineEnd(strings.TrimRight(before, " \t"))
	}
	if comma < 0 && i > 0 {
		comma = c.comma(c.items[i-1])
		before = before[:comma] + before[comma+1:]
	}
	return before + after
}
