package record

import "gopkg.in/yaml.v3"

// Rule settles a field that both sides changed, in different ways. Any of the three may be nil.
type Rule func(base, a, b *yaml.Node) *yaml.Node

// Join merges two versions of a record field by field. A field that both changed goes to its rule, or else to the
// later change, and is then named in overruled. Ties go to a, so callers order the two sides by something other than
// whose they are.
func Join(base, a, b *yaml.Node, rules map[string]Rule) (joined *yaml.Node, overruled []string) {
	joined = &yaml.Node{Kind: yaml.MappingNode}
	edited := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range Keys(Field(a, EditedKey), Field(b, EditedKey)) {
		stamp := Field(Field(a, EditedKey), key)
		if Later(b, a, key) {
			stamp = Field(Field(b, EditedKey), key)
		}
		SetField(edited, key, stamp)
	}
	for _, key := range Keys(a, b) {
		if key == EditedKey {
			continue
		}
		rule, lost := rules[key], false
		if rule == nil {
			rule = preferring(Later(b, a, key), &lost)
		}
		if SetField(joined, key, Pick(Field(base, key), Field(a, key), Field(b, key), rule)); lost {
			overruled = append(overruled, key)
		}
	}
	if len(edited.Content) > 0 {
		SetField(joined, EditedKey, edited)
	}
	return joined, overruled
}

// Later reports whether one record changed a field after the other did.
func Later(one, other *yaml.Node, key string) bool {
	return Time(Field(Field(one, EditedKey), key)).After(Time(Field(Field(other, EditedKey), key)))
}

// Pick returns the side that changed, and asks the rule only if both did.
func Pick(base, a, b *yaml.Node, rule Rule) *yaml.Node {
	switch {
	case Equal(a, b), Equal(base, b):
		return a
	case Equal(base, a):
		return b
	}
	return rule(base, a, b)
}

// preferring joins mappings key by key, and otherwise takes one side.
func preferring(preferB bool, lost *bool) Rule {
	return func(base, a, b *yaml.Node) *yaml.Node {
		if a != nil && b != nil && a.Kind == yaml.MappingNode && b.Kind == yaml.MappingNode {
			joined := &yaml.Node{Kind: yaml.MappingNode}
			for _, key := range Keys(a, b) {
				SetField(joined, key, Pick(Field(base, key), Field(a, key), Field(b, key), preferring(preferB, lost)))
			}
			return joined
		}
		if *lost = true; preferB {
			return b
		}
		return a
	}
}

// Rewrite returns a node with the changes that were made to v, a struct decoded from it.
func Rewrite(node *yaml.Node, v any) *yaml.Node { return build(v, node) }
