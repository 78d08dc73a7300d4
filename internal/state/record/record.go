// Package record reads and writes the YAML records of the stored format. It keeps fields that it does not know,
// double-quotes free text, and notes when each field changed.
package record

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"gopkg.in/yaml.v3"
)

// editedKey names the mapping from each changed field to the time of its last change.
const editedKey = "edited"

// Record remembers a stored record, so that writing it again loses nothing. The zero value is a new record.
type Record struct{ root *yaml.Node }

// Parse returns the mapping at the top of a record.
func Parse(data []byte) (*yaml.Node, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("not a YAML mapping")
	}
	return doc.Content[0], nil
}

// Decode fills the struct that v points to.
func Decode(data []byte, v any) (Record, error) {
	root, err := Parse(data)
	if err != nil {
		return Record{}, err
	}
	return Record{root}, root.Decode(v)
}

// Encode returns the struct that v points to as the record's next version, or nil if nothing changed.
func (r *Record) Encode(v any, now time.Time) ([]byte, error) {
	root := build(v, r.root)
	if r.root != nil && !stamp(root, r.root, now) {
		return nil, nil
	}
	r.root = root
	return Emit(root)
}

// Emit returns a node as YAML.
func Emit(root *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	err := errors.Join(enc.Encode(root), enc.Close())
	return out.Bytes(), err
}

// stamp notes in root when its fields changed, and reports whether any did.
func stamp(root, old *yaml.Node, now time.Time) bool {
	changed := false
	edited := &yaml.Node{Kind: yaml.MappingNode}
	if before := Field(old, editedKey); before != nil {
		edited.Content = slices.Clone(before.Content)
	}
	for _, key := range keysOf(root, old) {
		if equal(Field(root, key), Field(old, key)) {
			continue
		}
		changed = true
		if key == "progress" || key == "checklist" {
			continue
		}
		// An edit is later than the one that it replaces, also on a clone whose clock is behind.
		at := now
		if last := Time(Field(edited, key)); !at.After(last) {
			at = last.Add(time.Millisecond)
		}
		setField(edited, key, timeNode(at))
	}
	if len(edited.Content) > 0 {
		setField(root, editedKey, edited)
	}
	return changed
}

// Marshal returns any value as YAML in the style of a record.
func Marshal(v any) ([]byte, error) { return Emit(build(v, nil)) }
