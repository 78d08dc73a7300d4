package judge

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"lodestar/internal/settings"
	"lodestar/internal/textfile"
)

// Fit reads a JSON or YAML document, and holds it against a schema. It returns the document as JSON.
func Fit(schema settings.Schema, text string) (json.RawMessage, error) {
	resolved, err := schema.Resolve()
	if err != nil {
		return nil, err
	}
	document, err := toJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	var value any
	if err := json.Unmarshal(document, &value); err != nil {
		return nil, err
	}
	if err := resolved.Validate(value); err != nil {
		return nil, errors.New("it does not fit its schema: " + strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return document, nil
}

func requireJSON(file string) error {
	text, err := textfile.Decode([]byte(file))
	if err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	return nil
}

func schemaFrom(file []byte) (settings.Schema, error) {
	document, err := toJSON(file)
	return settings.Schema(document), err
}

// toJSON reads JSON or YAML. From an answer that was pasted with prose around it, it takes the last fenced block.
func toJSON(data []byte) (json.RawMessage, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	if pieces := strings.Split("\n"+text, "\n```"); len(pieces) >= 3 && !json.Valid([]byte(text)) {
		_, text, _ = strings.Cut(pieces[(len(pieces)-1)/2*2-1], "\n")
	}
	if json.Valid([]byte(text)) {
		return json.RawMessage(text), nil
	}
	node, err := textfile.ParseYAML(text)
	if err != nil {
		return nil, fmt.Errorf("it is neither JSON nor YAML: %w", err)
	}
	keepTimesAsText(node)
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, fmt.Errorf("it is neither JSON nor YAML: %w", err)
	}
	return json.Marshal(value)
}

func keepTimesAsText(n *yaml.Node) {
	if n.ShortTag() == "!!timestamp" {
		n.Tag = "!!str"
	}
	for _, child := range n.Content {
		keepTimesAsText(child)
	}
}
