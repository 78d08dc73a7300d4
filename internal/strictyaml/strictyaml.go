// Package strictyaml reads YAML that people write into structs. It forgives how they spell it (letter case, stray
// spaces, one value for a list) and refuses what it would have to guess, with the line.
//
// A string type with a Choices method accepts only those values. A struct with a Validate method is asked for its
// opinion once it is filled, and one with a SetLine method is told where it stands.
package strictyaml

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"lodestar/internal/textfile"
)

// Merge reads a file into the struct that v points to. Keys that the file lacks keep their values, a list replaces
// the old one, and null resets a key. A fault in the file is a *textfile.Error.
func Merge(data []byte, v any) error {
	text, err := textfile.Decode(data)
	if err != nil {
		return err
	}
	root, err := textfile.ParseYAML(textfile.Unfenced(text))
	if err != nil || root.ShortTag() == "!!null" {
		return err
	}
	return assign(root, reflect.ValueOf(v).Elem(), "")
}

// Field returns the field at a dotted path in the struct that v points to.
func Field(v any, path string) (reflect.Value, error) {
	value := reflect.ValueOf(v).Elem()
	for key := range strings.SplitSeq(path, ".") {
		if value.Kind() == reflect.Map {
			return value, fmt.Errorf("%q is inside a mapping, which is read and set as a whole: name only the mapping", path)
		}
		if value.Kind() != reflect.Struct {
			return value, fmt.Errorf("unknown key %q", path)
		}
		var err error
		value, err = field(value, key)
		if err != nil {
			return value, err
		}
	}
	return value, nil
}

// Set gives the field at a dotted path a value: text as it is, and anything else as YAML.
func Set(v any, path, text string) error {
	target, err := Field(v, path)
	if err != nil {
		return err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: 1}
	if target.Kind() != reflect.String || text == "" {
		node, err = textfile.ParseYAML(text)
		if err != nil {
			return err
		}
	}
	return assign(node, target, path)
}

func normal(key string) string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(key)))
}

func keyOf(f reflect.StructField) string {
	key, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
	return key
}

func field(v reflect.Value, key string) (reflect.Value, error) {
	var known []string
	for spec, value := range v.Fields() {
		if name := keyOf(spec); name == normal(key) && name != "" {
			return value, nil
		} else if name != "" && name != "-" {
			known = append(known, name)
		}
	}
	return reflect.Value{}, fmt.Errorf("unknown key %q: the keys here are %s", key, strings.Join(known, ", "))
}

func fault(n *yaml.Node, path string, err error) error {
	if err == nil {
		return nil
	}
	return &textfile.Error{Line: n.Line, Message: strings.TrimPrefix(path+": "+err.Error(), ": ")}
}

// selfReading is a type that reads its own node.
type selfReading interface{ FromYAML(*yaml.Node) error }

func assign(n *yaml.Node, v reflect.Value, path string) error {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	switch {
	case n.ShortTag() == "!!null":
		v.SetZero()
		return nil
	case v.Addr().Type().Implements(reflect.TypeFor[selfReading]()):
		own, _ := reflect.TypeAssert[selfReading](v.Addr())
		return fault(n, path, own.FromYAML(n))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return assign(n, v.Elem(), path)
	case v.Kind() == reflect.Slice:
		items := n.Content
		if n.Kind != yaml.SequenceNode {
			items = []*yaml.Node{n}
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			if item.ShortTag() == "!!null" {
				return fault(item, path, fmt.Errorf("entry %d is empty", i+1))
			}
			if err := assign(item, v.Index(i), path); err != nil {
				return err
			}
		}
		return nil
	case v.Kind() == reflect.Struct || v.Kind() == reflect.Map:
		return assignMapping(n, v, path)
	case n.Kind != yaml.ScalarNode:
		return fault(n, path, fmt.Errorf("expected a single value, not %d", len(n.Content)))
	}
	return fault(n, path, assignScalar(n.Value, v))
}

func assignMapping(n *yaml.Node, v reflect.Value, path string) error {
	if n.Kind != yaml.MappingNode {
		return fault(n, path, fmt.Errorf("expected keys with values, not %.30q", n.Value))
	}
	if placed, ok := reflect.TypeAssert[interface{ SetLine(int) }](v.Addr()); ok {
		placed.SetLine(n.Line)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		if key.ShortTag() == "!!merge" {
			return fault(key, path, fmt.Errorf("%q is not supported: write the keys out", key.Value))
		}
		if seen[normal(key.Value)] {
			return fault(key, path, fmt.Errorf("key %q is given twice", key.Value))
		}
		seen[normal(key.Value)] = true
		if err := assignEntry(key, value, v, path); err != nil {
			return err
		}
	}
	if checked, ok := reflect.TypeAssert[interface{ Validate() error }](v.Addr()); ok {
		return fault(n, path, checked.Validate())
	}
	return nil
}

func assignEntry(key, value *yaml.Node, v reflect.Value, path string) error {
	below := strings.TrimPrefix(path+"."+normal(key.Value), ".")
	if v.Kind() == reflect.Struct {
		target, err := field(v, key.Value)
		if err != nil {
			return fault(key, path, err)
		}
		return assign(value, target, below)
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	entry := reflect.New(v.Type().Elem()).Elem()
	err := assign(value, entry, below)
	if entry.IsZero() {
		entry = reflect.Value{} // null removes the key
	}
	v.SetMapIndex(reflect.ValueOf(strings.TrimSpace(key.Value)).Convert(v.Type().Key()), entry)
	return err
}

func assignScalar(text string, v reflect.Value) error {
	word := strings.ToLower(strings.TrimSpace(text))
	if limited, ok := reflect.TypeAssert[interface{ Choices() []string }](v); ok {
		v.SetString(normal(word))
		if !slices.Contains(limited.Choices(), normal(word)) {
			return fmt.Errorf("%q is not one of %s", text, strings.Join(limited.Choices(), ", "))
		}
		return nil
	}
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		d, err := time.ParseDuration(strings.ReplaceAll(word, " ", ""))
		v.SetInt(int64(d))
		if err != nil || d < 0 {
			return fmt.Errorf("%q is not a length of time such as 30s, 15m or 2h", text)
		}
	case v.Kind() == reflect.Bool:
		at := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, word)
		v.SetBool(at%2 == 1)
		if at < 0 {
			return fmt.Errorf("%q is neither true nor false", text)
		}
	case v.Kind() == reflect.Int:
		n, err := strconv.ParseInt(word, 10, 32)
		v.SetInt(n)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
	default:
		v.SetString(strings.TrimSpace(text))
	}
	return nil
}
