package record

import "gopkg.in/yaml.v3"

// Rule decides a field that both sides changed, in different ways. Any of the three may be nil.
type Rule func(base, a, b *yaml.Node) *yaml.Node

// Join merges two versions of a record field by field. A field that both changed goes to its rule, or else to the
// later change, and is then named in overruled. Ties go to a, so callers order the two sides by something other than
// whose they are.
func Join(base, a, b *yaml.Node, rules map[string]Rule) (joined *yaml.Node, overruled []string) {
	joined = &yaml.Node{Kind: yaml.MappingNode}
	edited := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range keysOf(Field(a, editedKey), Field(b, editedKey)) {
		stamp := Field(Field(a, editedKey), key)
		if Later(b, a, key) {
			stamp = Field(Field(b, editedKey), key)
		}
		setField(edited, key, stamp)
	}
	for _, key := range keysOf(a, b) {
		if key == editedKey {
			continue
		}
		rule := rules[key]
		lost := false
		if rule == nil {
			rule = preferring(Later(b, a, key), &lost)
		}
		setField(joined, key, Pick(Field(base, key), Field(a, key), Field(b, key), rule))
		if lost {
			overruled = append(overruled, key)
		}
	}
	if len(edited.Content) > 0 {
		setField(joined, editedKey, edited)
	}
	return joined, overruled
}

// Later reports whether one record changed a field after the other did.
func Later(one, other *yaml.Node, key string) bool {
	return Time(Field(Field(one, editedKey), key)).After(Time(Field(Field(other, editedKey), key)))
}

// Pick returns the side that changed, and asks the rule only if both did.
func Pick(base, a, b *yaml.Node, rule Rule) *yaml.Node {
	switch {
	case equal(a, b), equal(base, b):
		return a
	case equal(base, a):
		return b
	}
	return rule(base, a, b)
}

// preferring joins mappings key by key, and otherwise takes one side.
func preferring(preferB bool, lost *bool) Rule {
	return func(base, a, b *yaml.Node) *yaml.Node {
		if a != nil && b != nil && a.Kind == yaml.MappingNode && b.Kind == yaml.MappingNode {
			joined := &yaml.Node{Kind: yaml.MappingNode}
			for _, key := range keysOf(a, b) {
				setField(joined, key, Pick(Field(base, key), Field(a, key), Field(b, key), preferring(preferB, lost)))
			}
			return joined
		}
		*lost = true
		if preferB {
			return b
		}
		return a
	}
}

// Rewrite returns a node with the changes that were made to v, a struct decoded from it.
func Rewrite(node *yaml.Node, v any) *yaml.Node { return build(v, node) }
