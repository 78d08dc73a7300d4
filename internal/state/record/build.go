package record

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// build turns a struct with yaml tags into nodes, carrying over from old the fields that the struct does not have.
// The library's own marshalling can do neither that nor quote all text, and some text that it leaves unquoted it
// cannot read back.
func build(v any, old *yaml.Node) *yaml.Node { return buildValue(reflect.ValueOf(v), old) }

func buildValue(v reflect.Value, old *yaml.Node) *yaml.Node {
	switch v.Type() {
	case reflect.TypeFor[time.Time]():
		t, _ := reflect.TypeAssert[time.Time](v)
		return timeNode(t)
	case reflect.TypeFor[string]():
		return quoted(v.String())
	}
	switch v.Kind() {
	case reflect.String:
		// A value of a named type is usually one fixed word.
		if word := v.String(); word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz_") != "" {
			return quoted(word)
		}
	case reflect.Pointer:
		return buildValue(v.Elem(), old)
	case reflect.Struct:
		return buildStruct(v, old)
	case reflect.Slice:
		return buildList(v, old)
	case reflect.Map:
		n := &yaml.Node{Kind: yaml.MappingNode}
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			n.Content = append(n.Content, quoted(key.String()), buildValue(v.MapIndex(key), Field(old, key.String())))
		}
		return n
	}
	return plain(fmt.Sprint(v.Interface()))
}

func buildStruct(v reflect.Value, old *yaml.Node) *yaml.Node {
	// A new lease in an old one's place is another thing, and inherits nothing.
	if id := Field(old, "id"); id != nil && v.FieldByName("ID").IsValid() && v.FieldByName("ID").String() != id.Value {
		old = nil
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	known := addFields(n, v, old)
	for _, key := range keysOf(old) {
		if !slices.Contains(known, key) {
			setField(n, key, Field(old, key))
		}
	}
	return n
}

// addFields appends a struct's fields to n, and returns every key that the struct knows.
func addFields(n *yaml.Node, v reflect.Value, old *yaml.Node) (known []string) {
	for field, value := range v.Fields() {
		key, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if option == "inline" {
			known = append(known, addFields(n, value, old)...)
			continue
		}
		if key == "-" || key == "" {
			continue
		}
		known = append(known, key)
		empty := value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
		if empty && option == "omitempty" && value.Kind() != reflect.Struct {
			continue
		}
		// An empty struct is kept if it carries over fields that this release does not know.
		child := buildValue(value, Field(old, key))
		if !empty || option != "omitempty" || len(child.Content) > 0 {
			n.Content = append(n.Content, plain(key), child)
		}
	}
	return known
}

func buildList(v reflect.Value, old *yaml.Node) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	before := map[string]*yaml.Node{}
	if old != nil {
		for _, item := range old.Content {
			before[itemKey(item)] = item
		}
	}
	for i := range v.Len() {
		item := buildValue(v.Index(i), nil)
		if key := itemKey(item); key != "" && before[key] != nil {
			item = buildValue(v.Index(i), before[key])
		}
		if item.Kind != yaml.ScalarNode || strings.Contains(item.Value, " ") {
			n.Style = 0
		}
		n.Content = append(n.Content, item)
	}
	return n
}

// itemKey tells an item of a list from the others, across versions. It is "" for one without an id or a name.
func itemKey(item *yaml.Node) string { return Text(Field(item, "id")) + Text(Field(item, "name")) }
