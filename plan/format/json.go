package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"gopkg.in/yaml.v3"

	"lodestar/internal/textfile"
)

// jsonStream reads a series of JSON values as YAML nodes, which keep lines, the order of keys and the digits of numbers.
// encoding/json vouches for the syntax of each value before it is walked.
type jsonStream struct {
	data    []byte
	decoder *json.Decoder
	// at is the offset reached, and line its line.
	at, line int
}

func newJSONStream(text string) *jsonStream {
	data := strictJSON(text)
	return &jsonStream{data: data, decoder: json.NewDecoder(bytes.NewReader(data)), line: 1}
}

// strictJSON blanks what editors and people add to JSON: comments, non-breaking spaces, and commas that trail or stand
// between records. Every other byte keeps its place.
func strictJSON(text string) []byte {
	data := []byte(text)
	blank := func(from, length int) int {
		for i := from; i < from+length; i++ {
			if data[i] != '\n' {
				data[i] = ' '
			}
		}
		return from + length - 1
	}
	comma, depth := -1, 0
	for i := 0; i < len(data); i++ {
		switch rest := text[i:]; {
		case rest[0] <= ' ':
			continue
		case rest[0] == ',':
			comma = i
			if depth == 0 {
				blank(i, 1)
			}
			continue
		case strings.HasPrefix(rest, "\u00a0"):
			i = blank(i, len("\u00a0"))
			continue
		case strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			i = blank(i, len(comment))
			continue
		case strings.HasPrefix(rest, "/*"):
			_, after, _ := strings.Cut(rest[2:], "*/")
			if after == "" && !strings.HasSuffix(rest, "*/") {
				return data
			}
			i = blank(i, len(rest)-len(after))
			continue
		case rest[0] == '"':
			i = stringEnd(data, i) - 1
		case rest[0] == '{' || rest[0] == '[':
			depth++
		case rest[0] == '}' || rest[0] == ']':
			depth--
			if comma >= 0 {
				blank(comma, 1)
			}
		}
		comma = -1
	}
	return data
}

// stringEnd returns the offset after the string that opens at start.
func stringEnd(data []byte, start int) int {
	for i := start + 1; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(data)
}

// next returns the next value, or nil at the end.
func (s *jsonStream) next() (*yaml.Node, error) {
	var raw json.RawMessage
	switch err := s.decoder.Decode(&raw); {
	case errors.Is(err, io.EOF):
		return nil, nil
	case err != nil:
		return nil, s.locate()
	}
	return s.value(), nil
}

// locate explains why the next value is not JSON.
func (s *jsonStream) locate() error {
	rest := bytes.TrimRight(s.data[s.at:], " \t\n")
	var raw json.RawMessage
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(rest, &raw))
	if !ok {
		return syntaxErrorf(s.line, "invalid JSON")
	}
	at := max(int(syntax.Offset)-1, 0)
	before, message := rest[:at], syntax.Error()
	switch {
	case bytes.HasPrefix(rest[at:], []byte("<<<<<<<")):
		message = textfile.ConflictMarker
	case bytes.HasSuffix(before, []byte("\n")) && rest[at] == '{':
		before, message = bytes.TrimRight(before, " \t\n"), "the record is not closed"
	}
	return syntaxErrorf(s.line+bytes.Count(before, []byte("\n")), "invalid JSON: %s", message)
}

func (s *jsonStream) skipSeparators() {
	for ; s.data[s.at] <= ' ' || s.data[s.at] == ',' || s.data[s.at] == ':'; s.at++ {
		if s.data[s.at] == '\n' {
			s.line++
		}
	}
}

func (s *jsonStream) value() *yaml.Node {
	s.skipSeparators()
	node, start := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: s.line}, s.at
	switch s.data[start] {
	case '{', '[':
		node.Kind, node.Tag = yaml.MappingNode, "!!map"
		if s.data[start] == '[' {
			node.Kind, node.Tag = yaml.SequenceNode, "!!seq"
		}
		s.at++
		for s.skipSeparators(); s.data[s.at] != '}' && s.data[s.at] != ']'; s.skipSeparators() {
			node.Content = append(node.Content, s.value())
		}
		s.at++
	case '"':
		s.at = stringEnd(s.data, start)
		if quoted := s.data[start:s.at]; bytes.IndexByte(quoted, '\\') < 0 {
			node.Value = string(quoted[1 : len(quoted)-1])
		} else {
			_ = json.Unmarshal(quoted, &node.Value) // the decoder has accepted it
			node.Value = strings.ReplaceAll(node.Value, "\r\n", "\n")
		}
	default:
		end := int(s.decoder.InputOffset())
		if length := bytes.IndexAny(s.data[start:end], ",]} \t\n"); length >= 0 {
			end = start + length
		}
		// Tools that keep numbers as floats write the id 7 as 7.0.
		s.at, node.Value = end, strings.TrimSuffix(string(s.data[start:end]), ".0")
		if node.Value == "null" {
			node.Tag = "!!null"
		}
	}
	return node
}
