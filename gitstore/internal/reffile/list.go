package reffile

import (
	"errors"
	"slices"

	"lodestar/gitstore/internal/odb"
)

// List returns the refs whose names start with prefix, sorted.
func (d Dir) List(prefix string) ([]Ref, error) {
	// All loose refs are read before packed-refs is opened: one that pack-refs removes meanwhile is in it by then.
	refs, err := d.Loose(prefix)
	if err != nil {
		return nil, err
	}
	err = d.packed(prefix, func(ref Ref) bool {
		if len(refs) == cap(refs) {
			refs = slices.Grow(refs, 3*len(refs)) // append's small steps would touch five times the final size
		}
		if Valid(ref.Name) {
			refs = append(refs, ref)
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	return Sort(refs), nil
}

// Loose returns the loose refs whose names start with prefix.
func (d Dir) Loose(prefix string) ([]Ref, error) {
	names, err := d.Files(prefix)
	if err != nil {
		return nil, err
	}
	var refs []Ref
	for _, name := range names {
		if !Valid(name) {
			continue
		}
		id, err := d.Resolve(name)
		if err != nil && !errors.Is(err, odb.ErrCorrupt) {
			return nil, err
		}
		if id != "" || err != nil {
			refs = append(refs, Ref{name, id})
		}
	}
	return refs, nil
}
