package format

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// fold reduces a key or a status to its letters, so that depends_on, dependsOn and "Depends on" are the same.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, word)
}

func unalias(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node == nil || node.Kind == yaml.ScalarNode && (node.Tag == "!!null" || strings.TrimSpace(node.Value) == "")
}

func isKind(node *yaml.Node, kind yaml.Kind) bool { return node != nil && node.Kind == kind }

// pairs yields the keys and values of a mapping, and nothing for any other node.
func pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; isKind(node, yaml.MappingNode) && i+1 < len(node.Content); i += 2 {
			if !yield(unalias(node.Content[i]), unalias(node.Content[i+1])) {
				return
			}
		}
	}
}

// lookup returns the value of a folded key in a mapping, or nil.
func lookup(node *yaml.Node, name string) *yaml.Node {
	for key, value := range pairs(node) {
		if fold(key.Value) == name {
			return value
		}
	}
	return nil
}

// elements returns the members of a list that are not null. A single value is a list of one.
func elements(node *yaml.Node) []*yaml.Node {
	members := []*yaml.Node{node}
	if isKind(node, yaml.SequenceNode) {
		members = slices.Clone(node.Content)
	}
	for i := range members {
		members[i] = unalias(members[i])
	}
	return slices.DeleteFunc(members, isNull)
}

func sameValue(a, b *yaml.Node) bool {
	a, b = unalias(a), unalias(b)
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameValue)
}

func describeNode(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	}
	return strconv.Quote(node.Value[:min(len(node.Value), 40)])
}

// flatten returns a value as text. Unquoted "a: b" in a YAML list is a mapping, though its writer meant a sentence.
func flatten(node *yaml.Node) string {
	var lines []string
	switch {
	case node == nil || node.Tag == "!!null":
	case node.Kind == yaml.ScalarNode && node.Style == yaml.DoubleQuotedStyle:
		return node.Value
	case node.Kind == yaml.ScalarNode:
		return strings.TrimSpace(plainSpaces(node.Value))
	case node.Kind == yaml.SequenceNode:
		for _, element := range elements(node) {
			lines = append(lines, flatten(element))
		}
	default:
		for key, value := range pairs(node) {
			lines = append(lines, strings.TrimSpace(key.Value+": "+flatten(value)))
		}
	}
	return strings.Join(lines, "\n")
}
