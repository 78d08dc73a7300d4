package textfile

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	"gopkg.in/yaml.v3"

	"lodestar/plan"
)

// ParseYAML parses decoded text that holds one YAML document, and returns its top node: a null if the text is empty.
// Aliases stay in the tree and are safe to follow. It fails with an *Error, or with plan.ErrTooLarge if the text,
// as it is or with them expanded, is past MaxValues or plan.MaxFileBytes.
func ParseYAML(text string) (*yaml.Node, error) {
	if err := CheckValues(text, yamlValues(text), "keys and values"); err != nil {
		return nil, err
	}
	text = plainIndentation(text)
	documents, err := parseDocuments(text)
	switch {
	case err != nil:
		return nil, locate(text, err)
	case len(documents) == 0:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1}, nil
	case len(documents) > 1:
		return nil, &Error{documents[1].Line, "a second YAML document starts here; the file may hold only one"}
	}
	bytes := func(node *yaml.Node) int { return 1 + len(node.Value) }
	if expandedSize(documents[0], bytes, map[*yaml.Node]int{}) > plan.MaxFileBytes {
		const message = "the file is %w: its YAML aliases expand past the limit of %d bytes"
		return nil, fmt.Errorf(message, plan.ErrTooLarge, plan.MaxFileBytes)
	}
	values := expandedSize(documents[0], func(*yaml.Node) int { return 1 }, map[*yaml.Node]int{})
	if err := CheckValues(text, values, "keys and values once its aliases are expanded"); err != nil {
		return nil, err
	}
	return documents[0], nil
}

// plainIndentation replaces the non-breaking spaces that pasting leaves where YAML needs real ones.
func plainIndentation(text string) string {
	const nbsp = "\u00a0"
	if !strings.Contains(text, nbsp) {
		return text
	}
	var plain strings.Builder
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " -"+nbsp)
		if key, value, ok := strings.Cut(rest, ":"); ok && !strings.ContainsAny(key, `"' `) {
			rest = strings.TrimLeft(value, " "+nbsp)
		}
		plain.WriteString(strings.ReplaceAll(line[:len(line)-len(rest)], nbsp, " "))
		plain.WriteString(rest)
	}
	return plain.String()
}

// parseDocuments returns the top nodes of the documents that are not empty.
func parseDocuments(text string) ([]*yaml.Node, error) {
	var tops []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return tops, nil
		case err != nil:
			return nil, err
		case len(document.Content) > 0 && document.Content[0].ShortTag() != "!!null":
			tops = append(tops, document.Content[0])
		}
	}
}

// locate finds the line of a parse error. yaml.v3 names the start of the enclosing block, or no line at all, so in a
// file of ordinary size this looks for the shortest beginning that fails in the same way.
func locate(text string, err error) *Error {
	const searchable = 1 << 20
	found := &Error{Line: 1, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if _, scanErr := fmt.Sscanf(found.Message, "line %d:", &found.Line); scanErr == nil {
		_, found.Message, _ = strings.Cut(found.Message, ": ")
	}
	lines := strings.SplitAfter(text, "\n")
	if len(text) <= searchable {
		found.Line = 1 + sort.Search(len(lines)-1, func(last int) bool {
			_, partial := parseDocuments(strings.Join(lines[:last+1], ""))
			return partial != nil && partial.Error() == err.Error()
		})
	}
	found.Line = max(min(found.Line, len(lines)), 1)
	switch line := lines[found.Line-1]; {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		found.Message = "the line is indented with a tab; use spaces"
	case strings.HasPrefix(line, "<<<<<<<"):
		found.Message = ConflictMarker
	case strings.HasPrefix(found.Message, "mapping values are not allowed"):
		found.Message += `; check the indentation, and put text that holds ": " in quotes`
	}
	found.Message = "invalid YAML: " + found.Message
	return found
}

// ConflictMarker explains a parse error on a line that git wrote.
const ConflictMarker = "the file holds an unresolved merge conflict"

// expandedSize adds up the weights of a node and all in it, through aliases. It stops once past plan.MaxFileBytes.
func expandedSize(node *yaml.Node, weight func(*yaml.Node) int, anchored map[*yaml.Node]int) int {
	const endless = plan.MaxFileBytes + 1
	if node.Kind == yaml.AliasNode {
		// An anchor is measured before any alias of it, except for one inside it.
		if size, measured := anchored[node.Alias]; measured {
			return size
		}
		return endless
	}
	size := weight(node)
	for _, child := range node.Content {
		size += expandedSize(child, weight, anchored)
		if size >= endless {
			return endless
		}
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}
