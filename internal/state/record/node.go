package record

import (
	"encoding/base64"
	"slices"
	"time"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// Field returns a mapping's value for key. It returns nil if there is none, or if n is not a mapping.
func Field(n *yaml.Node, key string) *yaml.Node {
	if i := keyIndex(n, key); i >= 0 {
		return n.Content[i+1]
	}
	return nil
}

// setField sets a mapping's value for key; nil removes it.
func setField(n *yaml.Node, key string, value *yaml.Node) {
	i := keyIndex(n, key)
	switch {
	case i >= 0 && value == nil:
		n.Content = slices.Delete(n.Content, i, i+2)
	case i >= 0:
		n.Content[i+1] = value
	case value != nil:
		n.Content = append(n.Content, plain(key), value)
	}
}

func keyIndex(n *yaml.Node, key string) int {
	if n != nil && n.Kind == yaml.MappingNode {
		for i := 0; i < len(n.Content); i += 2 {
			if n.Content[i].Value == key {
				return i
			}
		}
	}
	return -1
}

// keysOf returns the keys of the mappings, each once, in the order first met.
func keysOf(mappings ...*yaml.Node) []string {
	var keys []string
	for _, n := range mappings {
		for i := 0; n != nil && n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
			if key := n.Content[i].Value; !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// equal reports whether two nodes, which may be nil, hold the same values in the same order.
func equal(a, b *yaml.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, equal)
}

// Text returns a scalar's value, or "" for nil.
func Text(n *yaml.Node) string {
	if n == nil {
		return ""
	}
	return n.Value
}

// Time returns a scalar's time, or the zero time if it holds none.
func Time(n *yaml.Node) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, Text(n))
	return t
}

func plain(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func quoted(value string) *yaml.Node {
	// The emitter would do this by itself, but the node would then never equal the one that is read back.
	if !utf8.ValidString(value) {
		encoded := base64.StdEncoding.EncodeToString([]byte(value))
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Tag: "!!binary", Value: encoded}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: value}
}

func timeNode(t time.Time) *yaml.Node { return plain(t.UTC().Format(time.RFC3339Nano)) }
