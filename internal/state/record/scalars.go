package record

import (
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Scalar is one value of a record. Top is the field of the record that it is in, and Key the key nearest to it.
type Scalar struct{ Top, Key, Value string }

// AppendScalars appends every value of a record, in order. It is for reading thousands of records: one in the layout
// that Emit writes is read line by line, many times faster than the YAML parser reads any other.
func AppendScalars(all []Scalar, data []byte) ([]Scalar, error) {
	if scalars, ok := appendLines(all, string(data)); ok {
		return scalars, nil
	}
	root, err := Parse(data)
	if err != nil {
		return all, err
	}
	return appendNode(all, Scalar{}, root)
}

func appendNode(all []Scalar, at Scalar, n *yaml.Node) (_ []Scalar, err error) {
	if n.Kind == yaml.ScalarNode || n.Kind == yaml.AliasNode && n.Alias.Kind == yaml.ScalarNode {
		err := n.Decode(&at.Value)
		return append(all, at), err
	}
	for i, child := range n.Content {
		place := at
		if n.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			place.Key = n.Content[i-1].Value
			if place.Top == "" {
				place.Top = place.Key
			}
		}
		all, err = appendNode(all, place, child)
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

// appendLines reports false unless each line is a key, a key with a whole value, or an item of a list.
func appendLines(all []Scalar, text string) ([]Scalar, bool) {
	var at Scalar
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		content := strings.TrimPrefix(strings.TrimLeft(line, " "), "- ")
		value := content
		if !strings.HasPrefix(content, `"`) {
			key, rest, found := strings.Cut(content, ":")
			if !found || !isWord(key) || rest != "" && rest[0] != ' ' {
				return nil, false
			}
			at.Key = key
			if len(content) == len(line) {
				at.Top = key
			}
			if rest == "" {
				continue
			}
			value = rest[1:]
		}
		var ok bool
		all, ok = appendValue(all, at, value)
		if !ok {
			return nil, false
		}
	}
	return all, at.Top != ""
}

// appendValue reads a word, a quoted text, or a list of quoted texts in brackets.
func appendValue(all []Scalar, at Scalar, value string) ([]Scalar, bool) {
	var ok bool
	switch {
	case strings.HasPrefix(value, `"`):
		at.Value, ok = unquote(value)
		return append(all, at), ok
	case strings.HasPrefix(value, `["`) && strings.HasSuffix(value, `"]`):
		for item := range strings.SplitSeq(value[1:len(value)-1], ", ") {
			at.Value, ok = unquote(item)
			if !ok {
				return nil, false
			}
			all = append(all, at)
		}
		return all, true
	}
	at.Value = value
	return append(all, at), isWord(value)
}

// unquote declines the two escapes that Go reads in another way than YAML, and those that Go lacks.
func unquote(quoted string) (string, bool) {
	if !strings.HasPrefix(quoted, `"`) || strings.Contains(quoted, `\x`) || strings.Contains(quoted, `\0`) {
		return "", false
	}
	text, err := strconv.Unquote(quoted)
	return text, err == nil
}

// isWord reports whether text has only the characters of keys, fixed words, numbers and times.
func isWord(text string) bool {
	for _, c := range []byte(text) {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (c < '0' || c > ':') && c != '_' && c != '-' && c != '.' {
			return false
		}
	}
	return text != ""
}
