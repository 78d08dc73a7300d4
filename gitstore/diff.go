package gitstore

import (
	"fmt"
)

// Change is a file whose content differs between two directories. Old or New is "" where it is absent.
type Change struct {
	Path     string
	Old, New Hash
}

// Diff compares the files below two directories, without reading subtrees that are equal. A missing directory is
// empty. The changes are sorted by path, which is relative to the directories.
func Diff(from *Snapshot, fromDir string, to *Snapshot, toDir string) ([]Change, error) {
	a, err := from.find(fromDir)
	if err != nil {
		return nil, err
	}
	b, err := to.find(toDir)
	if err != nil {
		return nil, err
	}
	d := differ{from: from.store, to: to.store}
	if err := d.dirs("", a, b, 0); err != nil {
		return nil, fmt.Errorf("compare %q with %q: %w", fromDir, toDir, err)
	}
	return d.changes, nil // git's order of entries is the order of whole paths
}

// maxTreeDepth is git's core.maxTreeDepth.
const maxTreeDepth = 2048

type differ struct {
	from, to *Store
	changes  []Change
}

func (d *differ) dirs(prefix string, a, b *node, depth int) error {
	if a != nil && b != nil && a.stored == b.stored && len(a.edits)+len(b.edits) == 0 {
		return nil
	}
	if depth > maxTreeDepth {
		return fmt.Errorf("%w: trees are nested too deeply", ErrCorrupt)
	}
	before, err := d.from.entries(a)
	if err != nil {
		return err
	}
	after, err := d.to.entries(b)
	if err != nil {
		return err
	}
	for len(before) > 0 || len(after) > 0 {
		var was, is treeEntry
		order := compareFirst(before, after)
		switch {
		case order < 0:
			was, before = before[0], before[1:]
		case order > 0:
			is, after = after[0], after[1:]
		default:
			was, before = before[0], before[1:]
			is, after = after[0], after[1:]
		}
		if was.id == is.id {
			continue
		}
		path := prefix + max(was.name, is.name) // the names are equal, or one is empty
		if !was.isDir() && !is.isDir() {
			d.changes = append(d.changes, Change{Path: path, Old: hashOf(was.id), New: hashOf(is.id)})
		} else if err := d.dirs(path+"/", a.below(was), b.below(is), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// compareFirst orders two lists by their first entries, with an empty list last.
func compareFirst(a, b tree) int {
	if len(a) == 0 || len(b) == 0 {
		return len(b) - len(a)
	}
	return compareEntries(a[0], b[0])
}

// below returns the node of one of a directory's entries, or nil for the zero entry.
func (n *node) below(e treeEntry) *node {
	if e.id == "" {
		return nil
	}
	if edited := n.edits[e.name]; edited != nil {
		return edited
	}
	return &node{mode: e.mode, stored: e.id}
}
