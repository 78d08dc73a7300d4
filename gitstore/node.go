package gitstore

import (
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"lodestar/gitstore/internal/odb"
)

// node is a file or directory: a stored object, with a transaction's pending writes laid over it. Without those it is
// never changed. A nil node is absent.
type node struct {
	mode filemode.FileMode
	// stored is what was at this path when the transaction began, if it was of the same kind.
	stored odb.ID
	// pending is the object that replaces stored. For a directory it is worked out on demand, and has no id if no file
	// is left in it.
	pending *odb.Object
	// edits overrides entries of the stored tree. A nil value deletes one.
	edits map[string]*node
}

func (n *node) isDir() bool { return n != nil && n.mode == filemode.Dir }

// child returns an entry of a directory.
func (s *Store) child(dir *node, name string) (*node, error) {
	if !dir.isDir() {
		return nil, nil
	}
	if edited, ok := dir.edits[name]; ok {
		return edited, nil
	}
	t, err := s.tree(dir.stored)
	if err != nil {
		return nil, err
	}
	if e, ok := t.find(name); ok {
		return &node{mode: e.mode, stored: e.id}, nil
	}
	return nil, nil
}

// entries returns what a directory holds, pending writes included.
func (s *Store) entries(dir *node) (tree, error) {
	if !dir.isDir() {
		return nil, nil
	}
	stored, err := s.tree(dir.stored)
	if err != nil || len(dir.edits) == 0 {
		return stored, err
	}
	var added tree
	for name, n := range dir.edits {
		id, err := s.idOf(n)
		if err != nil {
			return nil, err
		}
		if id != "" {
			added = append(added, treeEntry{name: name, id: id, mode: n.mode})
		}
	}
	slices.SortFunc(added, compareEntries)
	merged := make(tree, 0, len(stored)+len(added))
	for _, e := range stored {
		if _, edited := dir.edits[e.name]; edited {
			continue
		}
		for len(added) > 0 && compareEntries(added[0], e) < 0 {
			merged, added = append(merged, added[0]), added[1:]
		}
		merged = append(merged, e)
	}
	return append(merged, added...), nil
}

// idOf returns the id that a node has or would have, which is empty for one that is absent.
func (s *Store) idOf(n *node) (odb.ID, error) {
	switch {
	case n == nil:
		return "", nil
	case n.pending != nil:
		return n.pending.ID, nil
	case len(n.edits) == 0:
		return n.stored, nil
	}
	t, err := s.entries(n)
	if err != nil {
		return "", err
	}
	n.pending = &odb.Object{}
	if len(t) > 0 {
		*n.pending = s.format.NewObject(plumbing.TreeObject, t.encode())
	}
	return n.pending.ID, nil
}

// newObjects appends the objects that a node adds to the repository, after idOf. It passes over those in seen.
func (n *node) newObjects(objects []odb.Object, seen map[odb.ID]bool) []odb.Object {
	if n == nil || n.pending == nil || n.pending.ID == "" || n.pending.ID == n.stored || seen[n.pending.ID] {
		return objects
	}
	seen[n.pending.ID] = true
	for _, edited := range n.edits {
		objects = edited.newObjects(objects, seen)
	}
	return append(objects, *n.pending)
}
