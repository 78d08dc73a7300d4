package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"

	"lodestar/internal/textfile"
)

// maxJSONDepth keeps hujson, which recurses without a limit, from overflowing the stack.
const maxJSONDepth = 100_000

// jsonStream reads a series of JSON values, which may have comments and trailing commas. It returns them as YAML
// nodes, which keep lines, the order of keys and the digits of numbers.
type jsonStream struct {
	data []byte
	// start is the offset of what has not been parsed yet.
	start int
	// line is the line of the offset counted.
	counted, line int
}

func newJSONStream(text string) (*jsonStream, error) {
	depth, values := measureJSON(text)
	if depth > maxJSONDepth {
		return nil, syntaxErrorf(1, "invalid JSON: it is nested too deeply")
	}
	if err := textfile.CheckValues(text, values, "keys and values"); err != nil {
		return nil, err
	}
	// hujson wants a line end after a last comment.
	return &jsonStream{data: []byte(plainSpacesBetweenValues(text) + "\n"), line: 1}, nil
}

// plainSpacesBetweenValues replaces the non-breaking spaces that pasting leaves between values. Those inside
// strings stay.
func plainSpacesBetweenValues(text string) string {
	const space = "\u00a0"
	if !strings.Contains(text, space) {
		return text
	}
	stringOrSpace := regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|` + space)
	return stringOrSpace.ReplaceAllStringFunc(text, func(match string) string {
		if match == space {
			return " "
		}
		return match
	})
}

// next returns the next value, or nil at the end.
func (s *jsonStream) next() (*yaml.Node, error) {
	// Commas may stand between records.
	rest := bytes.TrimLeft(s.data[s.start:], ", \t\n")
	s.start = len(s.data) - len(rest)

	// When more follows a value, Parse fails but returns the value complete.
	value, err := hujson.Parse(rest)
	if value.EndOffset == 0 {
		if len(value.BeforeExtra) == len(rest) {
			return nil, nil
		}
		return nil, s.explain(err)
	}
	node := s.node(value)
	s.start += value.EndOffset + len(value.AfterExtra)
	return node, nil
}

// lineAt returns the line of an offset in the value being read. Offsets have to be asked for in order.
func (s *jsonStream) lineAt(offset int) int {
	s.line += bytes.Count(s.data[s.counted:s.start+offset], []byte("\n"))
	s.counted = s.start + offset
	return s.line
}

// explain turns hujson's error about the next value into a *SyntaxError.
func (s *jsonStream) explain(err error) error {
	lines := strings.Split(strings.TrimRight(string(s.data[s.start:]), " \t\n"), "\n")
	line, column := 1, 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // Only the message has the position.
	line = min(line, len(lines))

	message := fmt.Sprintf("%.100v", errors.Unwrap(err))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		message = "unexpected end of JSON input"
	case strings.HasPrefix(lines[line-1], "<<<<<<<"):
		message = textfile.ConflictMarker
	case line > 1 && column == 1 && strings.HasPrefix(lines[line-1], "{"):
		line--
		message = "the record is not closed"
	}
	return syntaxErrorf(s.lineAt(0)+line-1, "invalid JSON: %s", message)
}

// node converts a value, and empties it as it goes, so that the two trees are never both held whole.
func (s *jsonStream) node(value hujson.Value) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: s.lineAt(value.StartOffset)}
	switch value := value.Value.(type) {
	case *hujson.Object:
		node.Kind, node.Tag = yaml.MappingNode, "!!map"
		node.Content = make([]*yaml.Node, 0, 2*len(value.Members))
		for i, member := range value.Members {
			node.Content = append(node.Content, s.node(member.Name), s.node(member.Value))
			value.Members[i] = hujson.ObjectMember{}
		}
	case *hujson.Array:
		node.Kind, node.Tag = yaml.SequenceNode, "!!seq"
		node.Content = make([]*yaml.Node, 0, len(value.Elements))
		for i, element := range value.Elements {
			node.Content = append(node.Content, s.node(element))
			value.Elements[i] = hujson.Value{}
		}
	case hujson.Literal:
		node.Value = literalText(value)
		if value.Kind() == 'n' {
			node.Tag = "!!null"
		}
	}
	return node
}

func literalText(literal hujson.Literal) string {
	if literal.Kind() == '"' {
		return strings.ReplaceAll(literal.String(), "\r\n", "\n")
	}
	// Tools that keep numbers as floats write the id 7 as 7.0.
	return strings.TrimSuffix(string(literal), ".0")
}
