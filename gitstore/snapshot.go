package gitstore

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"lodestar/gitstore/internal/odb"
)

// Snapshot is the tree of one commit. Paths are separated by slashes, with none at the start. Unless it belongs to a
// Tx it never changes, is safe for concurrent use, and may be kept for as long as the Store is open.
type Snapshot struct {
	store  *Store
	commit odb.ID
	root   *node
}

// Entry is a file or directory in a listing.
type Entry struct {
	// Name is the last part of the path, and Hash the id of the blob or, for a Dir, of the tree.
	Name string
	Hash Hash
	Dir  bool
}

// View calls fn with the snapshot that ref names now, and returns its error. It takes no lock and writes nothing. It
// returns ErrNotFound if the ref is absent.
func (s *Store) View(ref string, fn func(*Snapshot) error) error {
	tip, err := s.resolve(ref)
	if err != nil {
		return err
	}
	v, err := s.snapshot(tip, ErrCorrupt)
	if err != nil {
		return fmt.Errorf("read %s: %w", ref, err)
	}
	return fn(v)
}

// At returns the snapshot of a commit, or ErrNotFound if there is no such commit. At("") is the empty snapshot.
func (s *Store) At(commit Hash) (*Snapshot, error) {
	id, err := s.id(commit)
	if err != nil {
		return nil, err
	}
	return s.snapshot(id, ErrNotFound)
}

func (s *Store) snapshot(commit odb.ID, missing error) (*Snapshot, error) {
	v := &Snapshot{store: s, commit: commit, root: &node{mode: filemode.Dir}}
	if commit == "" {
		return v, nil
	}
	c, err := s.commit(commit, missing)
	if err != nil {
		return nil, err
	}
	v.root.stored, _ = s.format.Parse(string(c.Tree))
	return v, nil
}

// Commit returns the commit that the snapshot shows, or "" for the empty snapshot.
func (v *Snapshot) Commit() Hash { return hashOf(v.commit) }

// Read returns a copy of a file's content, or ErrNotFound if there is no file at path.
func (v *Snapshot) Read(path string) ([]byte, error) {
	n, err := v.find(path)
	switch {
	case err != nil:
		return nil, err
	case n == nil || n.isDir():
		return nil, fmt.Errorf("read %q: %w", path, ErrNotFound)
	case n.pending != nil:
		return bytes.Clone(n.pending.Data), nil
	}
	data, err := v.store.object(n.stored, plumbing.BlobObject, ErrCorrupt)
	if err != nil {
		return nil, fmt.Errorf("read %q: %w", path, err)
	}
	return bytes.Clone(data), nil
}

// List returns a directory's entries, sorted by name. The root is "". Where there is no directory the list is empty.
func (v *Snapshot) List(dir string) ([]Entry, error) {
	n, err := v.find(dir)
	if err != nil {
		return nil, err
	}
	t, err := v.store.entries(n)
	if err != nil {
		return nil, fmt.Errorf("list %q: %w", dir, err)
	}
	list := slices.Grow([]Entry(nil), len(t))
	for _, e := range t {
		list = append(list, Entry{Name: e.name, Hash: hashOf(e.id), Dir: e.isDir()})
	}
	slices.SortFunc(list, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return list, nil
}

// Hash returns the id of the blob or tree at path, or "" if there is none.
func (v *Snapshot) Hash(path string) (Hash, error) {
	n, err := v.find(path)
	if err != nil {
		return "", err
	}
	id, err := v.store.idOf(n)
	if err == nil && id == "" && n == v.root && v.commit != "" {
		id = v.store.emptyTree().ID
	}
	return hashOf(id), err
}

// find returns the node at path, which may end with a slash, or nil.
func (v *Snapshot) find(path string) (*node, error) {
	n := v.root
	for rest := path; rest != "" && n != nil; {
		var name string
		var err error
		name, rest, _ = strings.Cut(rest, "/")
		n, err = v.store.child(n, name)
		if err != nil {
			return nil, fmt.Errorf("find %q: %w", path, err)
		}
	}
	return n, nil
}

func (s *Store) emptyTree() odb.Object { return s.format.NewObject(plumbing.TreeObject, nil) }
