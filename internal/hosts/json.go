package hosts

import (
	"slices"
	"strings"
)

// jsonEntry is a member of an object, or an element of an array, in a file of JSON that may have comments.
type jsonEntry struct {
	// parents are the keys that lead to the object or array.
	parents []string
	// key names a member. An element has none, and is known by a text that it mentions.
	key, mention string
	value        string
	// blank is what a file that says nothing holds, if not {}.
	blank string
}

// descend returns the root and as many of the parents as exist.
func (e jsonEntry) descend(text string) ([]container, error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	if root.Value.Kind() != '{' {
		return nil, faultAt(text, root.StartOffset, "the settings are not a JSON object")
	}
	chain := []container{containerOf(text, root)}
	for depth, key := range e.parents {
		last := chain[depth]
		i := last.member(key)
		if i < 0 {
			break
		}
		value := last.items[i].value
		if wantsArray := e.key == "" && depth == len(e.parents)-1; wantsArray && value.Value.Kind() != '[' {
			return nil, faultAt(text, value.StartOffset, "%q is not a list", key)
		} else if !wantsArray && value.Value.Kind() != '{' {
			return nil, faultAt(text, value.StartOffset, "%q is not an object", key)
		}
		chain = append(chain, containerOf(text, value))
	}
	return chain, nil
}

// find returns the way to the entry, and its index in the last container or -1.
func (e jsonEntry) find(text string) (chain []container, index int, err error) {
	chain, err = e.descend(text)
	if len(chain) <= len(e.parents) {
		return chain, -1, err
	}
	last := chain[len(chain)-1]
	index = last.member(e.key)
	if e.key == "" {
		index = slices.IndexFunc(last.items, func(it item) bool { return strings.Contains(last.source(it), e.mention) })
	}
	if index >= 0 && !sameJSON(last.source(last.items[index]), e.value) {
		err = errEdited
	}
	return chain, index, err
}

func (e jsonEntry) add(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
		if e.blank != "" {
			text = indentJSON(e.blank, "", "  ") + "\n"
		}
	}
	chain, index, err := e.find(text)
	if index >= 0 || err != nil {
		return text, err
	}
	key, value := e.key, e.value
	for _, parent := range slices.Backward(e.parents[len(chain)-1:]) {
		if key == "" {
			value = "[" + value + "]"
		} else {
			value = `{"` + key + `":` + value + "}"
		}
		key = parent
	}
	return chain[len(chain)-1].with(key, value, chain[0].step()), nil
}

func (e jsonEntry) remove(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return text, nil
	}
	chain, index, err := e.find(text)
	if index < 0 || err != nil {
		return text, err
	}
	// A parent that holds nothing else goes too.
	depth := len(chain) - 1
	for ; depth > 0 && chain[depth].containsOnly(index); depth-- {
		index = chain[depth-1].member(e.parents[depth-1])
	}
	rest := chain[depth].without(index)
	if bare := strings.Join(strings.Fields(rest), ""); bare == "{}" || bare == e.blank {
		return "", nil
	}
	return rest, nil
}
